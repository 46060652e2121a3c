package jsrt

import (
	"github.com/dop251/goja"

	"github.com/loopscope/loopscope/loopcore"
)

// callback is a JavaScript function that has been scheduled, with all that it takes to call it.
type callback struct {
	fn      goja.Value
	argv    []goja.Value // `this`, then the arguments
	context goja.Value
}

var noArguments = []goja.Value{goja.Undefined()}

// invoke calls a callback and reports whether it returned. What it throws is uncaught.
func (r *runtime) invoke(c *callback) bool {
	r.context = c.context
	return r.guard(func() { r.functionCall(goja.FunctionCall{This: c.fn, Arguments: c.argv}) })
}

type nextTick struct {
	callback
	label loopcore.Label
}

// queues holds the work that runs between callbacks. Promise jobs wait in goja's own queue.
type queues struct {
	ticks []nextTick
	head  int // the first tick that has not run
	// spareJobs is swapped with goja's queue, so that neither is allocated again.
	spareJobs []func()
	// owed says that a timer or immediate has left the drain to the end of its batch.
	owed bool
	// inJob says that a promise job's span is open.
	inJob bool
	// clockFresh says that a span has just ended, so the next can start without reading the clock.
	clockFresh bool
	// kept are the targets of new WeakRefs, which must last until the queues are empty.
	kept []*goja.Object
}

func (r *runtime) nextTick(call goja.FunctionCall) goja.Value {
	fn := r.callbackArgument(call)
	if r.process.exiting {
		return nil
	}
	argv := noArguments
	if len(call.Arguments) > 1 {
		argv = append([]goja.Value(nil), call.Arguments...)
		argv[0] = goja.Undefined()
	}
	r.queues.ticks = append(r.queues.ticks, nextTick{callback{fn, argv, r.context}, r.trace.label(loopcore.KindNextTick, fn)})
	return nil
}

func (r *runtime) queueMicrotask(call goja.FunctionCall) goja.Value {
	task := nextTick{callback{r.callbackArgument(call), noArguments, r.context}, r.trace.label(loopcore.KindMicrotask, call.Argument(0))}
	*r.peek.Jobs = append(*r.peek.Jobs, func() {
		r.beginNested(task.label)
		r.invoke(&task.callback)
		r.endNested()
	})
	return nil
}

// runBatched runs a timer's or an immediate's callback. The caller ends it with endBatched.
func (r *runtime) runBatched(c *callback) (returned bool) {
	r.trace.enter()
	return r.invoke(c)
}

func (r *runtime) endBatched(returned bool) {
	// After a throw, Node goes on to the next callback of the batch before it drains.
	r.queues.owed = r.policy.drainPerBatch || !returned && !r.policy.worker
	if !r.queues.owed {
		r.drain()
	}
	r.trace.leave()
}

func (r *runtime) afterBatch() {
	if r.queues.owed {
		r.queues.owed = false
		r.trace.enter()
		r.drain()
		r.trace.leave()
	}
}

// drain runs all nextTicks, then all promise jobs, until both queues are empty; then it reports unhandled rejections.
func (r *runtime) drain() {
	for len(r.queues.ticks) > 0 || len(*r.peek.Jobs) > 0 || r.rejections.waiting() {
		if !r.runTicks() {
			break
		}
		r.runJobs()
		if len(r.queues.ticks) == 0 {
			r.reportRejections()
		}
		r.queues.clockFresh = false
	}
	r.context, r.queues.kept, r.queues.clockFresh = nil, nil, false
}

// beginNested opens the span of a nextTick or a promise job.
func (r *runtime) beginNested(label loopcore.Label) {
	if r.queues.clockFresh {
		r.loop.BeginNext(label)
	} else {
		r.loop.Begin(label)
	}
}

func (r *runtime) endNested() {
	r.loop.End()
	r.queues.clockFresh = true
}

// runTicks stops at a tick that throws, as Node does, and then reports false.
func (r *runtime) runTicks() bool {
	q := &r.queues
	for len(q.ticks) > 0 {
		tick := q.takeTick()
		r.beginNested(tick.label)
		returned := r.invoke(&tick.callback)
		r.endNested()
		if !returned {
			return false
		}
	}
	return true
}

func (q *queues) takeTick() nextTick {
	tick := q.ticks[q.head]
	q.ticks[q.head] = nextTick{}
	// Ticks that keep queueing ticks never let the queue empty, so it is moved down once half of it is spent.
	if q.head++; q.head*2 >= len(q.ticks) {
		left := copy(q.ticks, q.ticks[q.head:])
		clear(q.ticks[left:])
		q.ticks, q.head = q.ticks[:left], 0
	}
	return tick
}

func (r *runtime) runJobs() {
	q, queued := &r.queues, r.peek.Jobs
	for len(*queued) > 0 {
		jobs := *queued
		*queued = q.spareJobs
		for i, job := range jobs {
			jobs[i] = nil
			r.context = nil
			r.guard(job)
			if q.inJob {
				q.inJob = false
				r.endNested()
			} else {
				q.clockFresh = false // The job may have run a thenable's code, which has no span.
			}
		}
		q.spareJobs = jobs[:0]
	}
}

// promiseTracker carries the async context from a `then` or an `await` to its job, and opens that job's span.
type promiseTracker struct{ *runtime }

func (r promiseTracker) Grab() any {
	if r.trace != nil {
		return r.trace.newReaction(r.context)
	}
	return r.context
}

func (r promiseTracker) Resumed(grabbed any) {
	if r.trace == nil {
		r.context, _ = grabbed.(goja.Value)
		return
	}
	reaction := grabbed.(*reaction)
	r.context = reaction.context
	r.queues.inJob = true
	r.beginNested(reaction.settledLabel())
}

// Exited leaves the span to runJobs, since goja does not call it after a stack overflow.
func (promiseTracker) Exited() {}

func (r *runtime) bindContext() *goja.Object {
	o := r.vm.NewObject()
	r.method(o, "get", func(goja.FunctionCall) goja.Value { return r.context })
	r.method(o, "set", func(call goja.FunctionCall) goja.Value {
		if r.context = call.Argument(0); absent(r.context) {
			r.context = nil
		}
		return nil
	})
	return o
}
