package harness

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/loopscope/loopscope/analysis"
	"github.com/loopscope/loopscope/internal/testenv"
)

// Fault is a program that says what is wrong with it. Its first line is
// "// cause: CAUSE. ...", with "none" for a healthy one and "Never ends" if it
// does not, and a comment "// CULPRIT" marks the line to blame.
type Fault struct {
	Name, Path, Cause string
	Line              int
	Endless           bool
}

// Faults returns the programs of testdata/faults.
func Faults(t testing.TB) (faults []Fault) {
	t.Helper()
	paths, _ := filepath.Glob(testenv.Path("testdata", "faults", "*js"))
	if len(paths) == 0 {
		t.Fatal("testdata/faults is empty")
	}
	for _, path := range paths {
		faults = append(faults, ReadFault(t, path))
	}
	return faults
}

// ReadFault reads what a program says of itself.
func ReadFault(t testing.TB, path string) Fault {
	t.Helper()
	content, err := os.ReadFile(path)
	Must(t, err)
	lines := strings.Split(string(content), "\n")
	cause := regexp.MustCompile(`// cause: (\w+)`).FindStringSubmatch(lines[0])
	if cause == nil {
		t.Fatalf("the first line of %s names no cause", path)
	}
	path, err = filepath.EvalSymlinks(path)
	Must(t, err)
	return Fault{
		Name: strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), Path: path, Cause: cause[1],
		Line:    1 + slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, "// CULPRIT") }),
		Endless: strings.Contains(lines[0], "Never ends"),
	}
}

// CheckFault runs a program with loopscope run, or with loopscope exec if node
// is the path of a Node. It checks the alerts' cause and line and that their
// trace reaches the backend, or for a healthy program that there is no alert.
func CheckFault(t testing.TB, f Fault, node string) {
	t.Helper()
	Binary(t)
	UnlessStarved(t, func(noise *Noise) error {
		webhook, collector := StartWebhook(t), StartCollector(t)
		args := []string{"run", "--webhook", webhook.URL, f.Path}
		if node != "" {
			args = []string{"exec", "--webhook", webhook.URL, "--", node, f.Path}
		}
		p := Start(t, Command{Args: args, Env: []string{collector.Env()}})
		noise.Watch(p)
		wantCode := 0
		var whileBlocked error
		if f.Endless {
			whileBlocked, wantCode = awaitEndlessStall(p, webhook, collector), 128+int(syscall.SIGKILL)
			for _, pid := range Descendants(p.PID()) {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
		}
		result := p.Wait()
		if result.Code != wantCode {
			return fmt.Errorf("exit code %d, want %d\n%s", result.Code, wantCode, result.Stderr)
		}
		if err := errors.Join(whileBlocked, f.judge(webhook, collector.Spans())); err != nil {
			return fmt.Errorf("%w\n%s", err, result.Stderr)
		}
		return nil
	})
}

func awaitEndlessStall(p *Process, webhook *Webhook, collector *Collector) error {
	traced := Within(20*time.Second, func() bool {
		return p.Ended() || slices.ContainsFunc(webhook.Find(analysis.AlertStall, analysis.Firing), func(n Notice) bool {
			return len(collector.Spans().Trace(n.TraceID)) > 0
		})
	})
	if !traced {
		return errors.New("no alert and trace came while the loop was blocked")
	}
	time.Sleep(500 * time.Millisecond) // As long as the other programs stall for.
	return nil
}

func (f Fault) judge(webhook *Webhook, spans Spans) error {
	if f.Cause == "none" {
		if notices := webhook.Notices(); len(notices) > 0 {
			return fmt.Errorf("a healthy program raised an alert: %s", notices[0].Text)
		}
		if len(spans) == 0 {
			return errors.New("no span arrived, so the program was not observed")
		}
		return nil
	}
	firing, resolved := webhook.Find(analysis.AlertStall, analysis.Firing), webhook.Find(analysis.AlertStall, analysis.Resolved)
	if len(firing) != 1 || len(resolved) != 1 || firing[0].ID != resolved[0].ID {
		return fmt.Errorf("got %d firing and %d resolved stalls, want one of each with the same id", len(firing), len(resolved))
	}
	first, final := firing[0], resolved[0]
	blames := func(c *analysis.Culprit) bool { return c != nil && c.File == f.Path && c.Line == f.Line }
	switch {
	case final.Cause != f.Cause:
		return fmt.Errorf("cause %s, want %s", final.Cause, f.Cause)
	case !blames(final.Culprit):
		return fmt.Errorf("culprit %v, want line %d", final.Culprit, f.Line)
	case first.Culprit != nil && !blames(first.Culprit):
		return fmt.Errorf("the firing alert blamed %v, want line %d or no culprit", first.Culprit, f.Line)
	case len(spans.Trace(first.TraceID)) == 0 || len(spans.Trace(final.TraceID)) == 0:
		return fmt.Errorf("the backend lacks trace %q or %q", first.TraceID, final.TraceID)
	}
	return nil
}
