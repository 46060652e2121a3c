package jsrt

import (
	"github.com/dop251/goja"
)

// lazyGlobals are the globals that a built-in file exports under the same name.
var lazyGlobals = []struct {
	file  string
	names []string
}{
	{"buffer/index.js", []string{"atob", "btoa", "Blob", "File"}},
	{"url/index.js", []string{"URL", "URLSearchParams"}},
	{"encoding/index.js", []string{"TextEncoder", "TextDecoder"}},
	{"fetch/index.js", []string{"fetch", "Headers", "Request", "Response"}},
	{"perf_hooks/index.js", []string{"performance"}},
	{"module/language.js", []string{"WeakRef", "FinalizationRegistry"}},
	{"web/index.js", []string{
		"AbortController", "AbortSignal", "Event", "EventTarget", "DOMException", "structuredClone",
		"CustomEvent", "MessageChannel", "MessageEvent", "MessagePort",
	}},
}

func (r *runtime) installGlobals() {
	global, scope := r.vm.GlobalObject(), r.vm.CreateObject(nil)
	r.builtins = builtins{modules: map[string]*goja.Object{}, bindings: map[string]*goja.Object{}, scope: scope}
	r.vm.SetAsyncContextTracker(promiseTracker{r})
	r.vm.SetPromiseRejectionTracker(r.trackRejection)
	if symbol := r.lookup("Symbol"); symbol.Get("dispose") == nil {
		for _, name := range []string{"dispose", "asyncDispose"} {
			must(symbol.DefineDataProperty(name, goja.NewSymbol("Symbol."+name), goja.FLAG_FALSE, goja.FLAG_FALSE, goja.FLAG_FALSE))
		}
	}
	r.installStacks()
	r.installLastMatch()
	r.limitJSONDepth()
	r.limitDelegationDepth()

	r.method(scope, "binding", func(call goja.FunctionCall) goja.Value { return r.binding(call.Argument(0).String()) })
	must(global.Set("queueMicrotask", r.method(scope, "queueMicrotask", r.queueMicrotask)))
	timers := r.binding("timers")
	for _, name := range timers.Keys() {
		must(scope.Set(name, timers.Get(name)))
		must(global.Set(name, timers.Get(name)))
	}
	must(scope.Set("process", r.newProcess()))

	r.lazy(global, "console", goja.FLAG_FALSE, func() goja.Value { return r.Require("console/index.js") })
	r.lazy(global, "crypto", goja.FLAG_FALSE, func() goja.Value { return r.export("crypto/index.js", "webcrypto") })
	for _, module := range lazyGlobals {
		for _, name := range module.names {
			r.lazy(global, name, goja.FLAG_FALSE, func() goja.Value { return r.export(module.file, name) })
		}
	}

	r.lazy(r.lookup("Array"), "fromAsync", goja.FLAG_FALSE, func() goja.Value { return r.export("module/language.js", "fromAsync") })

	nodeOnly := global
	if r.policy.worker {
		nodeOnly = scope
		must(global.Set("self", global))
		must(global.Delete("setImmediate"))
		must(global.Delete("clearImmediate"))
	}
	must(nodeOnly.Set("global", global))
	hide(nodeOnly, "process", r.process.object)
	r.lazy(nodeOnly, "Buffer", goja.FLAG_FALSE, func() goja.Value { return r.export("buffer/index.js", "Buffer") })
}

func (r *runtime) symbolFor(key string) *goja.Symbol {
	return r.call(r.lookup("Symbol.for"), goja.Undefined(), r.vm.ToValue(key)).(*goja.Symbol)
}
