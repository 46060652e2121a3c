// Package web is the Go half of the web globals: it lets a MessagePort reach
// the loop. It runs on the loop's goroutine.
package web

import (
	"github.com/dop251/goja"

	"github.com/loopscope/loopscope/jsrt/internal/host"
)

// Bind makes the binding.
func Bind(h host.Host) *goja.Object {
	vm, loop := h.VM(), h.Loop()
	binding := vm.NewObject()
	// A fresh object has no setter that could fail.
	_ = binding.Set("post", func(call goja.FunctionCall) goja.Value {
		task, ctx, hold := call.Argument(0), h.Context(), loop.Hold()
		loop.Post(func() {
			hold.Release()
			h.Call(ctx, task)
		})
		return goja.Undefined()
	})
	_ = binding.Set("hold", func(goja.FunctionCall) goja.Value { return vm.ToValue(loop.Hold().Release) })
	return binding
}
