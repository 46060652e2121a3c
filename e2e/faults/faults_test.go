// Package faults_test checks the cause, the line and the trace of stalls on the built-in loop.
package faults_test

import (
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/loopscope/loopscope/analysis"
	"github.com/loopscope/loopscope/e2e/internal/harness"
)

func TestFaults(t *testing.T) {
	for _, fault := range harness.Faults(t) {
		t.Run(fault.Name, func(t *testing.T) { harness.CheckFault(t, fault, "") })
	}
}

// start runs a script that first prints its PID, and returns that.
func start(t *testing.T, script string) (*harness.Process, *harness.Webhook, int) {
	webhook := harness.StartWebhook(t)
	file := harness.WriteFile(t, t.TempDir(), "app.js", "setTimeout(() => console.log(process.pid), 50);\n"+script)
	p := harness.Start(t, harness.Command{Args: []string{"run", "--webhook", webhook.URL, file}})
	harness.Eventually(t, "the PID", func() bool { return strings.Contains(p.Stdout(), "\n") })
	pid, err := strconv.Atoi(strings.Fields(p.Stdout())[0])
	harness.Must(t, err)
	return p, webhook, pid
}

func TestTheAlertComesDuringTheStallAndMeasuresIt(t *testing.T) {
	harness.UnlessStarved(t, func(noise *harness.Noise) error {
		p, webhook, _ := start(t, `setTimeout(() => {
			const began = performance.now();
			while (performance.now() < began + 1000);
			const length = performance.now() - began, end = Date.now();
			setTimeout(() => console.log(length, end), 20);
		}, 300);`)
		noise.Watch(p)
		var pid, end int64
		var length float64
		_, err := fmt.Sscan(p.Wait().Stdout, &pid, &length, &end)
		harness.Must(t, err)
		firing, resolved := webhook.Await(analysis.AlertStall, analysis.Firing), webhook.Await(analysis.AlertStall, analysis.Resolved)
		if firing.Received.After(time.UnixMilli(end)) {
			return fmt.Errorf("the alert came %s after the stall had ended", firing.Received.Sub(time.UnixMilli(end)))
		}
		if math.Abs(resolved.LagMS-length) > 0.02*length {
			return fmt.Errorf("lag_ms is %v, and the script measured %v", resolved.LagMS, length)
		}
		return nil
	})
}

func wantBlameless(webhook *harness.Webhook, cause analysis.Cause) error {
	resolved := webhook.Find(analysis.AlertStall, analysis.Resolved)
	if len(resolved) == 0 || resolved[0].Cause != cause.String() || resolved[0].Culprit != nil {
		return fmt.Errorf("got %+v, want a stall with the cause %s and no culprit", resolved, cause)
	}
	return nil
}

func TestAStoppedProcessIsPaused(t *testing.T) {
	for name, script := range map[string]string{
		"light":     "setInterval(() => {}, 10);",
		"saturated": "(function step() { for (const end = performance.now() + 1; performance.now() < end;); setImmediate(step); })();",
	} {
		t.Run(name, func(t *testing.T) {
			harness.UnlessStarved(t, func(noise *harness.Noise) error {
				p, webhook, pid := start(t, script)
				noise.Watch(p)
				harness.Must(t, syscall.Kill(pid, syscall.SIGSTOP))
				time.Sleep(700 * time.Millisecond)
				harness.Must(t, syscall.Kill(pid, syscall.SIGCONT))
				webhook.Await(analysis.AlertStall, analysis.Resolved)
				p.Stop()
				return wantBlameless(webhook, analysis.CausePaused)
			})
		})
	}
}

func TestAProcessCrowdedOffItsCoreIsCPUStarved(t *testing.T) {
	p, webhook, pid := start(t, "setInterval(() => { for (let i = 0; i < 30000; i++); }, 10);")
	hog := harness.Start(t, harness.Command{Path: "/bin/sh", Args: []string{"-c", "while :; do :; done"}})

	var allowed, one unix.CPUSet
	harness.Must(t, unix.SchedGetaffinity(0, &allowed))
	for cpu := 0; one.Count() == 0; cpu++ {
		if allowed.IsSet(cpu) {
			one.Set(cpu)
		}
	}
	harness.Must(t, unix.SchedSetaffinity(hog.PID(), &one))
	// With autogroups, niceness counts only within a session.
	_ = os.WriteFile(fmt.Sprintf("/proc/%d/autogroup", pid), []byte("19"), 0)
	threads, err := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	harness.Must(t, err)
	for _, thread := range threads {
		tid, _ := strconv.Atoi(thread.Name())
		_ = unix.SchedSetaffinity(tid, &one)
		_ = unix.Setpriority(unix.PRIO_PROCESS, tid, 19)
	}

	webhook.Await(analysis.AlertStall, analysis.Firing)
	hog.Stop()
	webhook.Await(analysis.AlertStall, analysis.Resolved)
	p.Stop()
	harness.Must(t, wantBlameless(webhook, analysis.CauseCPUStarved))
}
