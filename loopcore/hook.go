package loopcore

import "slices"

// Hook is an idle, prepare or check handle: a callback that runs in every tick until it is stopped.
type Hook struct {
	task
	handle
	list *hookList
}

type hookList struct {
	hooks  []*Hook
	active int
}

// Idle runs fn before poll in every tick, and keeps poll from blocking.
func (l *Loop) Idle(fn func()) *Hook { return l.idle.add(l, l.newTask(KindHook, fn)) }

// Prepare runs fn just before poll in every tick.
func (l *Loop) Prepare(fn func()) *Hook { return l.prepare.add(l, l.newTask(KindHook, fn)) }

// Check runs fn after poll and the immediates in every tick.
func (l *Loop) Check(fn func()) *Hook { return l.check.add(l, l.newTask(KindHook, fn)) }

// Stop ends the hook. Calling it again does nothing.
func (h *Hook) Stop() {
	if h.active {
		h.setActive(false)
		h.list.active--
	}
}

func (list *hookList) add(l *Loop, t task) *Hook {
	h := &Hook{t, handle{loop: l}, list}
	h.setActive(true)
	list.hooks = append(list.hooks, h)
	list.active++
	return h
}

func (list *hookList) run(l *Loop) {
	if len(list.hooks) > 0 {
		list.runHooks(l)
	}
}

func (list *hookList) runHooks(l *Loop) {
	for _, h := range list.hooks {
		if h.active {
			l.call(&h.task)
		}
	}
	if list.active < len(list.hooks) {
		list.hooks = slices.DeleteFunc(list.hooks, func(h *Hook) bool { return !h.active })
	}
}
