package analysis

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/loopscope/loopscope/instrument/record"
)

const (
	// maxStalls is how many stalls a workload keeps, each with its timeline and profile.
	maxStalls = 50
	// A stall's blame waits this long for samples that are still to come.
	settleLimit = 2 * time.Second
	// A stall's trace is exported although its tick has not ended, this long after the
	// stall began if that goes on, or after it ended if the loop has waited in poll since.
	exportLiveAfter, exportIdleAfter = 3 * time.Second, 1500 * time.Millisecond
	// earlyIndex gives a callback that is exported while it runs a span ID apart from its final one.
	earlyIndex = 1 << 31
)

// stall is a Stall with what it takes to finish it. It is live, then ended, then settled.
type stall struct {
	Stall
	source *Source // nil once that has closed
	// span ends at the latest time that the loop is known to have been held.
	span Interval
	// limit is the length that made it a stall.
	limit time.Duration
	// seenStopped says that it was the agent that noticed, not the source.
	seenStopped bool
	ended       bool
	exported    bool
	// announced says that the alerter knows of it, and fired that it was not held back as a repeat.
	announced, fired bool
	// linked says that a notice has named it, or is about to.
	linked bool
	// anchor is the tick whose trace the stall points to.
	anchor uint64
	inquiry

	timeline                   []*Tick
	ticksAfter, callbacksAfter int
}

// stallWatch is a source's stalls that are not yet history.
type stallWatch struct {
	live     *stall
	settling []*stall
	// recent is the stall that ended last, and coveredUntil its end.
	recent       *stall
	coveredUntil time.Duration
	// waiting are ticks whose stalls have not settled.
	waiting   []*Tick
	lastPulse record.Record
	evidence  []evidence
	stalled   uint64
}

func (s *Source) beginStall(span Interval) {
	w := s.workload
	s.stalled++
	st := &stall{source: s, span: span, limit: s.limit(), Stall: Stall{
		ID: fmt.Sprintf("%016x", mix(s.origin.Seed^mix(s.stalled))), Workload: w.name, Loop: s.origin.Hello, Ongoing: true,
	}}
	for i := range s.evidence {
		st.consider(&s.evidence[i], span)
	}
	s.live = st
	if len(w.stalls) == maxStalls {
		i := w.leastWantedStall()
		w.stalls = slices.Delete(w.stalls, i, i+1)
	}
	w.stalls = append(w.stalls, st)
}

// leastWantedStall is the oldest that is neither in progress, nor the longest,
// nor linked from an alert. The latest few are wanted whatever they are.
func (w *Workload) leastWantedStall() int {
	longest := slices.MaxFunc(w.stalls, func(a, b *stall) int { return cmp.Compare(a.Length, b.Length) })
	older := w.stalls[:maxStalls*3/4]
	spare := func(st *stall) bool { return !st.Ongoing && st != longest }
	if i := slices.IndexFunc(older, func(st *stall) bool { return spare(st) && !st.linked }); i >= 0 {
		return i
	}
	return max(slices.IndexFunc(older, spare), 0)
}

// extendStall notes that the live stall still went on at now. The first time, that fires its alert.
func (s *Source) extendStall(now time.Duration) {
	st := s.live
	st.span.End = max(st.span.End, now)
	if !st.announced {
		s.resume()
		s.claimTicks(st)
	}
	s.review(st, false)
	s.workload.alerts.stallGoesOn(st)
}

// reconcile returns the stall's extent, given the stretch whose end has ended it.
func (st *stall) reconcile(stretch Interval, long bool, pulseEvery time.Duration) Interval {
	switch {
	case st.seenStopped:
		return Interval{min(st.span.Start, stretch.Start), stretch.End}
	case long && stretch.Start < st.span.End:
		return stretch
	}
	// The records do not show what the pulses told of, as after a gap.
	return Interval{st.span.Start, min(stretch.End, st.span.End+pulseEvery)}
}

func (s *Source) endStall(span Interval) {
	st := s.live
	st.span = span
	s.claimTicks(st)
	s.review(st, false)
	st.ended = true
	st.timeline = s.history.copies(stallContextTicks, stallContextCallbacks)
	if !s.inStartup() {
		s.addLag(span.Length())
	}
	s.live, s.recent, s.coveredUntil = nil, st, span.End
	s.settling = append(s.settling, st)
	// A source that sends no pulses must not pile up stalls.
	s.settle(span.End - settleLimit)
}

// claimTicks marks the ticks that hold the stall, and points it to the one that holds most.
func (s *Source) claimTicks(st *stall) {
	var before time.Duration
	if s.previous != nil {
		before = s.previous.overlap(st.span)
	}
	if before > st.span.Length()/20 {
		s.previous.claim(st)
		st.anchor = s.previous.Number
	}
	if rest := st.span.Length() - before; s.tick != nil && rest > st.span.Length()/20 {
		s.tick.claim(st)
		if rest >= before {
			st.anchor = s.tick.Number
		}
	}
	st.TraceID = s.origin.TraceID(st.anchor)
}

