package buffer

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/dop251/goja"

	"github.com/loopscope/loopscope/jsrt/internal/host"
)

// natives are the functions behind Buffer's methods. One that is given an
// unknown encoding or a bad offset returns undefined, and JavaScript then
// works out what to throw: the common case pays for no check twice.
type natives struct{ maker }

// Bind makes the Go half of the module.
func Bind(h host.Host) *goja.Object {
	vm := h.VM()
	n := &natives{maker{host: h, vm: vm}}
	object := vm.NewObject()
	for name, fn := range map[string]func(goja.FunctionCall) goja.Value{
		"create": n.create, "subarray": n.subarray, "concat": n.concat,
		"encodingName": n.encodingName, "encode": n.encode, "decode": n.decode, "write": n.write,
		"byteLength": n.byteLength, "copy": n.copy, "compare": n.compare, "fill": n.fill, "search": n.search,
		"swap": n.swap, "isUtf8": n.isUTF8, "isAscii": n.isASCII, "reader": n.reader, "writer": n.writer,
	} {
		_ = object.Set(name, fn)
	}
	_ = object.Set("maxLength", MaxLength)
	_ = object.Set("maxStringLength", MaxStringLength)
	return object
}

// create takes the arguments of Uint8Array's constructor.
func (n *natives) create(call goja.FunctionCall) goja.Value { return n.construct(call.Arguments...) }

// subarray(start, end) is a method.
func (n *natives) subarray(call goja.FunctionCall) goja.Value {
	this := call.This.ToObject(n.vm)
	length := int64(len(Bytes(this)))
	start, end := relative(call.Argument(0), 0, length), relative(call.Argument(1), length, length)
	offset := this.Get("byteOffset").ToInteger() + start
	return n.construct(this.Get("buffer"), n.vm.ToValue(offset), n.vm.ToValue(max(end-start, 0)))
}

// relative reads an index that counts from the end if it is negative.
func relative(v goja.Value, absent, length int64) int64 {
	i := integer(v, absent)
	if i < 0 {
		return max(length+i, 0)
	}
	return min(i, length)
}

func integer(v goja.Value, absent int64) int64 {
	if goja.IsUndefined(v) {
		return absent
	}
	return v.ToInteger()
}

// window reads the three arguments view, start and end, of which the last two are optional.
func window(call goja.FunctionCall, first int) []byte {
	b := Bytes(call.Argument(first))
	return Window(b, integer(call.Argument(first+1), 0), integer(call.Argument(first+2), int64(len(b))))
}

// concat(list, length)
func (n *natives) concat(call goja.FunctionCall) goja.Value {
	joined := make([]byte, call.Argument(1).ToInteger())
	rest := joined
	n.vm.ForOf(call.Argument(0), func(part goja.Value) bool {
		rest = rest[copy(rest, Bytes(part)):]
		return len(rest) > 0
	})
	return n.wrap(joined)
}

// encodingName(name)
func (n *natives) encodingName(call goja.FunctionCall) goja.Value {
	if e, ok := ParseEncoding(call.Argument(0)); ok {
		return n.vm.ToValue(string(e))
	}
	return goja.Undefined()
}

// encode(encoding, string)
func (n *natives) encode(call goja.FunctionCall) goja.Value {
	if e, ok := ParseEncoding(call.Argument(0)); ok {
		return n.wrap(e.Encode(call.Argument(1).(goja.String)))
	}
	return goja.Undefined()
}

// decode(encoding, view, start, end)
func (n *natives) decode(call goja.FunctionCall) goja.Value {
	if e, ok := ParseEncoding(call.Argument(0)); ok {
		return e.Decode(n.vm, window(call, 1))
	}
	return goja.Undefined()
}

// write(encoding, string, view, start, end)
func (n *natives) write(call goja.FunctionCall) goja.Value {
	if e, ok := ParseEncoding(call.Argument(0)); ok {
		room := window(call, 2)
		return n.vm.ToValue(copy(room, e.fit(e.Encode(call.Argument(1).(goja.String)), len(room))))
	}
	return goja.Undefined()
}

// byteLength(encoding, string) takes an unknown encoding for UTF-8, and base64 and hex for well formed.
func (n *natives) byteLength(call goja.FunctionCall) goja.Value {
	text := call.Argument(1).(goja.String)
	switch e, _ := ParseEncoding(call.Argument(0)); e {
	case UTF16:
		return n.vm.ToValue(text.Length() * 2)
	case Latin1, ASCII:
		return n.vm.ToValue(text.Length())
	case Hex:
		return n.vm.ToValue(text.Length() / 2)
	case Base64, Base64URL:
		digits := text.Length()
		for digits > max(text.Length()-2, 0) && text.CharAt(digits-1) == '=' {
			digits--
		}
		return n.vm.ToValue(digits * 3 / 4)
	}
	return n.vm.ToValue(len(text.String()))
}

// copy(source, start, end, target, start)
func (n *natives) copy(call goja.FunctionCall) goja.Value {
	return n.vm.ToValue(copy(window(call, 3), window(call, 0)))
}

// compare(a, b)
func (n *natives) compare(call goja.FunctionCall) goja.Value {
	return n.vm.ToValue(bytes.Compare(Bytes(call.Argument(0)), Bytes(call.Argument(1))))
}

// fill(pattern, view, start, end)
func (n *natives) fill(call goja.FunctionCall) goja.Value {
	room := window(call, 1)
	for done := copy(room, Bytes(call.Argument(0))); 0 < done && done < len(room); {
		done += copy(room[done:], room[:done])
	}
	return goja.Undefined()
}

// search(haystack, needle, from, forward, step) finds a match that starts at a multiple of step.
func (n *natives) search(call goja.FunctionCall) goja.Value {
	haystack, needle := Bytes(call.Argument(0)), Data(call.Argument(1))
	from, step := int(call.Argument(2).ToInteger()), int(call.Argument(4).ToInteger())
	forward := call.Argument(3).ToBoolean()
	for 0 <= from && from <= len(haystack) {
		var at int
		if !forward {
			at = bytes.LastIndex(haystack[:min(from+len(needle), len(haystack))], needle)
			from = at - 1
		} else if at = bytes.Index(haystack[from:], needle); at >= 0 {
			at += from
			from = at + 1
		}
		if at < 0 || at%step == 0 {
			return n.vm.ToValue(at)
		}
	}
	return n.vm.ToValue(-1)
}

// swap(view, width)
func (n *natives) swap(call goja.FunctionCall) goja.Value {
	for word := range slices.Chunk(Bytes(call.Argument(0)), int(call.Argument(1).ToInteger())) {
		slices.Reverse(word)
	}
	return call.Argument(0)
}

func (n *natives) isUTF8(call goja.FunctionCall) goja.Value {
	return n.vm.ToValue(utf8.Valid(Bytes(call.Argument(0))))
}

func (n *natives) isASCII(call goja.FunctionCall) goja.Value {
	return n.vm.ToValue(isASCII(Bytes(call.Argument(0))))
}
