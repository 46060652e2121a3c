package loopcore

// taskQueue holds one-shot callbacks for a phase.
type taskQueue struct{ queued, spare []task }

func (q *taskQueue) empty() bool { return len(q.queued) == 0 }

// run calls what was queued before it began.
func (q *taskQueue) run(l *Loop) {
	if !q.empty() {
		q.runQueued(l)
	}
}

func (q *taskQueue) runQueued(l *Loop) {
	batch := q.queued
	q.queued = q.spare
	for i := range batch {
		l.call(&batch[i])
	}
	clear(batch)
	q.spare = batch[:0]
}

// Pend queues fn for the pending phase: an I/O result that is known at once
// but must not be delivered from inside the call that asked for it.
func (l *Loop) Pend(fn func()) { l.pending.queued = append(l.pending.queued, l.newTask(KindIO, fn)) }

// Closing queues fn for the close phase.
func (l *Loop) Closing(fn func()) {
	l.closing.queued = append(l.closing.queued, l.newTask(KindClose, fn))
}
