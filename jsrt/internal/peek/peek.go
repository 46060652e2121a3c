// Package peek reaches the few private parts of goja that a tracer needs and
// that have no public API. It is the only package that knows goja's layout.
//
// Every field is found by name and checked for its type, so a goja that has
// changed fails at once and by name; the tests check what the fields mean.
// Unless it says otherwise, everything here belongs to the VM's goroutine.
package peek

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/dop251/goja"
)

// find follows a path of field names from a struct, and returns the last field with its offset from the start.
func find(t reflect.Type, path ...string) (offset uintptr, _ reflect.Type) {
	for _, name := range path {
		field, ok := t.FieldByName(name)
		if !ok {
			panic(fmt.Sprintf("this version of goja has no field %s in %s", name, t))
		}
		for _, index := range field.Index {
			offset += t.Field(index).Offset
			t = t.Field(index).Type
		}
	}
	return offset, t
}

// field is the offset of a private field of type T.
type field[T any] uintptr

func fieldOf[T any](t reflect.Type, path ...string) field[T] {
	offset, found := find(t, path...)
	if want := reflect.TypeFor[T](); found != want {
		panic(fmt.Sprintf("in this version of goja, %v of %s is a %s and not a %s", path, t, found, want))
	}
	return field[T](offset)
}

// pointerTo is fieldOf for a pointer to a private type, which it also returns.
func pointerTo(t reflect.Type, name string) (field[unsafe.Pointer], reflect.Type) {
	offset, found := find(t, name)
	return field[unsafe.Pointer](offset), found.Elem()
}

func (f field[T]) in(base unsafe.Pointer) *T { return (*T)(unsafe.Add(base, uintptr(f))) }

// slice is the header of a slice whose elements are of a private type.
type slice struct {
	data   unsafe.Pointer
	len, _ int
}

// VM is a view of one runtime.
type VM struct {
	// Jobs is the queue of promise jobs. goja runs it only when the outermost
	// call returns, so code that stays inside that call decides when jobs run.
	Jobs *[]func()

	vm      unsafe.Pointer
	vmType  reflect.Type
	current frameFields
	callers *slice
	caller  frameFields
	stride  uintptr
	runner  field[unsafe.Pointer]
	awaited frameFields

	self  uintptr
	kinds []*objectKind
}

// New returns the view of a runtime.
func New(rt *goja.Runtime) *VM {
	base, runtimeType := unsafe.Pointer(rt), reflect.TypeFor[goja.Runtime]()
	vm, vmType := pointerTo(runtimeType, "vm")
	callStack, callStackType := find(vmType, "callStack")
	runner, runnerType := pointerTo(vmType, "curAsyncRunner")
	self, _ := find(reflect.TypeFor[goja.Object](), "self")
	return &VM{
		Jobs:    fieldOf[[]func()](runtimeType, "jobQueue").in(base),
		vm:      *vm.in(base),
		vmType:  vmType,
		current: frameFieldsOf(vmType),
		callers: field[slice](callStack).in(*vm.in(base)),
		caller:  frameFieldsOf(callStackType.Elem()),
		stride:  callStackType.Elem().Size(),
		runner:  runner,
		awaited: frameFieldsOf(runnerType, "gen", "ctx"),
		self:    self,
	}
}
