package analysis

import (
	"time"

	"github.com/loopscope/loopscope/instrument/record"
	"github.com/loopscope/loopscope/loopcore"
)

// startupAllowance is how long a program may take to load before that is a stall.
const startupAllowance = 5 * time.Second

// stretch is the busy stretch that a loop is in: the time since poll last returned.
type stretch struct {
	running bool
	start   time.Duration
	// number tells this stretch's tallies from stale ones, so that they need no clearing.
	number    uint64
	functions []*function
	work

	// lastEnd is when the stretch before ended.
	lastEnd time.Duration
	// accounted is the time up to which wall time has been counted, and
	// credited the part of this stretch that pulses have already counted as busy.
	accounted, credited time.Duration
	// held is how long the loop waited for room in its ring during this stretch.
	held     time.Duration
	lastHold Interval
}

// work sums up the callbacks of a stretch.
type work struct {
	// tasks are callbacks that the loop called; jobs are the nextTick and promise callbacks that followed.
	tasks, jobs share
	longest     share
}

// share is the callbacks of one function, or of a class of them.
type share struct {
	site  *Site
	time  time.Duration
	count int
}

func (sh *share) add(own time.Duration) {
	sh.time += own
	sh.count++
}

func isJob(kind loopcore.Kind) bool {
	return kind == loopcore.KindNextTick || kind == loopcore.KindMicrotask
}

func (w *work) add(c *Callback) {
	if isJob(c.Kind) {
		w.jobs.add(c.Own)
	} else {
		w.tasks.add(c.Own)
	}
	if c.Own > w.longest.time {
		w.longest = share{c.Site, c.Own, 1}
	}
}

func (st *stretch) add(f *function, c *Callback) {
	st.work.add(c)
	if f.stretch != st.number {
		f.stretch, f.share = st.number, share{site: f.site}
		if len(st.functions) < record.MaxSites { // A stream may define its sites again and again.
			st.functions = append(st.functions, f)
		}
	}
	f.share.add(c.Own)
}

func (st *stretch) hold(wait Interval) {
	st.held += wait.Length()
	st.lastHold = wait
}

func (s *Source) startStretch(start time.Duration) {
	st := &s.stretch
	st.running, st.start = true, start
	st.number++
	st.functions, st.work, st.held = st.functions[:0], work{}, 0
	if st.lastHold.End > start {
		st.held = st.lastHold.Length()
	}
}

// limit is the length from which the current stretch is a stall.
func (s *Source) limit() time.Duration {
	if s.inStartup() {
		return max(startupAllowance, s.workload.config.Threshold)
	}
	return s.workload.config.Threshold
}

// elapse counts wall time up to now.
func (s *Source) elapse(now time.Duration) {
	st := &s.stretch
	if now > st.accounted {
		if st.accounted != 0 && !s.inStartup() {
			s.workload.lag.elapsed += now - st.accounted
		}
		st.accounted = now
	}
}

// credit counts the current stretch as busy up to the given length.
func (s *Source) credit(length time.Duration) {
	if st := &s.stretch; length > st.credited && !s.inStartup() {
		s.workload.lag.busy += length - st.credited
		st.credited = length
	}
}

func (s *Source) addLag(length time.Duration) {
	w := s.workload
	s.credit(length)
	s.stretch.credited = 0
	w.lag.add(length)
	w.series.second.lagMax = max(w.series.second.lagMax, length)
}

func (s *Source) endStretch(end time.Duration) {
	st := &s.stretch
	s.elapse(end)
	if !st.running && s.live == nil {
		return
	}
	span := Interval{end, end}
	if st.running {
		held := st.held
		if st.lastHold.End > end { // That wait came after the end, while the end was being recorded.
			held -= st.lastHold.Length()
		}
		span.Start = min(max(st.start+max(held, 0), s.coveredUntil), end)
	}
	st.running, st.lastEnd = false, end
	if s.inStartup() {
		s.workload.startup = end - s.tick.Start
	}

	switch long := span.Length() >= s.limit(); {
	case s.live != nil && end > s.live.span.Start+s.workload.config.Threshold/2:
		s.endStall(s.live.reconcile(span, long, s.pulseEvery()))
	case s.live == nil && long:
		s.beginStall(span)
		s.endStall(span)
	case !s.inStartup():
		s.addLag(span.Length())
	}
	s.releasePrevious()
}

// tally sums up the stretch's callbacks until now, in all and by function.
func (s *Source) tally(now time.Duration) (work, []share) {
	st := &s.stretch
	total := st.work
	shares := make([]share, 0, len(st.functions)+len(s.open))
	for _, f := range st.functions {
		shares = append(shares, f.share)
	}
	if len(s.open) > 0 {
		for _, c := range s.soFar(now).Callbacks {
			if c.Unfinished {
				total.add(&c)
				shares = append(shares, share{c.Site, c.Own, 1})
			}
		}
	}
	return total, shares
}
