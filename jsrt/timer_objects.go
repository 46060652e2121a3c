package jsrt

import (
	"maps"
	"reflect"
	"slices"

	"github.com/dop251/goja"

	"github.com/loopscope/loopscope/jsrt/internal/peek"
)

// timerState is the Go value behind a Timeout or an Immediate. As a dynamic
// object it costs no property table, which is most of what a plain object costs.
type timerState interface {
	goja.DynamicObject
	cancel()
	hasRef() bool
	setRef(referenced bool)
}

// scheduled is what timeouts and immediates have in common.
type scheduled struct {
	callback
	r         *runtime
	this      [1]goja.Value // argv, if there are no arguments
	extra     map[string]goja.Value
	destroyed bool
	counted   bool
}

// init takes the callback and its arguments from a call, and returns the object for state.
func (s *scheduled) init(r *runtime, state timerState, prototype *goja.Object, call goja.FunctionCall, firstArgument int) *goja.Object {
	object := r.vm.NewDynamicObject(state)
	must(object.SetPrototype(prototype))
	s.r, s.this[0] = r, object
	s.callback = callback{r.callbackArgument(call), s.this[:], r.context}
	if len(call.Arguments) > firstArgument {
		s.argv = append(s.argv, call.Arguments[firstArgument:]...)
	}
	return object
}

// count keeps a total of the timers that hold the loop open.
func (s *scheduled) count(total *int, holds bool) {
	if holds && !s.counted {
		*total++
	} else if !holds && s.counted {
		*total--
	}
	s.counted = holds
}

func (s *scheduled) Get(key string) goja.Value {
	if key == "_destroyed" {
		return s.r.vm.ToValue(s.destroyed)
	}
	return s.extra[key]
}

func (s *scheduled) Set(key string, value goja.Value) bool {
	if s.extra == nil {
		s.extra = map[string]goja.Value{}
	}
	s.extra[key] = value
	return true
}

func (s *scheduled) Delete(key string) bool { delete(s.extra, key); return true }
func (s *scheduled) Keys() []string         { return slices.Sorted(maps.Keys(s.extra)) }

// Get also answers for the undocumented fields that packages read.
func (t *timeout) Get(key string) goja.Value {
	switch key {
	case "_onTimeout":
		return t.fn
	case "_idleTimeout":
		return t.r.vm.ToValue(t.delay)
	case "_repeat":
		if t.repeat {
			return t.r.vm.ToValue(t.delay)
		}
		return goja.Null()
	}
	return t.scheduled.Get(key)
}

func (t *timeout) Set(key string, value goja.Value) bool {
	switch key {
	case "_onTimeout":
		t.fn = value
	case "_idleTimeout":
		if t.delay = value.ToFloat(); !(t.delay >= 0) {
			t.cancel()
		}
	case "_repeat":
		t.repeat = value.ToBoolean()
	default:
		return t.scheduled.Set(key, value)
	}
	return true
}

func (t *timeout) Has(key string) bool { return t.Get(key) != nil }

func (im *immediate) Get(key string) goja.Value {
	if key == "_onImmediate" {
		return im.fn
	}
	return im.scheduled.Get(key)
}

func (im *immediate) Has(key string) bool { return im.Get(key) != nil }

// stateOf returns the state of a Timeout or an Immediate, or nil for any other value.
func stateOf(v goja.Value) timerState {
	if o, ok := v.(*goja.Object); ok {
		// Exporting any other object would copy it.
		if t := o.ExportType(); t == reflect.TypeFor[*timeout]() || t == reflect.TypeFor[*immediate]() {
			return o.Export().(timerState)
		}
	}
	return nil
}

// timerMethod makes a method of T. One that has no result returns its receiver.
func timerMethod[T timerState](r *runtime, name string, body func(T) any) *goja.Object {
	return r.function(name, func(call goja.FunctionCall) goja.Value {
		state, ok := stateOf(call.This).(T)
		if !ok {
			r.throw("TypeError", "ERR_INVALID_THIS", name+" was called on something that is not a timer")
		}
		if result := body(state); result != nil {
			return r.vm.ToValue(result)
		}
		return call.This
	})
}

