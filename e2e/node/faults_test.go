package node

import (
	"fmt"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/evanw/esbuild/pkg/api"

	"github.com/loopscope/loopscope/analysis"
	"github.com/loopscope/loopscope/e2e/internal/harness"
	"github.com/loopscope/loopscope/internal/testenv"
)

func TestFaults(t *testing.T) {
	faults := harness.Faults(t)
	paths, _ := filepath.Glob(testenv.Path("e2e", "node", "testdata", "faults", "*"))
	for _, path := range paths {
		faults = append(faults, harness.ReadFault(t, path))
	}
	eachNode(t, func(t *testing.T, node string) {
		for _, fault := range faults {
			t.Run(fault.Name, func(t *testing.T) { harness.CheckFault(t, fault, node) })
		}
	})
}

// stallOf runs a script to its end, and judges the notices of its longest stall.
func stallOf(t *testing.T, node, script string, judge func(firing, resolved analysis.Alert) error) {
	t.Helper()
	harness.UnlessStarved(t, func(noise *harness.Noise) error {
		webhook := harness.StartWebhook(t)
		p := harness.Start(t, harness.Command{Args: []string{"exec", "--webhook", webhook.URL, "--", node, script}})
		noise.Watch(p)
		p.Wait()
		firing, resolved := webhook.Find(analysis.AlertStall, analysis.Firing), webhook.Find(analysis.AlertStall, analysis.Resolved)
		if len(firing) != 1 || len(resolved) != 1 {
			return fmt.Errorf("got %d firing and %d resolved stalls, want one of each", len(firing), len(resolved))
		}
		return judge(firing[0].Alert, resolved[0].Alert)
	})
}

func blames(alert analysis.Alert, file string, line int) error {
	if c := alert.Culprit; c == nil || filepath.Base(c.File) != file || c.Line != line {
		return fmt.Errorf("the %s alert blames %v, want %s:%d", alert.Status, c, file, line)
	}
	return nil
}

func TestANativeCallIsNamedWhileItBlocks(t *testing.T) {
	fault := harness.ReadFault(t, testenv.Path("testdata", "faults", "sync-child.js"))
	eachNode(t, func(t *testing.T, node string) {
		stallOf(t, node, fault.Path, func(firing, _ analysis.Alert) error { return blames(firing, "sync-child.js", fault.Line) })
	})
}

func TestBlameGoesThroughSourceMaps(t *testing.T) {
	dir := t.TempDir()
	harness.WriteFile(t, dir, "src/index.ts", `interface Budget {
  ms: number;
}

export function rebuild(budget: Budget): void {
  const end: number = Date.now() + budget.ms;
  while (Date.now() < end);
}
`)
	entry := harness.WriteFile(t, dir, "src/main.ts", "import { rebuild } from './index';\nsetTimeout(() => rebuild({ ms: 600 }), 200);\n")
	for name, options := range map[string]api.BuildOptions{
		"linked":          {Sourcemap: api.SourceMapLinked},
		"inline minified": {Sourcemap: api.SourceMapInline, MinifyWhitespace: true},
	} {
		options.EntryPoints, options.Outfile, options.Bundle, options.Write = []string{entry}, filepath.Join(dir, name, "out.js"), true, true
		if result := api.Build(options); len(result.Errors) > 0 {
			t.Fatal(result.Errors)
		}
		t.Run(name, func(t *testing.T) {
			eachNode(t, func(t *testing.T, node string) {
				stallOf(t, node, options.Outfile, func(_, resolved analysis.Alert) error { return blames(resolved, "index.ts", 7) })
			})
		})
	}
}

func TestAStoppedServiceIsNotBlamed(t *testing.T) {
	eachNode(t, func(t *testing.T, node string) {
		harness.UnlessStarved(t, func(noise *harness.Noise) error {
			webhook := harness.StartWebhook(t)
			agent := harness.StartAgent(t, harness.AgentOptions{Args: []string{"--webhook", webhook.URL}})
			service := startService(t, node, "service.js", agent.Socket)
			defer service.Stop()
			noise.Watch(service)
			agent.AwaitUp("api")
			service.Await("beat 10")
			service.Signal(syscall.SIGSTOP)
			time.Sleep(700 * time.Millisecond)
			service.Signal(syscall.SIGCONT)
			paused := func(n harness.Notice) bool { return n.Cause == "paused" && n.Culprit == nil && n.LagMS > 500 }
			if !harness.Within(5*time.Second, func() bool { return slices.ContainsFunc(webhook.Find(analysis.AlertStall, analysis.Resolved), paused) }) {
				return fmt.Errorf("no pause among %v", webhook.Notices())
			}
			return nil
		})
	})
}
