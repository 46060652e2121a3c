package intake

import (
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// alarm is a timer in the kernel. It is put off at every pulse and almost never
// rings; a Go timer that is used so wakes two more threads each time.
type alarm struct {
	fd   int
	file *os.File
}

// newAlarm returns an alarm that calls ring on a goroutine of its own.
func newAlarm(ring func()) (*alarm, error) {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("creating a timer: %w", err)
	}
	a := &alarm{fd, os.NewFile(uintptr(fd), "alarm")}
	go func() {
		var expiries [8]byte
		for {
			if _, err := a.file.Read(expiries[:]); err != nil {
				return
			}
			ring()
		}
	}()
	return a, nil
}

func (a *alarm) set(at time.Time) {
	// A time of zero would switch it off.
	wait := max(time.Until(at), 1)
	_ = unix.TimerfdSettime(a.fd, 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(wait))}, nil)
}

func (a *alarm) close() { _ = a.file.Close() }
