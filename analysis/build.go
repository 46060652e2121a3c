package analysis

import (
	"fmt"
	"time"

	"github.com/loopscope/loopscope/instrument/record"
	"github.com/loopscope/loopscope/loopcore"
)

// builder is the state of the tick that a source is in.
//
// A phase has no records of its own: it ends where the first callback of a
// later phase, or the poll, begins. Whatever ends takes at least a nanosecond,
// since Jaeger warns about empty spans.
type builder struct {
	// tick is nil between ticks. previous is the one before, until the busy
	// stretch that began in it has ended and so is known to be a stall or not.
	tick, previous *Tick
	number         uint64
	phase          loopcore.Phase
	polling        bool
	// stopped is true when the loop has run out of work. An exit handler may still join the tick.
	stopped bool
	open    []openCallback
	folder  folder
}

type openCallback struct {
	position int // in tick.Callbacks
	function *function
	nested   time.Duration
	profiled time.Duration // of its own time
}

// advanceTo moves the cursor to a record's time, but never back.
func (s *Source) advanceTo(t time.Duration) time.Duration {
	s.cursor = max(s.cursor, t)
	return s.cursor
}

// endAt moves the cursor to the end of something that began at start.
func (s *Source) endAt(t, start time.Duration) time.Duration { return s.advanceTo(max(t, start+1)) }

func (s *Source) onTick(r *record.Record) {
	now := s.advanceTo(r.Time)
	afterStartup := s.inStartup()
	if afterStartup {
		s.endStretch(now)
	}
	if s.tick != nil {
		s.finishTick(now, len(s.open) > 0)
	}
	s.startTick(r.A, r.Flags&record.FlagInferred != 0)
	if !s.stretch.running {
		s.startStretch(now)
	}
}

func (s *Source) inStartup() bool { return s.tick != nil && s.tick.Number == 0 }

func (s *Source) startTick(number uint64, inferred bool) {
	if s.history.newest == 0 && s.workload.born.IsZero() {
		s.workload.born = s.wallTime(s.cursor)
	}
	t := s.history.next()
	t.Origin, t.Number, t.Wall, t.Start, t.Inferred = s.origin, number, s.wall, s.cursor, inferred
	s.tick, s.number, s.stopped, s.phase = t, number, false, loopcore.PhaseScript
	if number > 0 {
		s.phase = loopcore.PhaseTimers
	}
	t.Phases[s.phase].Start = s.cursor
}

// resume gives a record that came outside any tick one to be in, as happens after a gap.
func (s *Source) resume() {
	if s.tick == nil {
		s.startTick(max(s.number, 1), true)
	}
	s.stopped = false
}

// enterPhase ends the phases before p at the cursor.
func (s *Source) enterPhase(p loopcore.Phase) {
	if t := s.tick; t.Number > 0 {
		for s.phase < p {
			s.cursor = t.endPhase(s.phase, s.cursor)
			s.phase++
			t.Phases[s.phase].Start = s.cursor
		}
	}
}

// endPhase returns when the phase ended. A source that infers its phases shows only those that took time.
func (t *Tick) endPhase(p loopcore.Phase, now time.Duration) time.Duration {
	phase := &t.Phases[p]
	if p != loopcore.PhaseScript && (!t.Inferred || now > phase.Start) {
		t.phaseMask |= 1 << p
		now = max(now, phase.Start+1)
	}
	phase.End = now
	return now
}

func (s *Source) onStop(r *record.Record) {
	now := s.advanceTo(r.Time)
	s.endStretch(now)
	s.stopped = s.tick != nil
}

func (s *Source) onPollEnter(r *record.Record) {
	now := s.advanceTo(r.Time)
	s.resume()
	t := s.tick
	if t.Number == 0 || t.Polled || s.phase > loopcore.PhasePoll || len(s.open) > 0 {
		// There is no place for the wait in this tick's spans, but it still ends the stretch.
		s.endStretch(now)
		return
	}
	s.enterPhase(loopcore.PhasePoll)
	t.Polled, t.PollEvents, t.PollTimeout = true, UnknownEvents, min(max(time.Duration(r.A), UnknownTimeout), maxTime)
	t.Wait = Interval{s.cursor, s.cursor}
	t.Inferred = t.Inferred || r.Flags&record.FlagInferred != 0
	s.polling = true
	s.endStretch(now)
}

func (s *Source) onPollReturn(r *record.Record) {
	start := s.advanceTo(r.Time)
	if s.polling {
		t := s.tick
		s.endWait(start)
		t.PollEvents = max(int(r.A), UnknownEvents)
		// A poll that returns long after its timeout was not waiting: the process was not running.
		if due := max(t.Wait.Start+t.PollTimeout, s.stretch.lastHold.End); t.PollTimeout >= 0 && start-due > s.workload.config.Threshold/2 {
			s.witness(evidence{Interval: Interval{due, start}, overdue: true})
			start = due
		}
	}
	s.startStretch(start)
}

func (s *Source) endWait(now time.Duration) {
	wait := &s.tick.Wait
	wait.End = s.endAt(now, wait.Start)
	s.polling = false
	s.workload.pollWait.add(wait.Length())
}

