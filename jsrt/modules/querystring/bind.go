// Package querystring is the Go half of the querystring module and of
// URLSearchParams. Call it on the loop's goroutine.
package querystring

import (
	"encoding/hex"
	"net/url"
	"strings"

	"github.com/dop251/goja"

	"github.com/loopscope/loopscope/jsrt/internal/host"
	"github.com/loopscope/loopscope/jsrt/modules/buffer"
	"github.com/loopscope/loopscope/jsrt/modules/internal/work"
)

// Bind makes the Go half of the module.
func Bind(h host.Host) *goja.Object {
	vm := h.VM()
	object := vm.NewObject()
	work.Define(h, object, "pairs", pairs)
	work.Define(h, object, "unescape", func(a work.Args) goja.Value { return buffer.UTF8.Decode(vm, unescape(a.String(0))) })
	// Forms differ from Go's query escaping in two characters.
	form := strings.NewReplacer("%2A", "*", "~", "%7E")
	work.Define(h, object, "escapeForm", func(a work.Args) goja.Value {
		return vm.ToValue(form.Replace(url.QueryEscape(a.String(0))))
	})
	return object
}

// pairs(text, separator, equals, limit, raw) lists each name and value in
// turn. It looks at no more than limit fields, if that is positive.
func pairs(a work.Args) goja.Value {
	vm, equals, limit, raw := a.Host.VM(), a.String(2), a.Int(3), a.Bool(4)
	decode := func(text string) goja.Value {
		if raw {
			return vm.ToValue(strings.ReplaceAll(text, "+", "%20"))
		}
		return buffer.UTF8.Decode(vm, unescape(strings.ReplaceAll(text, "+", " ")))
	}
	var list []any
	for field := range strings.SplitSeq(a.String(0), a.String(1)) {
		if field != "" {
			name, value, _ := strings.Cut(field, equals)
			list = append(list, decode(name), decode(value))
		}
		if limit--; limit == 0 {
			break
		}
	}
	return vm.NewArray(list...)
}

// unescape leaves a malformed escape as it stands, where net/url would refuse the whole text.
func unescape(text string) []byte {
	b := []byte(text)
	n := 0
	for i := 0; i < len(b); i++ {
		c := [1]byte{b[i]}
		if b[i] == '%' && i+2 < len(b) {
			if _, err := hex.Decode(c[:], b[i+1:i+3]); err == nil {
				i += 2
			}
		}
		b[n] = c[0]
		n++
	}
	return b[:n]
}
