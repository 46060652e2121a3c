package summary

import (
	"strings"
	"testing"
	"time"
	"unicode"

	"pgregory.net/rapid"

	"github.com/loopscope/loopscope/analysis"
	"github.com/loopscope/loopscope/internal/property"
	"github.com/loopscope/loopscope/loopcore"
)

const ms = time.Millisecond

func sample(function string) string {
	rebuild := &analysis.Site{Function: function, File: "/srv/app.js", Line: 3}
	expire := &analysis.Site{Function: "expire", File: "/lib/cache.js", Line: 9}
	m := &analysis.Metrics{Ticks: 12345, Startup: 3216 * time.Microsecond, Busy: time.Second, Idle: 3 * time.Second}
	m.Phases[loopcore.PhaseTimers], m.Phases[loopcore.PhaseClose] = 987654321, 3
	m.Stalls[analysis.CauseJavaScript], m.Stalls[analysis.CauseManyCallbacks], m.Stalls[analysis.CausePaused] = 2, 1, 1
	m.Spans = [analysis.NumOutcomes]uint64{1500, 20, 1}
	var text strings.Builder
	_ = Write(&text, Run{
		Name: "app", Elapsed: 4*time.Second + 4*ms, Dir: "/srv", Exporting: true, Threshold: 100 * ms, Metrics: m,
		Stalls: []analysis.Stall{
			{Length: 120 * ms, Culprit: rebuild},
			{Length: 700 * ms, Cause: analysis.CausePaused},
			{Length: 250 * ms, Culprit: rebuild},
			{Length: 200 * ms, Cause: analysis.CauseManyCallbacks, Culprit: expire, Count: 100},
		},
		Slowest: []analysis.SlowCallback{{Site: rebuild, Kind: loopcore.KindTimeout, Length: 250 * ms}},
		Hot: []analysis.HotCallback{
			{Calls: 1, Total: time.Second},
			{Site: expire, Calls: 100, Total: 200 * ms, P99: 2 * ms, Longest: 3 * ms, DriftCaused: 90 * ms},
		},
	})
	return text.String()
}

func TestWrite(t *testing.T) {
	const want = `
loopscope: app ran for 4s: start-up 3.22ms, then 12,345 ticks, 25% busy
  phases       timers 988ms, pending 0, idle_prepare 0, poll 0, check 0, close 0
  stalls       4 over 100ms
               700ms  paused
               250ms  javascript      rebuild app.js:3 (longest of 2)
               200ms  many_callbacks  expire /lib/cache.js:9, 100 callbacks
  slowest      250ms  timeout  rebuild app.js:3
  hot          total  calls  p99  longest  own drift  drift caused  callback
               200ms  100    2ms  3ms      0          90ms          expire /lib/cache.js:9
  spans        1,500 exported, 20 sampled out, 1 dropped
`
	if got := sample("rebuild"); got != want {
		t.Errorf("got%s\nwant%s", got, want)
	}
}

func TestAFunctionsNameStaysText(t *testing.T) {
	lines := strings.Count(sample("rebuild"), "\n")
	property.Check(t, func(t *rapid.T) {
		got := sample(rapid.String().Draw(t, "text") + string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")))
		if strings.Count(got, "\n") != lines || strings.ContainsFunc(got, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) {
			t.Fatalf("got %q", got)
		}
	})
}
