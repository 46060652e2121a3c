package loopcore

import (
	"sync"
	"sync/atomic"
)

// message is a posted function or a finished piece of pool work.
type message struct {
	fn   func()
	work *Work
}

// inbox carries messages from other goroutines to the poll phase.
type inbox struct {
	mu            sync.Mutex
	queued, spare []message
	closed        bool
	filled        atomic.Bool
	asleep        atomic.Bool // the loop needs a wake to notice a message
}

// Post runs fn in the poll phase. Any goroutine may call it. It does not keep
// the loop alive, which is what [Loop.Hold] is for, and it reports false once
// the loop is closed.
func (l *Loop) Post(fn func()) bool { return l.send(message{fn: fn}) }

func (l *Loop) send(m message) bool {
	in := &l.inbox
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.closed {
		return false
	}
	in.queued = append(in.queued, m)
	in.filled.Store(true)
	if in.asleep.Swap(false) {
		l.poller.wake()
	}
	return true
}

// sleep announces that the loop will block, and reports whether it may.
func (in *inbox) sleep() bool {
	in.asleep.Store(true)
	return !in.filled.Load()
}

// take returns the waiting messages, which are valid until the next call.
func (in *inbox) take() []message {
	if !in.filled.Load() {
		return nil
	}
	return in.swap()
}

func (in *inbox) swap() []message {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.filled.Store(false)
	in.queued, in.spare = in.spare[:0], in.queued
	return in.spare
}

// close reports whether the inbox was open.
func (in *inbox) close() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	wasOpen := !in.closed
	in.closed = true
	return wasOpen
}

func (l *Loop) deliver(slot *message) {
	m := *slot
	*slot = message{}
	if m.work != nil {
		l.complete(m.work)
		return
	}
	// Who posted is not known here, so only the function is kept of the label.
	l.call(&task{Label{Kind: KindIO, Site: l.label(KindIO, m.fn).Site}, runFunc(m.fn)})
}
