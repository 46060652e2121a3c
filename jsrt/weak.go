package jsrt

import (
	goruntime "runtime"
	"weak"

	"github.com/dop251/goja"
)

// bindWeak makes the Go half of WeakRef and FinalizationRegistry. Go's collector is goja's too.
func (r *runtime) bindWeak() *goja.Object {
	o := r.vm.NewObject()
	r.method(o, "refer", func(call goja.FunctionCall) goja.Value {
		target := call.Argument(0).(*goja.Object)
		r.queues.kept = append(r.queues.kept, target)
		pointer := weak.Make(target)
		return r.vm.ToValue(func(goja.FunctionCall) goja.Value {
			if target := pointer.Value(); target != nil {
				return target
			}
			return nil
		})
	})
	r.method(o, "whenCollected", func(call goja.FunctionCall) goja.Value {
		cleanup := goruntime.AddCleanup(call.Argument(0).(*goja.Object), func(callback goja.Value) {
			r.loop.Post(func() { r.Call(nil, callback) })
		}, call.Argument(1))
		return r.vm.ToValue(func(goja.FunctionCall) goja.Value { cleanup.Stop(); return nil })
	})
	return o
}
