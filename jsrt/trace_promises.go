package jsrt

import (
	"reflect"

	"github.com/dop251/goja"

	"github.com/loopscope/loopscope/jsrt/internal/peek"
	"github.com/loopscope/loopscope/loopcore"
)

// thenCall is what a call of Promise.prototype.then was given.
type thenCall struct {
	promise, onFulfilled, onRejected goja.Value
}

// reaction is what a promise job needs to know of the `then` or `await` that it answers.
type reaction struct {
	context goja.Value
	label   loopcore.Label
	// If the job's function depends on how a promise settles: that promise, and the site for a rejection.
	promise    *goja.Promise
	onRejected uint32
}

func (x *reaction) settledLabel() loopcore.Label {
	if x.promise != nil && x.promise.State() == goja.PromiseStateRejected {
		x.label.Site = x.onRejected
	}
	return x.label
}

// watchPromises notes the handlers of a `then`, which goja does not pass on to its tracker.
func (r *runtime) watchPromises() {
	t := r.trace
	r.wrapNative(r.lookup("Promise.prototype.then"), func(then peek.Native) peek.Native {
		return func(call goja.FunctionCall) goja.Value {
			defer func(outer thenCall) { t.then = outer }(t.then)
			t.then = thenCall{call.This, call.Argument(0), call.Argument(1)}
			if t.finally != nil {
				t.then.onFulfilled, t.then.onRejected, t.finally = t.finally, t.finally, nil
			}
			return then(call)
		}
	})
	r.wrapNative(r.lookup("Promise.prototype.finally"), func(finally peek.Native) peek.Native {
		return func(call goja.FunctionCall) goja.Value {
			defer func() { t.finally = nil }()
			t.finally = call.Argument(0)
			return finally(call)
		}
	})
}

func (t *tracer) newReaction(context goja.Value) *reaction {
	x := &reaction{context: context, label: loopcore.Label{Kind: loopcore.KindMicrotask, ScheduledBy: t.Current()}}
	if t.then.promise == nil {
		if await := t.vm.Awaiting(); await.Code != nil {
			x.label.Site, x.label.ScheduledAt = t.declaration(await.Code), t.site(await)
		}
		return x
	}
	x.label.Site, x.label.ScheduledAt = t.function(t.then.onFulfilled), t.caller()
	if _, handles := t.then.onRejected.(*goja.Object); handles && t.then.promise.ExportType() == reflect.TypeFor[*goja.Promise]() {
		x.promise, x.onRejected = t.then.promise.Export().(*goja.Promise), t.function(t.then.onRejected)
	}
	return x
}