func (r *runtime) newTimerPrototype(class string) *goja.Object {
	prototype := r.vm.NewObject()
	constructor := r.function(class, func(goja.FunctionCall) goja.Value {
		panic(r.vm.NewTypeError("Illegal constructor"))
	})
	hide(constructor, "prototype", prototype)
	hide(prototype, "constructor", constructor)
	hide(prototype, "ref", timerMethod(r, "ref", func(t timerState) any { t.setRef(true); return nil }))
	hide(prototype, "unref", timerMethod(r, "unref", func(t timerState) any { t.setRef(false); return nil }))
	hide(prototype, "hasRef", timerMethod(r, "hasRef", func(t timerState) any { return t.hasRef() }))
	dispose := timerMethod(r, "[Symbol.dispose]", func(t timerState) any { t.cancel(); return goja.Undefined() })
	must(prototype.SetSymbol(r.lookup("Symbol").Get("dispose").(*goja.Symbol), dispose))
	return prototype
}

// allowSymbols lets the objects of a timer class have symbol properties, for which a dynamic object has no
// room. Setting one reaches this end of the prototype chain, which gives the timer a prototype of its own to hold it.
func (r *runtime) allowSymbols(prototype *goja.Object) {
	end := r.vm.NewProxy(r.vm.NewObject(), &goja.ProxyTrapConfig{
		SetSym: func(_ *goja.Object, key *goja.Symbol, value, receiver goja.Value) bool {
			holder := receiver.ToObject(r.vm)
			if stateOf(holder) == nil {
				return holder.DefineDataPropertySymbol(key, value, goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_TRUE) == nil
			}
			own := r.vm.CreateObject(holder.Prototype())
			get := r.vm.ToValue(func(goja.FunctionCall) goja.Value { return value })
			set := r.vm.ToValue(func(call goja.FunctionCall) goja.Value { value = call.Argument(0); return nil })
			return own.DefineAccessorPropertySymbol(key, get, set, goja.FLAG_TRUE, goja.FLAG_TRUE) == nil && holder.SetPrototype(own) == nil
		},
	})
	must(prototype.SetPrototype(r.vm.ToValue(end).(*goja.Object)))
}

// bindTimers makes the timer functions. They are also the exports of the timers module.
func (r *runtime) bindTimers() *goja.Object {
	prototype := r.newTimerPrototype("Timeout")
	hide(prototype, "refresh", timerMethod(r, "refresh", func(t *timeout) any { t.refresh(); return nil }))
	hide(prototype, "close", timerMethod(r, "close", func(t *timeout) any { t.cancel(); return nil }))
	must(prototype.SetSymbol(goja.SymToPrimitive, timerMethod(r, "[Symbol.toPrimitive]", func(t *timeout) any { return t.number() })))
	r.timers = timers{timeoutPrototype: prototype, immediatePrototype: r.newTimerPrototype("Immediate"), byID: map[int64]*timeout{}}
	r.allowSymbols(r.timers.timeoutPrototype)
	r.allowSymbols(r.timers.immediatePrototype)

	o := r.vm.NewObject()
	promisify := r.symbolFor("nodejs.util.promisify.custom")
	withPromise := func(name string, body peek.Native) {
		getter := r.vm.ToValue(func(goja.FunctionCall) goja.Value { return r.export("timers/promises.js", name) })
		must(r.method(o, name, body).DefineAccessorPropertySymbol(promisify, getter, nil, goja.FLAG_TRUE, goja.FLAG_FALSE))
	}
	withPromise("setTimeout", r.setTimeout)
	withPromise("setImmediate", r.setImmediate)
	r.method(o, "setInterval", r.setInterval)
	r.method(o, "clearTimeout", r.clearTimeout)
	r.method(o, "clearInterval", r.clearTimeout)
	r.method(o, "clearImmediate", r.clearImmediate)
	return o
}
