package analysis

import (
	"fmt"
	"hash/fnv"
	"math"
	"path"
	"time"
)

func milliseconds(d time.Duration) float64 { return math.Round(d.Seconds()*1e4) / 10 }

// spell writes a duration as a person would say it.
func spell(d time.Duration) string {
	if d < 10*time.Second {
		return fmt.Sprintf("%.0f ms", d.Seconds()*1e3)
	}
	return fmt.Sprintf("%.1f s", d.Seconds())
}

func conditionID(a *Alert) string {
	h := fnv.New64a()
	_, _ = fmt.Fprintln(h, a.Alert, a.Workload, a.StartedAt.UnixNano())
	return fmt.Sprintf("%016x", h.Sum64())
}

func stallAlert(st *Stall, status string) Alert {
	alert := Alert{
		Alert: AlertStall, Status: status, ID: st.ID, Workload: st.Workload, StartedAt: st.Start.UTC(),
		LagMS: milliseconds(st.Length), Cause: st.Cause.String(), TraceID: st.TraceID.String(),
		Text: fmt.Sprintf("%s: loop blocked for %s%s", st.Workload, spell(st.Length), st.explanation()),
	}
	if st.Culprit != nil {
		alert.Culprit = &Culprit{*st.Culprit, st.Count}
	}
	for _, frame := range st.Stack {
		alert.Stack = append(alert.Stack, frame.String())
	}
	return alert
}

func repeatAlert(worst *Stall, repeats int, total time.Duration) Alert {
	alert := stallAlert(worst, Resolved)
	alert.Repeats, alert.TotalMS = repeats, milliseconds(total)
	times := "once more"
	if repeats > 1 {
		times = fmt.Sprintf("%d more times", repeats)
	}
	alert.Text = fmt.Sprintf("%s: loop blocked %s, for up to %s%s", worst.Workload, times, spell(worst.Length), worst.explanation())
	return alert
}

// explanation continues "loop blocked for 112 ms".
func (st *Stall) explanation() string {
	var who, in string
	if st.Culprit != nil {
		who = mention(st.Culprit)
		in = " in " + who
	} else if st.Callback != nil {
		in = " somewhere in " + mention(st.Callback)
	}
	switch st.Cause {
	case CausePaused:
		return ": the process was stopped or frozen"
	case CauseCPUStarved:
		return ": the process was waiting for a CPU"
	case CauseGC:
		return " by garbage collection" + in
	case CauseBlockingCall:
		return " by a blocking call" + in
	case CauseMicrotaskStarvation:
		return " by " + counted(st.Count) + " nextTick or promise jobs" + in
	case CauseManyCallbacks:
		return " by " + counted(st.Count) + " callbacks" + in
	}
	if who != "" {
		return " by " + who
	}
	return in
}

func counted(n int) string {
	if n < 2 {
		return "many"
	}
	return fmt.Sprint(n)
}

func mention(site *Site) string {
	if site.File == "" {
		return site.Function
	}
	place := fmt.Sprintf("%s:%d", path.Base(site.File), site.Line)
	if site.Function == "" {
		return place
	}
	return site.Function + " (" + place + ")"
}
