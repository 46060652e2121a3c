// Package encoding is the Go half of TextDecoder and of the string_decoder
// module, which decode text that arrives in pieces. Call it on the loop's goroutine.
package encoding

import (
	"encoding/binary"
	"unicode/utf8"

	"github.com/dop251/goja"
	"golang.org/x/text/encoding/charmap"

	"github.com/loopscope/loopscope/jsrt/internal/host"
	"github.com/loopscope/loopscope/jsrt/modules/buffer"
	"github.com/loopscope/loopscope/jsrt/modules/internal/work"
)

// Bind makes the Go half of the modules.
func Bind(h host.Host) *goja.Object {
	object := h.VM().NewObject()
	work.Define(h, object, "complete", func(a work.Args) goja.Value {
		return h.VM().ToValue(complete(buffer.Encoding(a.String(0)), a.Bytes(1)))
	})
	work.Define(h, object, "windows1252", func(a work.Args) goja.Value {
		units := make([]uint16, 0, len(a.Bytes(0)))
		for _, c := range a.Bytes(0) {
			r := charmap.Windows1252.DecodeByte(c)
			if r == utf8.RuneError { // The web gives the five unassigned bytes their own numbers.
				r = rune(c)
			}
			units = append(units, uint16(r))
		}
		return goja.StringFromUTF16(units)
	})
	return object
}

// complete returns how much of b can be decoded without seeing what follows.
func complete(e buffer.Encoding, b []byte) int {
	switch e {
	case buffer.UTF8:
		for i := len(b) - 1; i >= max(len(b)-utf8.UTFMax+1, 0); i-- {
			if utf8.RuneStart(b[i]) {
				if utf8.FullRune(b[i:]) {
					break
				}
				return i
			}
		}
	case buffer.UTF16:
		const surrogateMask, leadSurrogate = 0xfc00, 0xd800
		n := len(b) &^ 1
		if n > 0 && binary.LittleEndian.Uint16(b[n-2:])&surrogateMask == leadSurrogate {
			n -= 2
		}
		return n
	case buffer.Base64, buffer.Base64URL:
		return len(b) - len(b)%3
	}
	return len(b)
}
