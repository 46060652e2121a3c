package fs

import (
	"bytes"
	"encoding/binary"
	"path/filepath"

	"github.com/dop251/goja"
	"golang.org/x/sys/unix"

	"github.com/loopscope/loopscope/jsrt/modules/internal/syserr"
	"github.com/loopscope/loopscope/jsrt/modules/internal/work"
	"github.com/loopscope/loopscope/loopcore"
)

const (
	changeEvents = unix.IN_ATTRIB | unix.IN_MODIFY
	renameEvents = unix.IN_CREATE | unix.IN_DELETE | unix.IN_DELETE_SELF | unix.IN_MOVE | unix.IN_MOVE_SELF
)

// watch(path, encoding, listener) calls listener(type, name) from the poll phase, and returns {close, ref, unref}.
func watch(a work.Args) goja.Value {
	h, path, decode, listener := a.Host, a.String(0), a.Decoder(1), a.Argument(2)
	vm, context := h.VM(), h.Context()
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		panic(syserr.New(err, "watch", path).Value(vm))
	}

	var watcher *loopcore.Watcher
	report := func(loopcore.Events) {
		var space [4096]byte
		n, _ := unix.Read(fd, space[:])
		for rest := space[:max(n, 0)]; len(rest) > 0 && watcher.Active(); {
			var event unix.InotifyEvent
			size, _ := binary.Decode(rest, binary.NativeEndian, &event) // The kernel writes whole events.
			name := bytes.Clone(bytes.TrimRight(rest[size:][:event.Len], "\x00"))
			rest = rest[size+int(event.Len):]
			if len(name) == 0 {
				name = []byte(filepath.Base(path))
			}
			if event.Mask&renameEvents != 0 {
				h.Call(context, listener, vm.ToValue("rename"), decode(name))
			} else if event.Mask&changeEvents != 0 {
				h.Call(context, listener, vm.ToValue("change"), decode(name))
			}
		}
	}
	if _, err = unix.InotifyAddWatch(fd, path, changeEvents|renameEvents); err == nil {
		watcher, err = h.Loop().Watch(fd, loopcore.Readable, report)
	}
	if err != nil {
		_ = unix.Close(fd)
		panic(syserr.New(err, "watch", path).Value(vm))
	}

	stop := func() {
		if watcher.Active() {
			watcher.Stop()
			_ = unix.Close(fd)
		}
	}
	h.AtExit(stop)
	return vm.ToValue(map[string]any{"close": stop, "ref": watcher.Ref, "unref": watcher.Unref})
}
