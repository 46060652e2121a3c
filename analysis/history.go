package analysis

import (
	"cmp"
	"slices"
	"time"
)

// A loop's history is bounded in ticks, and in weight: about the callbacks that it has room for.
const (
	maxHistoryTicks  = 2048
	maxHistoryWeight = 32768
	bytesPerWeight   = 128
	// A stall keeps this many ticks on either side, with up to this many callbacks.
	stallContextTicks     = 50
	stallContextCallbacks = 500
	// A workload's timeline shows this many of its loops.
	maxTimelineLoops = 16
)

// history holds a loop's latest ticks. Ticks are built in it and reused, so a steady loop allocates nothing.
type history struct {
	slots [maxHistoryTicks]struct {
		tick   *Tick
		weight int
	}
	// The finished ticks are those from oldest up to newest, where the running one is.
	oldest, newest uint64
	weight, extra  int
}

// next returns an empty tick.
func (h *history) next() *Tick {
	if h.newest-h.oldest == maxHistoryTicks {
		h.weight -= h.slots[h.oldest%maxHistoryTicks].weight
		h.oldest++
	}
	slot := &h.slots[h.newest%maxHistoryTicks]
	if slot.tick == nil {
		slot.tick = &Tick{}
	}
	callbacks := slot.tick.Callbacks
	*slot.tick = Tick{}
	slot.tick.Callbacks = callbacks[:0]
	return slot.tick
}

// weigh adds text that the running tick holds on to.
func (h *history) weigh(bytes int) { h.extra += bytes / bytesPerWeight }

func (h *history) finish(t *Tick) {
	weight := cap(t.Callbacks) + h.extra
	h.slots[h.newest%maxHistoryTicks].weight = weight
	h.weight, h.extra = h.weight+weight, 0
	h.newest++
	for h.weight > maxHistoryWeight && h.newest-h.oldest > 2 {
		slot := &h.slots[h.oldest%maxHistoryTicks]
		h.weight -= slot.weight
		// The next tick is likely to be as large, so it gets this one's memory.
		if next := &h.slots[h.newest%maxHistoryTicks]; next.tick == nil {
			next.tick = slot.tick
		}
		slot.tick = nil
		h.oldest++
	}
}

// copies returns up to n of the latest finished ticks, oldest first.
func (h *history) copies(n, callbacks int) []*Tick {
	var ticks []*Tick
	for i := h.newest; i > h.oldest && len(ticks) < n && callbacks > 0; i-- {
		t := h.slots[(i-1)%maxHistoryTicks].tick
		ticks = append(ticks, t.clone())
		callbacks -= len(t.Callbacks)
	}
	slices.Reverse(ticks)
	return ticks
}

// ranDuring reports whether the loop may have finished a tick in the given time.
func (h *history) ranDuring(period Interval) bool {
	for i := h.newest; i > h.oldest; i-- {
		if end := h.slots[(i-1)%maxHistoryTicks].tick.End; end < period.End {
			return end > period.Start
		}
	}
	return h.oldest > 0
}

// withRunning adds the tick that the source is in.
func (s *Source) withRunning(ticks []*Tick) []*Tick {
	if s.tick == nil {
		return ticks
	}
	return append(ticks, s.soFar(s.newest))
}

// Timeline returns copies of the latest ticks, the running ones too, in time order.
func (w *Workload) Timeline() []*Tick {
	w.mu.Lock()
	defer w.mu.Unlock()
	var ticks []*Tick
	if len(w.sources) == 0 {
		ticks = cloneAll(w.departed)
	}
	for _, s := range w.sources[:min(len(w.sources), maxTimelineLoops)] {
		ticks = s.withRunning(append(ticks, s.history.copies(maxHistoryTicks, maxHistoryWeight)...))
	}
	slices.SortStableFunc(ticks, func(a, b *Tick) int { return cmp.Compare(a.Wall+a.Start, b.Wall+b.Start) })
	return blameAll(ticks)
}

// StallTimeline returns copies of the ticks in and around a recent stall.
func (w *Workload) StallTimeline(id string) ([]*Tick, bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	st := w.findStall(id)
	if st == nil {
		return nil, false
	}
	ticks := cloneAll(st.timeline)
	if s := st.source; s != nil && s.live == st {
		ticks = s.withRunning(s.history.copies(stallContextTicks, stallContextCallbacks))
	} else if s != nil && s.recent == st && st.wantsMore(s.tick) {
		ticks = s.withRunning(ticks)
	}
	return blameAll(ticks), true
}

// wantsMore reports whether a tick after the stall's end is still part of its context.
func (st *stall) wantsMore(t *Tick) bool {
	return t != nil && st.ticksAfter < stallContextTicks && st.callbacksAfter < stallContextCallbacks &&
		t.Start < st.span.End+max(st.Length, time.Second)
}

func (st *stall) follow(t *Tick) {
	if st.wantsMore(t) {
		st.timeline = append(st.timeline, t.clone())
		st.ticksAfter++
		st.callbacksAfter += len(t.Callbacks)
	}
}

func cloneAll(ticks []*Tick) []*Tick {
	copies := make([]*Tick, len(ticks))
	for i, t := range ticks {
		copies[i] = t.clone()
	}
	return copies
}

func blameAll(ticks []*Tick) []*Tick {
	for _, t := range ticks {
		t.blame()
	}
	return ticks
}
