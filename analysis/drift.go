package analysis

import (
	"cmp"
	"slices"
	"time"

	"github.com/loopscope/loopscope/instrument/record"
	"github.com/loopscope/loopscope/loopcore"
)

const (
	// A timer is late, and someone is blamed for that, from this drift on.
	lateFrom = time.Millisecond
	// Callbacks of one function that follow each other this closely hold the loop as one.
	holdGap  = 50 * time.Microsecond
	maxHolds = 64
	// maxLateTimers is how many functions a stall lists as delayed.
	maxLateTimers = 20
)

// hold is a time for which one function had the loop.
type hold struct {
	Interval
	function *function
	span     record.SpanRef
	own      time.Duration // of the callback that span names
}

// holds remembers what may have delayed a timer that has yet to start.
type holds struct {
	// heaviest is the part of the open top-level callback that took longest.
	heaviest hold
	current  hold
	// earlier get shorter towards the end: a longer hold hides those before it from every waiting timer.
	earlier []hold
}

func (h *holds) add(f *function, c *Callback, tick uint64, depth int) {
	if c.Own > h.heaviest.own {
		h.heaviest.function, h.heaviest.span, h.heaviest.own = f, record.NewSpanRef(tick, c.Index), c.Own
	}
	if depth > 0 {
		return
	}
	if h.heaviest.function != h.current.function || c.Start-h.current.End > holdGap {
		if h.current.Length() >= lateFrom/4 {
			h.retire()
		}
		h.current.Start, h.current.function, h.current.own = c.Start, h.heaviest.function, 0
	}
	if h.heaviest.own > h.current.own {
		h.current.span, h.current.own = h.heaviest.span, h.heaviest.own
	}
	h.current.End, h.heaviest.own = c.End, 0
}

func (h *holds) retire() {
	n := len(h.earlier)
	for n > 0 && h.earlier[n-1].Length() <= h.current.Length() {
		n--
	}
	h.earlier = keepLast(append(h.earlier[:n], h.current), maxHolds)
}

// during returns the hold that took most of a timer's wait, if it took a good part.
func (h *holds) during(wait Interval) *hold {
	best := &h.current
	for i := len(h.earlier) - 1; i >= 0 && h.earlier[i].End > wait.Start; i-- {
		if h.earlier[i].overlap(wait) > best.overlap(wait) {
			best = &h.earlier[i]
		}
	}
	if best.function == nil || best.function.site == nil || best.overlap(wait) < wait.Length()/4 {
		return nil
	}
	return best
}

func (s *Source) onDue(r *record.Record) {
	c, w := s.innermost(), s.workload
	var timer *function
	var start time.Duration
	switch {
	case r.Flags&record.FlagAlone != 0:
		c, timer, start = nil, s.function(r.ID, loopcore.KindTimeout), r.Time
	case c != nil:
		c.Due, c.Delay = max(duration(r.A), 1), duration(r.B)
		c.Inferred = c.Inferred || r.Flags&record.FlagInferred != 0
		timer, start = s.open[len(s.open)-1].function, c.Start
	default:
		return
	}
	wait := Interval{min(duration(r.A), start), start}
	drift := wait.Length()
	w.drift.add(drift)
	w.series.second.driftMax = max(w.series.second.driftMax, drift)
	w.hot.row(timer).driftSuffered += drift
	if drift < lateFrom {
		return
	}

	if by := s.holds.during(wait); by != nil {
		w.hot.row(by.function).driftCaused += by.overlap(wait)
		if c != nil {
			c.detail().DelayedBy, c.Detail.DelayedBySpan = by.function.site, by.span
		}
	}
	if st := s.live; st != nil && start > st.span.Start+lateFrom {
		st.delayed(timer.site, drift)
	} else if st := s.recent; st != nil && st.span.overlap(wait) >= lateFrom {
		st.delayed(timer.site, drift)
	}
}

func (st *stall) delayed(timer *Site, drift time.Duration) {
	i := slices.IndexFunc(st.LateTimers, func(late LateTimer) bool { return late.Site == timer })
	if i < 0 {
		i = len(st.LateTimers)
		st.LateTimers = append(st.LateTimers, LateTimer{Site: timer})
	}
	late := &st.LateTimers[i]
	late.Count++
	late.Drift = max(late.Drift, drift)
	slices.SortStableFunc(st.LateTimers, func(a, b LateTimer) int { return cmp.Compare(b.Drift, a.Drift) })
	st.LateTimers = st.LateTimers[:min(len(st.LateTimers), maxLateTimers)]
}
