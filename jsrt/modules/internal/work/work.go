// Package work offers an operation to JavaScript both on the worker pool and
// as a blocking call, so that it is written once. Call it on the loop's goroutine.
package work

import (
	"github.com/dop251/goja"

	"github.com/loopscope/loopscope/jsrt/internal/host"
	"github.com/loopscope/loopscope/jsrt/modules/buffer"
)

// Operation reads its arguments, which JavaScript has checked, and returns the job to run.
type Operation func(Args) host.Job

// Offer returns an object with a function (op, callback, ...arguments) for each
// operation. Without a callback it blocks; with one it runs on the pool, and op
// goes on the span. internal/work.js is the other half.
func Offer(h host.Host, operations map[string]Operation) *goja.Object {
	object := h.VM().NewObject()
	for name, operation := range operations {
		_ = object.Set(name, func(call goja.FunctionCall) goja.Value {
			job := operation(Args{goja.FunctionCall{Arguments: call.Arguments[2:]}, h})
			if goja.IsUndefined(call.Argument(1)) {
				return h.Block(job)
			}
			h.Submit(call.Argument(0).String(), job, call.Argument(1))
			return goja.Undefined()
		})
	}
	return object
}

// Define adds to object a function that has no job to run.
func Define(h host.Host, object *goja.Object, name string, fn func(Args) goja.Value) {
	_ = object.Set(name, func(call goja.FunctionCall) goja.Value { return fn(Args{call, h}) })
}

// Args are an operation's arguments. They are valid only until it returns: a job may use Host alone.
type Args struct {
	goja.FunctionCall
	Host host.Host
}

// Int returns argument i as an integer.
func (a Args) Int(i int) int { return int(a.Argument(i).ToInteger()) }

// Bool returns whether argument i is truthy.
func (a Args) Bool(i int) bool { return a.Argument(i).ToBoolean() }

// Bytes returns the bytes of argument i, which is a string or binary data, without copying the latter.
func (a Args) Bytes(i int) []byte { return buffer.Data(a.Argument(i)) }

// String returns a copy of the bytes of argument i.
func (a Args) String(i int) string {
	if text, ok := a.Argument(i).(goja.String); ok {
		return text.String()
	}
	return string(a.Bytes(i))
}

// Value is the result of a job that produced a number, a string or a boolean.
func (a Args) Value(v any) host.Result {
	return func() goja.Value { return a.Host.VM().ToValue(v) }
}

// Decoder reads argument i as the encoding of a result. What names none, such as "buffer", leaves it as bytes.
func (a Args) Decoder(i int) func([]byte) goja.Value {
	if encoding, ok := buffer.ParseEncoding(a.Argument(i)); ok {
		return func(b []byte) goja.Value { return encoding.Decode(a.Host.VM(), b) }
	}
	return func(b []byte) goja.Value { return buffer.New(a.Host, b) }
}
