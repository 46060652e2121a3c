package loopcore

import (
	"sync"
	"time"
)

// Work is a request to the worker pool.
type Work struct {
	task
	op        string
	run       func()
	submitted time.Duration
	queued    time.Duration
	next      *Work
}

// pool runs work in order of submission. Its goroutines exist only while there is work.
type pool struct {
	mu         sync.Mutex
	head, tail *Work
	workers    int
}

// Submit runs work on the worker pool and then done in the poll phase. The
// loop stays alive until then. op names the operation to the observer.
func (l *Loop) Submit(op string, work, done func()) *Work {
	w := &Work{task: l.newTask(KindIO, done), op: op, run: work, submitted: Now()}
	l.refs++

	p := &l.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.head == nil {
		p.head = w
	} else {
		p.tail.next = w
	}
	p.tail = w
	if p.workers < l.config.Workers {
		p.workers++
		go l.work()
	}
	return w
}

func (l *Loop) work() {
	for w := l.pool.takeOrRetire(); w != nil; w = l.pool.takeOrRetire() {
		w.queued = Now() - w.submitted
		w.run()
		l.send(message{work: w})
	}
}

func (p *pool) takeOrRetire() *Work {
	p.mu.Lock()
	defer p.mu.Unlock()
	w := p.head
	if w == nil {
		p.tail = nil
		p.workers--
		return nil
	}
	p.head, w.next = w.next, nil
	return w
}

func (p *pool) abandon() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.head, p.tail = nil, nil
}

func (l *Loop) complete(w *Work) {
	l.refs--
	if l.observer != nil {
		l.observer.Begin(l.now, l.phase, w.Label)
		l.observer.Worked(w.op, w.queued)
	}
	w.runner.Run()
	l.End()
}
