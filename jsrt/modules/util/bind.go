// Package util is the Go half of the util module. It tells built-in JavaScript
// what only the engine knows about a value, and runs on the loop's goroutine.
package util

import (
	"reflect"
	"unicode"

	"github.com/dop251/goja"
	"golang.org/x/text/width"

	"github.com/loopscope/loopscope/jsrt/internal/host"
)

// Bind makes the binding.
func Bind(h host.Host) *goja.Object {
	vm := h.VM()
	binding := vm.NewObject()
	for name, fn := range map[string]func(goja.Value) any{
		"kindOf":       func(v goja.Value) any { return kindOf(v) },
		"displayWidth": func(v goja.Value) any { return displayWidth(v.String()) },
		"promiseParts": func(v goja.Value) any { return vm.NewArray(promiseParts(v)...) },
		"proxyParts":   func(v goja.Value) any { return vm.NewArray(proxyParts(v)...) },
		"detach": func(v goja.Value) any {
			buffer, ok := v.Export().(goja.ArrayBuffer)
			return ok && buffer.Detach()
		},
	} {
		// A fresh object has no setter that could fail.
		_ = binding.Set(name, func(call goja.FunctionCall) goja.Value { return vm.ToValue(fn(call.Argument(0))) })
	}
	return binding
}

// kindOf names what an object really is, whatever its prototype and tag claim.
// It is empty for a primitive.
func kindOf(v goja.Value) string {
	object, ok := v.(*goja.Object)
	if !ok {
		return ""
	}
	exported := object.ExportType()
	switch exported {
	case reflect.TypeFor[goja.Proxy]():
		return "Proxy"
	case reflect.TypeFor[*goja.Promise]():
		return "Promise"
	case reflect.TypeFor[goja.ArrayBuffer]():
		return "ArrayBuffer"
	case reflect.TypeFor[[][2]any]():
		return "Map"
	}
	class := object.ClassName()
	if class == "Object" && exported == reflect.TypeFor[[]any]() {
		return "Set"
	}
	return class
}

// promiseParts returns a promise's state and its value or reason.
func promiseParts(v goja.Value) []any {
	promise, ok := v.Export().(*goja.Promise)
	switch {
	case !ok || promise.State() == goja.PromiseStatePending:
		return []any{"pending"}
	case promise.State() == goja.PromiseStateRejected:
		return []any{"rejected", promise.Result()}
	default:
		return []any{"fulfilled", promise.Result()}
	}
}

// proxyParts returns a proxy's target and handler, or nothing once it is revoked.
func proxyParts(v goja.Value) []any {
	proxy, ok := v.Export().(goja.Proxy)
	if !ok || proxy.Target() == nil {
		return nil
	}
	return []any{proxy.Target(), proxy.Handler()}
}

// displayWidth counts the terminal columns that text takes.
func displayWidth(text string) int {
	columns := 0
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.In(r, unicode.Cc, unicode.Cf, unicode.Mn, unicode.Me):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			columns += 2
		default:
			columns++
		}
	}
	return columns
}
