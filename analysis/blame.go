package analysis

import (
	"cmp"
	"slices"
	"time"

	"github.com/loopscope/loopscope/instrument/record"
	"github.com/loopscope/loopscope/loopcore"
)

const (
	// maxEvidence is how much a source remembers in case a stall turns out to have begun.
	maxEvidence = 256
	// maxStallStacks is how many different stacks a stall's profile holds.
	maxStallStacks = 256
	// Fewer callbacks than these are not "many", and not a starvation.
	manyCallbacks, starvingJobs = 3, 10
)

// evidence is one observation that may explain a stall. One of its other fields is set.
type evidence struct {
	Interval
	thread *threadTime
	gc     bool
	// overdue is the time for which poll outstayed its timeout.
	overdue bool
	hint    *hint
	sample  sample
}

type hint struct {
	kind  loopcore.Kind
	count int
}

type sample struct {
	stack *stack
	time  time.Duration
}

// inquiry gathers where a stall's time went.
type inquiry struct {
	cpu, runQueue, asleep, gc time.Duration
	// counted says that the kernel's account of the thread was available.
	counted bool
	// unscheduled is time in which the thread or its watchdog was ready but did not run.
	unscheduled time.Duration
	// paused is what the source says of that, and stopped what the agent saw.
	paused, stopped, overdue time.Duration

	hint    *hint
	samples []sample
	work    work
	shares  []share
}

// witness offers an observation to the stalls that are open, and keeps it for one that is not known yet.
func (s *Source) witness(e evidence) {
	if len(s.evidence) == maxEvidence {
		s.evidence = slices.Delete(s.evidence, 0, maxEvidence/2)
	}
	s.evidence = append(s.evidence, e)
	if s.live != nil {
		s.live.consider(&e, Interval{s.live.span.Start, maxTime})
	}
	for _, st := range s.settling {
		st.consider(&e, st.span)
	}
}

func (q *inquiry) consider(e *evidence, span Interval) {
	overlap := e.overlap(span)
	switch {
	case e.hint != nil:
		// A hint may be sent when the source learns that the stretch is over.
		if e.Start >= span.Start && e.Start <= span.End+time.Millisecond {
			q.hint = e.hint
		}
	case e.sample.stack != nil:
		// A sample that is mostly from outside the stall may well be of other code.
		if 2*overlap >= e.Length() && e.End >= span.Start && e.Start <= span.End {
			q.addSample(e.sample)
		}
	case overlap == 0:
	case e.gc:
		q.gc += overlap
	case e.overdue:
		q.overdue += overlap
	case e.thread != nil:
		q.addThreadTime(e, span, overlap)
	}
}

func (q *inquiry) addThreadTime(e *evidence, span Interval, overlap time.Duration) {
	use := e.thread
	var cpu, runQueue time.Duration
	if use.flags&record.PulseNoCounters == 0 {
		// Where a pulse's time lies only partly in the stall, that is the part in which the loop was busy.
		cpu, runQueue = min(use.cpu, overlap), scale(use.runQueue, overlap, e.Length())
		q.cpu += cpu
		q.runQueue += runQueue
		q.counted = true
	}
	// A watchdog that is late while the loop's thread runs is late for reasons of its own.
	late := min(Interval{e.End - use.late, e.End}.overlap(span), overlap-cpu)
	if use.flags&record.PulseStarved != 0 {
		q.unscheduled += late
	} else {
		q.paused += late
	}
	switch rest := overlap - cpu - late; {
	case use.flags&record.PulseAsleep != 0:
		q.asleep += max(rest-runQueue, 0)
	case use.flags&record.PulseRunnable != 0 && q.counted:
		q.unscheduled += rest // The kernel counts a wait for a CPU only once it is over.
	}
}

// ownTime is how much of the stall was the program's doing.
func (q *inquiry) ownTime(length, lost time.Duration) time.Duration {
	own := min(max(length-lost, q.cpu), length)
	if !q.counted || lost < length/5 {
		return own
	}
	// On a crowded machine the runtime's threads also wait for each other, so only what is proven counts.
	if 2*q.asleep >= length {
		return min(own, q.cpu+q.asleep)
	}
	return min(own, q.cpu)
}

