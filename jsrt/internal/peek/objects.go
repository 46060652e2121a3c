package peek

import (
	"reflect"
	"unsafe"

	"github.com/dop251/goja"
)

// Native is the body of a native function.
type Native = func(goja.FunctionCall) goja.Value

// Constructor is what `new` runs of a native function.
type Constructor = func(args []goja.Value, newTarget *goja.Object) *goja.Object

// Stepper is goja's shortcut past an iterator's next method. It returns nil if it has none for an iterator.
type Stepper = func(iterator *goja.Object) func(sent goja.Value) (goja.Value, bool)

// objectKind is the layout of one of goja's implementations of an object. A field that it lacks is zero.
type objectKind struct {
	table      unsafe.Pointer
	code       field[*goja.Program]
	target     field[*goja.Object]
	native     field[Native]
	construct  field[Constructor]
	stepper    field[Stepper]
	stack      field[[]goja.StackFrame]
	stackAdded field[bool]
}

func optional[T any](t reflect.Type, name string) field[T] {
	if found, ok := t.FieldByName(name); !ok || found.Type != reflect.TypeFor[T]() {
		return 0
	}
	return fieldOf[T](t, name)
}

// open returns an object's implementation and its layout.
func (v *VM) open(o *goja.Object) (unsafe.Pointer, *objectKind) {
	self := (*struct{ table, data unsafe.Pointer })(unsafe.Add(unsafe.Pointer(o), v.self))
	for _, kind := range v.kinds {
		if kind.table == self.table {
			return self.data, kind
		}
	}
	t := reflect.ValueOf(o).Elem().FieldByName("self").Elem().Type().Elem()
	kind := &objectKind{
		table:      self.table,
		code:       optional[*goja.Program](t, "prg"),
		target:     optional[*goja.Object](t, "wrapped"),
		native:     optional[Native](t, "f"),
		construct:  optional[Constructor](t, "construct"),
		stepper:    optional[Stepper](t, "getNextResult"),
		stack:      optional[[]goja.StackFrame](t, "stack"),
		stackAdded: optional[bool](t, "stackPropAdded"),
	}
	v.kinds = append(v.kinds, kind)
	return self.data, kind
}

// Code returns the code of a JavaScript function, through any bind, or nil for any other value.
func (v *VM) Code(fn goja.Value) *goja.Program {
	for o, _ := fn.(*goja.Object); o != nil; {
		self, kind := v.open(o)
		if kind.code != 0 {
			return *kind.code.in(self)
		}
		if kind.target == 0 {
			break
		}
		o = *kind.target.in(self)
	}
	return nil
}

// Native returns the place of a native function's body, or nil for another kind of
// function. Replacing the body changes nothing that JavaScript can see, and keeps goja's fast paths.
func (v *VM) Native(fn *goja.Object) *Native {
	if self, kind := v.open(fn); kind.native != 0 {
		return kind.native.in(self)
	}
	return nil
}

// Constructor is [VM.Native] for what `new` runs.
func (v *VM) Constructor(fn *goja.Object) *Constructor {
	if self, kind := v.open(fn); kind.construct != 0 {
		return kind.construct.in(self)
	}
	return nil
}

// Stepper is [VM.Native] for the shortcut of a next method.
func (v *VM) Stepper(fn *goja.Object) *Stepper {
	if self, kind := v.open(fn); kind.stepper != 0 {
		return kind.stepper.in(self)
	}
	return nil
}

// TakeStack returns the stack at which an error was made, and keeps goja from formatting it.
func (v *VM) TakeStack(err *goja.Object) []goja.StackFrame {
	self, kind := v.open(err)
	if kind.stack == 0 {
		return nil
	}
	*kind.stackAdded.in(self) = true
	return *kind.stack.in(self)
}