func (t *Tick) claim(st *stall) {
	// A tick has two busy stretches; only a nonsensical stream puts many stalls in one.
	if !slices.Contains(t.stalls, st) {
		t.stalls = keepLast(append(t.stalls, st), maxStalls)
	}
}

// review brings the stall's public face up to date with the evidence.
func (s *Source) review(st *stall, final bool) {
	if !st.ended {
		st.work, st.shares = s.tally(st.span.End)
	}
	st.Start, st.Length = s.wallTime(st.span.Start), st.span.Length()
	st.judge(&st.Stall, st.limit, final || !s.origin.Stacks)
}

// settle makes the blame final for the stalls that had ended by the given time, and exports their ticks.
func (s *Source) settle(endedBy time.Duration) {
	w := s.workload
	for len(s.settling) > 0 && s.settling[0].span.End <= endedBy {
		st := s.settling[0]
		s.settling = slices.Delete(s.settling, 0, 1)
		s.review(st, true)
		st.Ongoing = false
		w.stallCount[st.Cause]++
		w.alerts.stallSettled(st)
	}
	s.waiting = slices.DeleteFunc(s.waiting, func(t *Tick) bool {
		if t.unsettled() {
			return false
		}
		s.export(t)
		return true
	})
}

func (t *Tick) unsettled() bool {
	return slices.ContainsFunc(t.stalls, func(st *stall) bool { return st.Ongoing && !st.exported })
}

func (s *Source) releasePrevious() {
	t := s.previous
	if t == nil {
		return
	}
	s.previous = nil
	switch {
	case t.stalls == nil:
		s.export(t)
	case t.unsettled():
		s.waiting = append(s.waiting, t.clone())
	default:
		s.export(t.clone())
	}
}

// export offers a tick for export. One that is in a stall must be a copy.
func (s *Source) export(t *Tick) {
	if t.partlySent {
		rest := *t
		rest.Callbacks = unsent(t.Callbacks, true)
		t = &rest
	}
	if t.stalls != nil {
		t.blame()
	}
	s.workload.budget.offer(t)
}

// exportOverdue gets a stall's trace out when its tick may never end.
func (s *Source) exportOverdue(now time.Duration) {
	st := s.live
	if st == nil || now < st.span.Start+exportLiveAfter {
		if st = s.recent; st == nil || st.Ongoing || now < st.span.End+exportIdleAfter {
			return
		}
	}
	if st.exported {
		return
	}
	st.exported = true
	if st == s.live {
		s.review(st, true)
		s.claimTicks(st)
	}
	s.releasePrevious()
	if s.tick == nil || !slices.Contains(s.tick.stalls, st) || s.tick.sentEarly {
		return
	}

	if s.workload.config.Trace != record.TraceAll {
		s.foldExcess()
	}
	early := s.soFar(now)
	early.Early = true
	running := map[uint32]bool{}
	for i := range early.Callbacks {
		c := &early.Callbacks[i]
		if running[c.Parent] {
			c.Parent |= earlyIndex
		}
		if c.Unfinished {
			running[c.Index] = true
			c.Index |= earlyIndex
		}
	}
	s.export(early)
	s.tick.markSent()
	s.tick.sentEarly = true
	s.folder.reset()
}

// blame sets the tick's Stall and marks the callback at fault. It is for copies, which leave the lock.
func (t *Tick) blame() {
	for _, st := range t.stalls {
		if t.Stall == nil || st.Length > t.Stall.Length {
			t.Stall = st.public()
		}
		var worst *Callback
		var most time.Duration
		for i := range t.Callbacks {
			c := &t.Callbacks[i]
			if held := min(c.Own, c.overlap(st.span)); held > most {
				worst, most = c, held
			}
		}
		// Of many callbacks, the longest may be another function's and innocent.
		if worst != nil && st.Culprit != nil && (st.Callback == nil || worst.Site == st.Callback) {
			worst.detach()
			worst.Detail.Culprit, worst.Detail.Stack = true, st.Stack
		}
	}
	t.stalls = nil
}

func (st *stall) public() *Stall {
	c := st.Stall
	c.LateTimers = slices.Clone(c.LateTimers)
	return &c
}

func (w *Workload) findStall(id string) *stall {
	if i := slices.IndexFunc(w.stalls, func(st *stall) bool { return st.ID == id }); i >= 0 {
		return w.stalls[i]
	}
	return nil
}

// Stalls returns the most recent stalls, newest first, with those in progress.
func (w *Workload) Stalls() []Stall {
	w.mu.Lock()
	defer w.mu.Unlock()
	stalls := make([]Stall, 0, len(w.stalls))
	for _, st := range slices.Backward(w.stalls) {
		stalls = append(stalls, *st.public())
	}
	return stalls
}
