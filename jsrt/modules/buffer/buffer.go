// Package buffer is the Go half of the buffer module, and lets other modules
// pass bytes to and from JavaScript. Call it on the loop's goroutine.
package buffer

import (
	"reflect"

	"github.com/dop251/goja"

	"github.com/loopscope/loopscope/jsrt/internal/host"
)

// MaxLength is the size of the largest Buffer. Go cannot recover from a failed
// allocation, so anything larger is refused before it is tried.
const MaxLength = 1 << 32

var (
	bytesType       = reflect.TypeFor[[]byte]()
	arrayBufferType = reflect.TypeFor[goja.ArrayBuffer]()
)

// Bytes returns the memory of a Buffer, typed array, DataView or ArrayBuffer
// without copying it. It returns nil for any other value.
func Bytes(v goja.Value) []byte {
	object, ok := v.(*goja.Object)
	if !ok {
		return nil
	}
	switch object.ExportType() {
	case bytesType:
		return object.Export().([]byte)
	case arrayBufferType:
		return object.Export().(goja.ArrayBuffer).Bytes()
	}
	store, offset, length := object.Get("buffer"), object.Get("byteOffset"), object.Get("byteLength")
	if store == nil || offset == nil || length == nil || store.ExportType() != arrayBufferType {
		return nil
	}
	return Window(Bytes(store), offset.ToInteger(), offset.ToInteger()+length.ToInteger())
}

// Data returns the bytes of a string in UTF-8, and otherwise what [Bytes] returns.
func Data(v goja.Value) []byte {
	if text, ok := v.(goja.String); ok {
		return []byte(text.String())
	}
	return Bytes(v)
}

// Window returns the part of b[start:end] that exists.
func Window(b []byte, start, end int64) []byte {
	end = min(max(end, 0), int64(len(b)))
	return b[min(max(start, 0), end):end:end]
}

// New returns a Buffer that takes b as its memory.
func New(h host.Host, b []byte) goja.Value { return (&maker{host: h, vm: h.VM()}).wrap(b) }

// Result is the outcome of a job that produced b.
func Result(h host.Host, b []byte) host.Result {
	return func() goja.Value { return New(h, b) }
}

// maker makes Buffers without running any JavaScript.
type maker struct {
	host                  host.Host
	vm                    *goja.Runtime
	uint8Array, prototype *goja.Object
}

func (m *maker) wrap(b []byte) goja.Value {
	return m.construct(m.vm.ToValue(m.vm.NewArrayBuffer(b)))
}

func (m *maker) construct(args ...goja.Value) goja.Value {
	if m.prototype == nil {
		class := m.host.Require("buffer/index.js").ToObject(m.vm).Get("Buffer").ToObject(m.vm)
		m.uint8Array, m.prototype = class.Prototype(), class.Get("prototype").ToObject(m.vm)
	}
	object, err := m.vm.New(m.uint8Array, args...)
	if err != nil {
		panic(err)
	}
	_ = object.SetPrototype(m.prototype) // A fresh array is extensible.
	return object
}
