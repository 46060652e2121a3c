// Package net is the Go half of the net module: non-blocking sockets and pipes
// on the loop's own poller. All of it runs on the loop's goroutine.
package net

import (
	"encoding/hex"
	"errors"
	"net/netip"
	"os"
	"reflect"
	"strings"
	"time"

	"github.com/dop251/goja"
	"golang.org/x/sys/unix"

	"github.com/loopscope/loopscope/jsrt/internal/host"
	"github.com/loopscope/loopscope/jsrt/modules/buffer"
)

// readSize is the most that one read takes, as in libuv.
const readSize = 64 << 10

const zoneCharacters = "-.:0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

type module struct {
	host    host.Host
	open    map[*Stream]struct{}
	reserve int // a descriptor kept for turnAway, or -1
	scratch [readSize]byte

	// Each is called with the stream's owner, and a status unless it carries data.
	onConnection, onConnect, onData, onEnd, onWritten, onShutdown, onTimeout, onClose goja.Value
}

// status is an outcome as JavaScript gets it: zero, or a negative errno.
func (m *module) status(err error) goja.Value {
	if err == nil {
		return m.host.VM().ToValue(0)
	}
	errno := unix.EIO
	errors.As(err, &errno)
	return m.host.VM().ToValue(-int(errno))
}

// Bind makes the binding.
func Bind(h host.Host) *goja.Object {
	m := &module{host: h, open: map[*Stream]struct{}{}, reserve: -1}
	h.AtExit(func() {
		for s := range m.open {
			s.release()
		}
		m.releaseReserve()
	})

	vm := h.VM()
	exports := vm.NewObject()
	for name, fn := range m.functions() {
		_ = exports.Set(name, fn) // A fresh object refuses nothing.
	}
	for name, method := range m.methods() {
		_ = exports.Set(name, func(call goja.FunctionCall) goja.Value {
			s, ok := call.Argument(0).Export().(*Stream)
			if !ok {
				panic(vm.NewTypeError("a socket's handle is internal to the built-in loop and cannot be replaced"))
			}
			return vm.ToValue(method(s, arguments(call.Arguments[1:])))
		})
	}
	return exports
}

func (m *module) functions() map[string]any {
	return map[string]any{
		"onSocket": func(on *goja.Object) {
			m.onConnect, m.onData, m.onEnd = on.Get("connect"), on.Get("data"), on.Get("end")
			m.onWritten, m.onShutdown = on.Get("written"), on.Get("shutdown")
			m.onTimeout, m.onClose = on.Get("timeout"), on.Get("close")
		},
		"onConnection": func(fn goja.Value) { m.onConnection = fn },
		"create":       func() *Stream { return &Stream{module: m, fd: -1} },
		"isHandle":     func(value *goja.Object) bool { return value.ExportType() == reflect.TypeFor[*Stream]() },
		"errorName":    func(status int) string { return unix.ErrnoName(unix.Errno(-status)) },
		"errorText": func(status int) string {
			if unix.Errno(-status) == unix.EADDRNOTAVAIL {
				return "address not available" // libuv's wording
			}
			return unix.Errno(-status).Error()
		},
		"ipHex": func(text string) string {
			ip, _ := netip.ParseAddr(text) // The caller has asked ipVersion.
			bytes := ip.As16()
			return hex.EncodeToString(bytes[:])
		},
		"ipVersion": func(text string) int {
			ip, err := netip.ParseAddr(text)
			switch {
			case err != nil, strings.Trim(ip.Zone(), zoneCharacters) != "":
				return 0
			case ip.Is4():
				return 4
			}
			return 6
		},
	}
}

// methods are the functions whose first argument is a handle.
func (m *module) methods() map[string]func(*Stream, arguments) any {
	return map[string]func(*Stream, arguments) any{
		// own also moves the stream's callbacks into the current async context, unless it was accepted:
		// as on Node, those begin with none.
		"own": func(s *Stream, a arguments) any {
			if s.owner = a[0]; !s.accepted {
				s.context = m.host.Context()
			}
			return nil
		},
		"adopt": func(s *Stream, a arguments) any { return m.status(s.adopt(a.int(0))) },
		"connect": func(s *Stream, a arguments) any {
			syscall, err := s.connect(a.endpoint(0), a.endpoint(2))
			return m.host.VM().NewArray(m.status(err), syscall)
		},
		"listen": func(s *Stream, a arguments) any {
			return m.status(s.listen(a.endpoint(0), listenOptions{a.int(2), a.bool(3), a.bool(4), os.FileMode(a.int(5))}))
		},
		"listenOn": func(s *Stream, a arguments) any { return m.status(s.listenOn(a.int(0), a.int(1))) },
		"setReading": func(s *Stream, a arguments) any {
			s.reading = a.bool(0)
			return m.status(s.update())
		},
		"setRef": func(s *Stream, a arguments) any {
			s.unreferenced = !a.bool(0)
			return m.status(s.update())
		},
		// write answers 1 if the write is in flight, and a status otherwise.
		"write": func(s *Stream, a arguments) any {
			var b []byte
			if text, ok := a[0].(goja.String); ok {
				b = []byte(text.String())
			} else {
				b = buffer.Bytes(a[0])
			}
			if done, err := s.write(b); done || err != nil {
				return m.status(err)
			}
			return 1
		},
		"setTimeout": func(s *Stream, a arguments) any {
			s.setTimeout(time.Duration(a[0].ToFloat() * float64(time.Millisecond)))
			return nil
		},
		"setNoDelay": func(s *Stream, a arguments) any {
			s.setOption(unix.IPPROTO_TCP, unix.TCP_NODELAY, flag(a.bool(0)))
			return nil
		},
		"setKeepAlive": func(s *Stream, a arguments) any { s.setKeepAlive(a.bool(0), a.int(1)); return nil },
		// typeOfService sets the value unless it is negative, and answers with it or with a status.
		"typeOfService": func(s *Stream, a arguments) any {
			value, err := s.typeOfService(a.int(0))
			if err != nil {
				return m.status(err)
			}
			return value
		},
		"resetOnClose": func(s *Stream, _ arguments) any {
			return m.status(unix.SetsockoptLinger(s.fd, unix.SOL_SOCKET, unix.SO_LINGER, &unix.Linger{Onoff: 1}))
		},
		"name": func(s *Stream, a arguments) any {
			ip, family, port := s.name(a.bool(0))
			if family == "" {
				return nil
			}
			return m.host.VM().NewArray(ip.String(), family, port)
		},
		"listenLike":   func(s *Stream, a arguments) any { return m.status(s.listenLike(StreamOf(a[0]), a.int(1))) },
		"shutdown":     func(s *Stream, _ arguments) any { s.shutdown(); return nil },
		"close":        func(s *Stream, _ arguments) any { s.close(); return nil },
		"release":      func(s *Stream, _ arguments) any { s.release(); return nil },
		"bytesRead":    func(s *Stream, _ arguments) any { return s.bytesRead },
		"bytesWritten": func(s *Stream, _ arguments) any { return s.bytesWritten },
	}
}

type arguments []goja.Value

func (a arguments) int(i int) int           { return int(a[i].ToInteger()) }
func (a arguments) bool(i int) bool         { return a[i].ToBoolean() }
func (a arguments) endpoint(i int) endpoint { return endpoint{a[i].String(), a.int(i + 1)} }