func (s *Source) onBegin(r *record.Record) error {
	if len(s.open) >= record.MaxDepth {
		return fmt.Errorf("more than %d callbacks are open at once", record.MaxDepth)
	}
	now := s.advanceTo(r.Time)
	phase := r.Phase
	if s.stopped {
		phase = loopcore.PhaseClose
	}
	s.resume()
	if s.polling {
		s.endWait(now)
	}
	if !s.stretch.running {
		s.startStretch(now)
	}
	t := s.tick
	if len(t.Callbacks) >= maxOpenTick {
		s.shorten()
	}
	var parent uint32
	if c := s.innermost(); c != nil {
		parent = c.Index
	} else {
		s.enterPhase(phase)
	}
	f := s.function(r.ID, r.Kind)
	s.open = append(s.open, openCallback{position: len(t.Callbacks), function: f})
	t.Callbacks = append(t.Callbacks, Callback{})
	c := &t.Callbacks[len(t.Callbacks)-1]
	c.Start, c.Site, c.ScheduledAt, c.ScheduledBy = s.cursor, f.site, s.site(uint32(r.B)), record.SpanRef(r.A)
	c.Index, c.Parent, c.Kind, c.Phase = uint32(r.B>>32), parent, r.Kind, s.phase
	c.Inferred, c.Unfinished = r.Flags&record.FlagInferred != 0, true
	return nil
}

func (s *Source) innermost() *Callback {
	if len(s.open) == 0 {
		return nil
	}
	return &s.tick.Callbacks[s.open[len(s.open)-1].position]
}

func (s *Source) onEnd(r *record.Record) {
	if c := s.innermost(); c != nil {
		c.Unfinished = false
		s.endCallback(c, r.Time)
	}
}

func (s *Source) endCallback(c *Callback, now time.Duration) {
	depth := len(s.open) - 1
	o := &s.open[depth]
	s.open = s.open[:depth]
	c.End = s.endAt(now, c.Start)
	c.Own = c.Length() - o.nested
	if depth > 0 {
		s.open[depth-1].nested += c.Length()
	}

	w := s.workload
	w.callbacks[c.Kind].add(c.Length())
	w.hot.row(o.function).called(c)
	s.stretch.add(o.function, c)
	s.addExactTime(o.function, c, c.Own-o.profiled)
	s.holds.add(o.function, c, s.number, depth)
}

func (s *Source) onName(r *record.Record) {
	if c := s.innermost(); c != nil {
		f := s.function(r.ID, c.Kind)
		s.open[len(s.open)-1].function, c.Site = f, f.site
	}
}

func (s *Source) onThrow(r *record.Record, payload []byte) {
	if s.tick == nil {
		return
	}
	throw := &Throw{Time: max(r.Time, s.cursor)}
	throw.Type, throw.Message, throw.Stack = record.Text(payload)
	s.history.weigh(len(payload))
	s.tick.Failed = true
	if c := s.innermost(); c != nil {
		c.detail().Throw = throw
	} else {
		s.tick.Throw = throw
	}
}

func (s *Source) onGap(r *record.Record) {
	ticks, callbacks := r.A&(1<<32-1), r.A>>32
	const spansPerTick = 1 + uint64(loopcore.NumPhases-1) + 1
	w := s.workload
	w.spans[Dropped].Add(ticks*spansPerTick + callbacks)
	w.ticks += ticks

	// A stall in progress outlives the gap: the pulses go on telling of it.
	s.stretch.running = false
	if s.tick != nil {
		s.finishTick(s.cursor, true)
	}
	s.number = max(s.number, r.B)
	s.advanceTo(r.Time)
	s.stretch.accounted = max(s.stretch.accounted, s.cursor)
}

// breakOff ends all that is open, because the stream has.
func (s *Source) breakOff(end time.Duration) {
	if s.stopped {
		end = s.cursor
	}
	s.closeCallbacks(end)
	s.endStretch(s.advanceTo(end))
	if s.live != nil {
		s.endStall(Interval{s.live.span.Start, end})
	}
	if s.tick != nil {
		s.finishTick(end, !s.stopped)
	}
	s.releasePrevious()
}

func (s *Source) closeCallbacks(now time.Duration) {
	for c := s.innermost(); c != nil; c = s.innermost() {
		s.endCallback(c, now)
	}
}

func (s *Source) finishTick(now time.Duration, unfinished bool) {
	t, w := s.tick, s.workload
	s.closeCallbacks(now)
	if s.polling {
		s.endWait(now)
	}
	if t.Unfinished = unfinished; !unfinished {
		s.enterPhase(loopcore.PhaseClose)
	}
	t.End = s.endAt(t.endPhase(s.phase, s.cursor), t.Start)
	if len(s.folder.spans) > 0 || (t.Spans() > maxTickSpans && w.config.Trace != record.TraceAll) {
		s.foldTick()
	}

	w.ticks++
	for p := range t.Phases {
		w.phases[p] += t.Phases[p].Length()
	}
	w.phases[loopcore.PhasePoll] -= t.Wait.Length()

	s.releasePrevious()
	s.tick, s.previous, s.stopped = nil, t, false
	s.history.finish(t)
	if s.recent != nil {
		s.recent.follow(t)
	}
}

// soFar returns a copy of the running tick as if it broke off now.
func (s *Source) soFar(now time.Duration) *Tick {
	t := s.tick.clone()
	now = max(now, s.cursor) + 1
	if s.stopped {
		now = s.cursor + 1
	}
	inner := time.Duration(0)
	for i := len(s.open) - 1; i >= 0; i-- {
		c := &t.Callbacks[s.open[i].position]
		c.detach()
		c.End = now
		c.Own, inner = c.Length()-s.open[i].nested-inner, c.Length()
	}
	if s.polling {
		t.Wait.End = now
	}
	t.End, t.Unfinished = t.endPhase(s.phase, now), true
	t.Callbacks = s.folder.appendTo(t.Callbacks)
	return t
}
