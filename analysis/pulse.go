package analysis

import (
	"time"

	"github.com/loopscope/loopscope/instrument/record"
)

const (
	// A stall that pulses no longer tell of is given this long for the record that ends it.
	endGrace = time.Second
	// A loop that has stopped is given this long for an exit handler to join its last tick.
	stopGrace = 20 * time.Millisecond
)

// onPulse takes the watchdog's view. It is the only way to learn of a stall while that lasts.
func (s *Source) onPulse(r *record.Record) {
	now := r.Time
	if now < s.lastPulse.Time {
		return
	}
	s.newest = max(s.newest, now)
	late := time.Duration(r.ID) * time.Microsecond
	s.witness(evidence{Interval: Interval{s.lastPulse.Time, now}, thread: threadUse(&s.lastPulse, r)})
	s.lastPulse = *r
	s.elapse(now)
	s.profileRunning(now)

	busy := Interval{now, now}
	if r.A != 0 {
		busy.Start = min(max(duration(r.A), s.stretch.lastEnd, s.coveredUntil)+s.stretch.held, now)
		s.credit(busy.Length())
	}
	if st := s.live; st != nil {
		switch {
		case r.A != 0 && duration(r.A) <= st.span.End:
			s.extendStall(now)
		case st.seenStopped:
			s.endStall(Interval{st.span.Start, now})
		case now > st.span.End+endGrace || busy.Length() >= s.limit():
			s.endStall(st.span)
		}
	}
	if s.live == nil {
		if busy.Start = max(busy.Start, s.coveredUntil); busy.Length() >= s.limit() {
			s.beginStall(busy)
			s.extendStall(now)
		} else if r.Flags&record.PulseStarved == 0 {
			s.notePause(Interval{now - late, now})
		}
	}

	if s.stopped && now > s.cursor+stopGrace {
		s.finishTick(s.cursor, false)
		s.releasePrevious()
	}
	if r.Flags&record.PulseSampling == 0 {
		s.settle(now)
	} else {
		s.settle(now - settleLimit)
	}
	s.exportOverdue(now)
}

// notePause makes a stall of a time in which the watchdog did not run, unless
// one covers it already. A loop that is stopped in poll shows nothing else.
func (s *Source) notePause(pause Interval) {
	if pause.Length() < s.limit() || pause.Start < 0 || s.coveredUntil > pause.Start+pause.Length()/2 {
		return
	}
	// If the loop went round meanwhile, it was the watchdog alone that stood still.
	if s.history.ranDuring(Interval{pause.Start + pause.Length()/4, pause.End - pause.Length()/4}) {
		return
	}
	if t := s.tick; s.polling && t.PollTimeout >= 0 {
		pause.Start = min(pause.Start, t.Wait.Start+t.PollTimeout)
	}
	pause.Start = max(pause.Start, s.coveredUntil)
	s.beginStall(pause)
	s.endStall(pause)
}

// Silent tells the source that nothing has arrived for a while. That is a stall
// only if the process was seen to be stopped or frozen; any other reason shows
// in the records once they come.
func (s *Source) Silent(silence time.Duration, stopped bool) {
	s.workload.mu.Lock()
	defer s.workload.mu.Unlock()
	if !stopped || s.closed || s.lastPulse.Time == 0 {
		return
	}
	// It stopped at some time before its next pulse was due.
	pause := Interval{s.lastPulse.Time + s.pulseEvery()/2, s.lastPulse.Time + silence}
	if s.live == nil {
		if pause.Start = max(pause.Start, s.coveredUntil); pause.Length() < s.limit() {
			return
		}
		s.beginStall(pause)
		s.live.seenStopped = true
	}
	s.live.stopped = max(s.live.stopped, pause.Length())
	s.elapse(pause.End)
	s.credit(pause.End - s.live.span.Start)
	s.extendStall(pause.End)
}

// threadTime is how the loop's thread spent the time between two pulses.
type threadTime struct {
	cpu, runQueue time.Duration
	// late is the watchdog's oversleep at the end of that time.
	late  time.Duration
	flags record.Flags
}

func threadUse(before, after *record.Record) *threadTime {
	use := &threadTime{late: time.Duration(after.ID) * time.Microsecond, flags: after.Flags}
	if before.Time == 0 || (before.Flags|after.Flags)&record.PulseNoCounters != 0 {
		use.flags |= record.PulseNoCounters
		return use
	}
	use.cpu = time.Duration(uint32(after.B)-uint32(before.B)) * time.Microsecond
	use.runQueue = time.Duration(uint32(after.B>>32)-uint32(before.B>>32)) * time.Microsecond
	return use
}
