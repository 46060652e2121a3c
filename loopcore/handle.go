package loopcore

// handle is the part of a timer, watcher or hook that keeps the loop alive: it
// does so while it is both active and referenced.
type handle struct {
	loop         *Loop
	active       bool
	unreferenced bool
}

func (h *handle) set(active, unreferenced bool) {
	if h.active && !h.unreferenced {
		h.loop.refs--
	}
	h.active, h.unreferenced = active, unreferenced
	if active && !unreferenced {
		h.loop.refs++
	}
}

func (h *handle) setActive(active bool) { h.set(active, h.unreferenced) }

// Ref makes the handle keep the loop alive while it is active. That is the default.
func (h *handle) Ref() { h.set(h.active, false) }

// Unref lets the loop end although the handle is active.
func (h *handle) Unref() { h.set(h.active, true) }

// HasRef reports whether the handle is referenced.
func (h *handle) HasRef() bool { return !h.unreferenced }

// Active reports whether the handle may still run.
func (h *handle) Active() bool { return h.active }

// Hold keeps the loop alive for something outside it, such as a goroutine that will post.
type Hold struct{ handle }

// Hold keeps the loop alive until the result is released.
func (l *Loop) Hold() *Hold {
	h := &Hold{handle{loop: l}}
	h.setActive(true)
	return h
}

// Release ends the hold. Calling it again does nothing.
func (h *Hold) Release() { h.setActive(false) }
