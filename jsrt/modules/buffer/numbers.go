package buffer

import (
	"math"
	"math/big"

	"github.com/dop251/goja"
)

// format is how a number lies in a Buffer.
type format struct {
	kind      string // Int, UInt, BigInt, BigUInt or Float
	size      int
	bigEndian bool
}

func parseFormat(call goja.FunctionCall) format {
	return format{call.Argument(0).String(), int(call.Argument(1).ToInteger()), call.Argument(2).ToBoolean()}
}

// field returns the bytes that the arguments view and offset select, or nil if they do not fit.
func (f format) field(call goja.FunctionCall) []byte {
	b, offset := Bytes(call.Argument(0)), call.Argument(1)
	if !goja.IsNumber(offset) {
		return nil
	}
	at := offset.ToFloat()
	if at != math.Trunc(at) || at < 0 || at > float64(len(b)-f.size) {
		return nil
	}
	return b[int(at):][:f.size]
}

// shift is the place of a field's ith byte in the number.
func (f format) shift(i int) int {
	if f.bigEndian {
		i = f.size - 1 - i
	}
	return 8 * i
}

// reader(kind, size, bigEndian) returns a function (view, offset) => number.
func (n *natives) reader(call goja.FunctionCall) goja.Value {
	f := parseFormat(call)
	return n.vm.ToValue(func(call goja.FunctionCall) goja.Value {
		field := f.field(call)
		if field == nil {
			return goja.Undefined()
		}
		var bits uint64
		for i, c := range field {
			bits |= uint64(c) << f.shift(i)
		}
		switch spare := 64 - 8*f.size; {
		case f.kind == "UInt":
			return n.vm.ToValue(int64(bits))
		case f.kind == "Int":
			return n.vm.ToValue(int64(bits) << spare >> spare)
		case f.kind == "BigUInt":
			return n.vm.ToValue(new(big.Int).SetUint64(bits))
		case f.kind == "BigInt":
			return n.vm.ToValue(big.NewInt(int64(bits)))
		case f.size == 4:
			return n.vm.ToValue(float64(math.Float32frombits(uint32(bits))))
		}
		return n.vm.ToValue(math.Float64frombits(bits))
	})
}

// writer(kind, size, bigEndian) returns a function (view, offset, number) => next offset.
func (n *natives) writer(call goja.FunctionCall) goja.Value {
	f := parseFormat(call)
	return n.vm.ToValue(func(call goja.FunctionCall) goja.Value {
		field := f.field(call)
		if field == nil {
			return goja.Undefined()
		}
		bits := f.bits(call.Argument(2))
		for i := range field {
			field[i] = byte(bits >> f.shift(i))
		}
		return n.vm.ToValue(call.Argument(1).ToInteger() + int64(f.size))
	})
}

func (f format) bits(v goja.Value) uint64 {
	switch {
	case goja.IsBigInt(v):
		number := v.Export().(*big.Int)
		if number.IsInt64() {
			return uint64(number.Int64())
		}
		return number.Uint64()
	case f.kind != "Float":
		return uint64(v.ToInteger())
	case f.size == 4:
		return uint64(math.Float32bits(float32(v.ToFloat())))
	}
	return math.Float64bits(v.ToFloat())
}
