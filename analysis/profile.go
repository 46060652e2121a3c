package analysis

import (
	"cmp"
	"slices"
	"time"

	"github.com/loopscope/loopscope/instrument/record"
	"github.com/loopscope/loopscope/loopcore"
)

// maxSecondEntries bounds one second of the profile. Time past it is kept, without its place.
const maxSecondEntries = 512

// label is the phase and kind of some time, if they are known.
type label struct {
	known bool
	phase loopcore.Phase
	kind  loopcore.Kind
}

// exactTime is time from a function's callback records.
type exactTime struct {
	label
	time time.Duration
}

// profileKey is a place where time went: a function whose callbacks took it, or a stack that was sampled.
type profileKey struct {
	site  *Site
	stack *stack
	label
	// standalone marks a sample that has no exact time to be joined with.
	standalone bool
}

type profileEntry struct {
	profileKey
	time time.Duration
}

type profileSecond struct {
	unix    int64
	entries []profileEntry
}

// profiler keeps the profile's window, second by second.
type profiler struct {
	seconds []profileSecond
	// latest finds the entries of the last second.
	latest map[profileKey]int
}

func (p *profiler) add(at time.Time, key profileKey, d time.Duration) {
	n := len(p.seconds)
	// What comes a little late, or from a loop whose clock is behind, joins the last second.
	if n == 0 || at.Unix() > p.seconds[n-1].unix || at.Unix() < p.seconds[n-1].unix-60 {
		p.seconds = append(p.seconds, profileSecond{unix: at.Unix()})
		p.latest = map[profileKey]int{}
	}
	second := &p.seconds[len(p.seconds)-1]
	i, known := p.latest[key]
	if !known && len(second.entries) >= maxSecondEntries {
		if key.site = nil; key.stack != nil {
			key.stack = noStack
		}
		i, known = p.latest[key]
	}
	if !known {
		i, p.latest[key] = len(second.entries), len(second.entries)
		second.entries = append(second.entries, profileEntry{profileKey: key})
	}
	second.entries[i].time += d
}

var noStack = &stack{}

// expire drops the seconds before the window, and any that a wrong clock has put too many into it.
func (p *profiler) expire(now time.Time, window time.Duration) {
	keep := min(len(p.seconds), int(window/time.Second)+2)
	for keep > 0 && p.seconds[len(p.seconds)-keep].unix < now.Add(-window).Unix() {
		keep--
	}
	p.seconds = keepLast(p.seconds, keep)
}

// addExactTime notes a callback's own time. It reaches the profile at the next pulse.
func (s *Source) addExactTime(f *function, c *Callback, own time.Duration) {
	if own <= 0 || s.origin.Engine == record.EngineNode {
		return
	}
	l := label{true, c.Phase, c.Kind}
	if !f.unprofiled.known {
		if len(s.unprofiled) == record.MaxSites {
			s.flushProfile()
		}
		s.unprofiled = append(s.unprofiled, f)
	} else if f.unprofiled.label != l {
		s.profileFunction(f)
	}
	f.unprofiled.label = l
	f.unprofiled.time += own
}

func (s *Source) profileFunction(f *function) {
	s.workload.profile.add(s.wallTime(max(s.cursor, s.newest)), profileKey{site: f.site, label: f.unprofiled.label}, f.unprofiled.time)
	f.unprofiled = exactTime{}
}

func (s *Source) flushProfile() {
	for _, f := range s.unprofiled {
		s.profileFunction(f)
	}
	s.unprofiled = s.unprofiled[:0]
}

// profileRunning brings the profile up to now, so that a long callback counts in the seconds in which it ran.
func (s *Source) profileRunning(now time.Duration) {
	if c := s.innermost(); c != nil {
		o := &s.open[len(s.open)-1]
		if own := now - c.Start - o.nested; own > o.profiled && now > s.cursor+time.Millisecond {
			s.addExactTime(o.function, c, own-o.profiled)
			o.profiled = own
		}
	}
	s.flushProfile()
}

func (s *Source) onSample(r *record.Record) {
	stack := cmp.Or(at(s.stacks, r.ID), noStack)
	s.witness(evidence{Interval: Interval{min(duration(r.B), r.Time), r.Time}, sample: sample{stack, duration(r.A)}})
	key := profileKey{stack: stack, standalone: s.origin.Engine == record.EngineNode}
	if r.Flags&record.FlagLabelled != 0 {
		key.label = label{true, r.Phase, r.Kind}
	}
	s.workload.profile.add(s.wallTime(r.Time), key, duration(r.A))
}

// Profile returns where the loops' busy time went in a period, to the whole second.
func (w *Workload) Profile(from, to time.Time) Profile {
	w.mu.Lock()
	for _, earliest := range []time.Time{w.born, to.Add(-w.config.ProfileWindow)} {
		if from.Before(earliest) && earliest.Before(to) {
			from = earliest
		}
	}
	index := map[profileKey]int{}
	var entries []profileEntry
	for _, second := range w.profile.seconds {
		if second.unix < from.Unix() || second.unix > to.Unix() {
			continue
		}
		for _, e := range second.entries {
			if i, known := index[e.profileKey]; known {
				entries[i].time += e.time
			} else {
				index[e.profileKey] = len(entries)
				entries = append(entries, e)
			}
		}
	}
	w.mu.Unlock()
	return Profile{Workload: w.name, Start: from, Length: to.Sub(from), Samples: join(entries)}
}

// StallProfile returns where the time of a recent stall went.
func (w *Workload) StallProfile(id string) (Profile, bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	st := w.findStall(id)
	if st == nil {
		return Profile{}, false
	}
	p := Profile{Workload: w.name, Start: st.Start, Length: st.Length}
	var sampled time.Duration
	for _, s := range st.samples {
		sampled += s.time
	}
	switch {
	case st.Cause == CausePaused || st.Cause == CauseCPUStarved:
	case sampled > 0:
		for _, s := range st.samples {
			p.Samples = append(p.Samples, ProfileSample{Stack: s.stack.frames, Time: scale(s.time, st.Length, sampled)})
		}
	default:
		for _, sh := range st.shares {
			p.Samples = append(p.Samples, ProfileSample{Stack: stackOf(sh.site), Time: sh.time})
		}
	}
	slices.SortStableFunc(p.Samples, func(a, b ProfileSample) int { return cmp.Compare(b.Time, a.Time) })
	return p, true
}
