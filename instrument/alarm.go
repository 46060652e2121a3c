package instrument

import (
	"os"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// alarm is what the watchdog sleeps on. A Go timer, like any ordinary system
// call, wakes the runtime's monitor thread as well, which then costs an idle
// process more than the watchdog does. A timerfd and raw calls wake one thread.
type alarm struct {
	file *os.File
	raw  syscall.RawConn
	rung atomic.Bool
}

func (a *alarm) open() error {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_CLOEXEC|unix.TFD_NONBLOCK)
	if err != nil {
		return err
	}
	a.file = os.NewFile(uintptr(fd), "alarm")
	a.raw, err = a.file.SyscallConn()
	return err
}

func (a *alarm) set(after time.Duration) {
	if a.raw == nil {
		return
	}
	// This fails only once the alarm is closed, when nobody sleeps on it.
	_ = a.raw.Control(func(fd uintptr) {
		spec := unix.ItimerSpec{Value: unix.NsecToTimespec(int64(max(after, 1)))}
		_, _, _ = unix.RawSyscall6(unix.SYS_TIMERFD_SETTIME, fd, 0, uintptr(unsafe.Pointer(&spec)), 0, 0, 0)
	})
}

// ring ends the current or next sleep. Any goroutine may call it.
func (a *alarm) ring() {
	if !a.rung.Swap(true) {
		a.set(0)
	}
}

func (a *alarm) sleep(d time.Duration) {
	a.set(d)
	if !a.rung.Load() {
		_ = a.raw.Read(func(fd uintptr) bool {
			var expirations uint64
			_, _, errno := unix.RawSyscall(unix.SYS_READ, fd, uintptr(unsafe.Pointer(&expirations)), 8)
			return errno != unix.EAGAIN
		})
	}
	a.rung.Store(false)
}