func (q *inquiry) addSample(s sample) {
	i := slices.IndexFunc(q.samples, func(known sample) bool { return slices.Equal(known.stack.frames, s.stack.frames) })
	if i >= 0 {
		q.samples[i].time += s.time
	} else if len(q.samples) < maxStallStacks {
		q.samples = append(q.samples, s)
	}
}

// judge fills in the cause and the blame. Without a stack, the callback stands
// in for the line only if guess is set, which is when no stack will come.
func (q *inquiry) judge(st *Stall, threshold time.Duration, guess bool) {
	st.Culprit, st.Callback, st.Stack, st.Count = nil, nil, nil, 0

	starved, paused := max(q.runQueue, q.unscheduled), max(q.paused, q.stopped)
	own := q.ownTime(st.Length, max(starved+paused, q.overdue))
	// Code is not at fault if, given a CPU, it would have been done in time.
	if own < threshold && own < st.Length/2 {
		st.Cause = CausePaused
		if starved > paused {
			st.Cause = CauseCPUStarved
		}
		return
	}

	var blamed share
	st.Cause, blamed = q.shape(st.Length)
	st.Callback, st.Count = blamed.site, blamed.count
	switch {
	// Pauses are wall time, which a crowded machine stretches, and a storm of jobs makes garbage of its own.
	case 4*q.gc >= 3*st.Length, 4*q.gc >= own+st.Length && st.Cause == CauseJavaScript:
		st.Cause = CauseGC
	case 2*q.asleep >= st.Length && st.Cause == CauseJavaScript:
		st.Cause = CauseBlockingCall
	}

	if st.Stack = q.heaviestStack(); st.Stack == nil && st.Callback != nil && (guess || st.Count > 1) {
		st.Stack = []*Site{st.Callback}
	}
	if st.Stack != nil && st.Stack[0].File != "" {
		st.Culprit = st.Stack[0]
	} else {
		st.Stack = nil
	}
}

// shape tells one slow callback from many quick ones, and returns those to blame.
func (q *inquiry) shape(length time.Duration) (Cause, share) {
	w := &q.work
	// A source that hints has not reported the callbacks one by one, whatever else it has reported.
	switch {
	case q.hint != nil && isJob(q.hint.kind):
		return CauseMicrotaskStarvation, share{count: q.hint.count}
	case q.hint != nil:
		return CauseManyCallbacks, share{count: q.hint.count}
	case 2*w.longest.time >= length:
		return CauseJavaScript, w.longest
	case 2*(w.tasks.time+w.jobs.time) < length:
		return CauseJavaScript, share{count: 1}
	case w.jobs.time >= w.tasks.time && w.jobs.count >= starvingJobs*w.tasks.count && w.jobs.count >= manyCallbacks:
		return CauseMicrotaskStarvation, q.largestShare()
	case w.tasks.count+w.jobs.count >= manyCallbacks:
		return CauseManyCallbacks, q.largestShare()
	}
	return CauseJavaScript, w.longest
}

func (q *inquiry) largestShare() share {
	bySite := map[*Site]share{}
	var largest share
	for _, sh := range q.shares {
		sum := share{sh.site, bySite[sh.site].time + sh.time, bySite[sh.site].count + sh.count}
		if bySite[sh.site] = sum; sum.time > largest.time {
			largest = sum
		}
	}
	return largest
}

// heaviestStack finds the function where most time went, its heaviest line, and that line's heaviest stack.
func (q *inquiry) heaviestStack() []*Site {
	functions, lines := map[Site]time.Duration{}, map[Site]time.Duration{}
	var candidates []sample
	for _, s := range q.samples {
		if len(s.stack.frames) > 0 {
			top := s.stack.frames[0]
			functions[functionOf(top)] += s.time
			lines[*top] += s.time
			candidates = append(candidates, s)
		}
	}
	if len(candidates) == 0 {
		return nil
	}
	return slices.MaxFunc(candidates, func(a, b sample) int {
		x, y := a.stack.frames[0], b.stack.frames[0]
		return cmp.Or(cmp.Compare(functions[functionOf(x)], functions[functionOf(y)]), cmp.Compare(lines[*x], lines[*y]), cmp.Compare(a.time, b.time))
	}).stack.frames
}

// functionOf is a frame without its line.
func functionOf(frame *Site) Site { return Site{Function: frame.Function, File: frame.File} }
