package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// An attempt is tried again only if one of its threads waited this long for a CPU in all.
	starvedAfter = 2 * time.Millisecond
	noiseEvery   = 50 * time.Millisecond
	// minAttempts are made however long they take; more are made for retryFor.
	minAttempts = 4
	retryFor    = 45 * time.Second
)

// Noise measures, from the kernel's accounts and not from loopscope's, how much the machine held up some processes.
type Noise struct {
	mu    sync.Mutex
	pids  []int
	worst time.Duration
}

// Watch adds a process and its descendants. Where it is allowed, it also gives them precedence on the CPU.
func (n *Noise) Watch(p *Process) {
	_ = unix.Setpriority(unix.PRIO_PGRP, p.PID(), -15)
	_ = os.WriteFile(fmt.Sprintf("/proc/%d/autogroup", p.PID()), []byte("-15"), 0)
	n.mu.Lock()
	defer n.mu.Unlock()
	n.pids = append(n.pids, p.PID())
}

func (n *Noise) sample(late time.Duration) {
	n.mu.Lock()
	defer n.mu.Unlock()
	// A machine that is itself paused shows only as a late timer.
	n.worst = max(n.worst, late)
	for _, pid := range n.pids {
		for _, thread := range threadsOf(append(Descendants(pid), pid)...) {
			var ran, waited time.Duration
			content, _ := os.ReadFile(thread + "/schedstat")
			_, _ = fmt.Sscan(string(content), &ran, &waited)
			n.worst = max(n.worst, waited)
		}
	}
}

func threadsOf(pids ...int) (threads []string) {
	for _, pid := range pids {
		found, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*", pid))
		threads = append(threads, found...)
	}
	return threads
}

// Descendants returns the children of a process, and theirs.
func Descendants(pid int) (pids []int) {
	for _, thread := range threadsOf(pid) {
		children, _ := os.ReadFile(thread + "/children")
		for _, word := range strings.Fields(string(children)) {
			child, _ := strconv.Atoi(word)
			pids = append(append(pids, child), Descendants(child)...)
		}
	}
	return pids
}

// UnlessStarved makes an attempt whose result depends on getting a CPU. If it
// fails while the machine starved the processes that it has watched, it is
// made again. A failure on a quiet machine, or on every attempt, fails the test.
func UnlessStarved(t testing.TB, attempt func(*Noise) error) {
	t.Helper()
	began := time.Now()
	for made := 1; ; made++ {
		starved, err := measure(attempt)
		if err == nil {
			return
		}
		if starved < starvedAfter || made >= minAttempts && time.Since(began) > retryFor {
			t.Fatalf("attempt %d, held up for %s: %v", made, starved, err)
		}
		t.Logf("trying again, as the machine held attempt %d up for %s: %v", made, starved, err)
		time.Sleep(time.Duration(made) * 200 * time.Millisecond)
	}
}

func measure(attempt func(*Noise) error) (starved time.Duration, err error) {
	var noise Noise
	var sampling sync.WaitGroup
	done := make(chan struct{})
	sampling.Go(func() {
		for {
			due := time.Now().Add(noiseEvery)
			select {
			case <-done:
				noise.sample(0)
				return
			case <-time.After(noiseEvery):
				noise.sample(time.Since(due))
			}
		}
	})
	defer func() { close(done); sampling.Wait(); starved = noise.worst }()
	return 0, attempt(&noise)
}
