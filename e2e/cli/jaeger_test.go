package cli_test

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/loopscope/loopscope/e2e/internal/harness"
)

const lateTimer = `function hog() { for (const end = performance.now() + 60; performance.now() < end;); }
setTimeout(function begin() {
  setTimeout(hog, 200);
  const due = performance.now() + 220;
  setTimeout(function victim() { console.log(performance.now() - due); }, 220);
}, 20);
`

func TestATraceReadsRightInJaeger(t *testing.T) {
	jaeger := harness.StartJaeger(t)
	script := harness.WriteFile(t, t.TempDir(), "app.js", lateTimer)
	runs := 0
	for protocol, endpoint := range map[string]string{"grpc": jaeger.GRPC, "http/protobuf": jaeger.HTTP, "http/json": jaeger.HTTP} {
		t.Run(protocol, func(t *testing.T) {
			harness.UnlessStarved(t, func(noise *harness.Noise) error {
				runs++
				service := fmt.Sprint("shop-", runs)
				p := harness.Start(t, harness.Command{Args: []string{"run", script}, Env: []string{
					"OTEL_SERVICE_NAME=" + service, "OTEL_EXPORTER_OTLP_ENDPOINT=" + endpoint, "OTEL_EXPORTER_OTLP_PROTOCOL=" + protocol,
				}})
				noise.Watch(p)
				result := p.Wait()
				drift, err := strconv.ParseFloat(strings.TrimSpace(result.Stdout), 64)
				harness.Must(t, err)
				exported, _, dropped := spanCounts(t, result.Stderr)
				if dropped > 0 {
					return fmt.Errorf("spans were dropped:\n%s", result.Stderr)
				}
				harness.Eventually(t, "Jaeger to have every exported span", func() bool { return len(jaeger.Spans(service)) == exported })
				spans := jaeger.Spans(service)
				checkTree(t, spans)
				return checkLateTimer(spans, drift)
			})
		})
	}
}

func spanCounts(t *testing.T, summary string) (exported, sampledOut, dropped int) {
	t.Helper()
	_, counts, _ := strings.Cut(strings.ReplaceAll(summary, ",", ""), "\n  spans ")
	if _, err := fmt.Sscanf(counts, "%d exported %d sampled out %d dropped", &exported, &sampledOut, &dropped); err != nil {
		t.Fatalf("no counts of spans in %q: %v", summary, err)
	}
	return exported, sampledOut, dropped
}

func checkTree(t *testing.T, spans harness.Spans) {
	// Jaeger cuts starts and lengths to whole microseconds.
	const rounding = 2 * time.Microsecond
	for _, parent := range spans {
		children := spans.Trace(parent.TraceID).Where(func(s harness.Span) bool { return s.ParentID == parent.SpanID })
		starts := map[string]time.Time{}
		for _, child := range children {
			starts[child.Name] = child.Start
			if child.Start.Before(parent.Start) || child.End.After(parent.End.Add(rounding)) {
				t.Errorf("%s is not inside its parent %s", child.Name, parent.Name)
			}
		}
		if parent.Name != "tick" || parent.Number("eventloop.tick") == 0 {
			continue
		}
		var inOrder []time.Time
		for _, phase := range []string{"timers", "pending", "idle_prepare", "poll", "check", "close"} {
			inOrder = append(inOrder, starts[phase])
		}
		if len(children) != 6 || inOrder[0].IsZero() || !slices.IsSortedFunc(inOrder, time.Time.Compare) {
			t.Errorf("tick %v does not have the six phases in order: %v", parent.Number("eventloop.tick"), starts)
		}
	}
}

func checkLateTimer(spans harness.Spans, drift float64) error {
	waits := spans.Named("poll.wait").Where(func(s harness.Span) bool { return s.Length().Round(20*time.Millisecond) == 200*time.Millisecond })
	hogs, victims := spans.Named("timeout hog"), spans.Named("timeout victim")
	if len(waits) != 1 || len(hogs) != 1 || len(victims) != 1 {
		return fmt.Errorf("got %d waits of 200 ms, %d hogs and %d victims, want one of each", len(waits), len(hogs), len(victims))
	}
	victim := victims[0]
	if got := victim.Number("eventloop.timer.drift_ms"); math.Abs(got-drift) > 2 {
		return fmt.Errorf("the span's drift is %v ms, and the script measured %v", got, drift)
	}
	by := victim.Text("eventloop.timer.delayed_by")
	if !strings.HasPrefix(by, "hog ") || !strings.HasSuffix(by, "app.js:1") || !slices.Contains(victim.Links, hogs[0].SpanID) {
		return fmt.Errorf("the timer was delayed by %q with the links %v, want hog, %s", by, victim.Links, hogs[0].SpanID)
	}
	return nil
}
