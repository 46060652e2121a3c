package instrument

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/loopscope/loopscope/instrument/record"
)

const (
	// A watchdog that wakes later than this asks the kernel why.
	oversleep = 10 * time.Millisecond
	// The process's total wait for a CPU is read this often, to compare with after an oversleep.
	baselineEvery = 5 * time.Second
)

// schedule reads the kernel's account of the loop's thread. It is what tells
// slow code from a thread that slept, waited for a CPU or was stopped.
type schedule struct {
	thread          int
	schedstat, stat *os.File
	cpu             time.Duration

	processWait time.Duration
	baselineAt  time.Duration
	buffer      [512]byte
}

// pulse describes the thread. Its state is only looked at in a long busy stretch.
func (s *schedule) pulse(thread int, now, late time.Duration, longStretch bool) record.Record {
	if thread != s.thread {
		s.close()
		s.thread = thread
		// A file that cannot be opened is nil, and reads as empty.
		s.schedstat, _ = os.Open(fmt.Sprintf("/proc/self/task/%d/schedstat", thread))
		s.stat, _ = os.Open(fmt.Sprintf("/proc/self/task/%d/stat", thread))
	}
	pulse := record.Record{Type: record.TypePulse, Time: now, ID: uint32(min(max(late, 0).Microseconds(), math.MaxUint32))}

	if cpu, wait, ok := parseSchedstat(s.read(s.schedstat)); ok {
		s.cpu = cpu
		pulse.B = record.Pair(uint32(cpu.Microseconds()), uint32(wait.Microseconds()))
	} else {
		pulse.Flags |= record.PulseNoCounters
	}
	if longStretch {
		pulse.Flags |= s.state()
	}
	if late > oversleep || now-s.baselineAt > baselineEvery {
		before := s.processWait
		s.processWait, s.baselineAt = processWait(), now
		if late > oversleep && s.processWait-before > late/2 {
			pulse.Flags |= record.PulseStarved
		}
	}
	return pulse
}

func (s *schedule) state() record.Flags {
	stat := s.read(s.stat)
	// The state follows the thread's name, which is in parentheses and may hold anything.
	state := stat[bytes.LastIndexByte(stat, ')')+1:]
	switch {
	case bytes.HasPrefix(state, []byte(" R")):
		return record.PulseRunnable
	case bytes.HasPrefix(state, []byte(" S")), bytes.HasPrefix(state, []byte(" D")):
		return record.PulseAsleep
	}
	return 0
}

// read makes a raw call, for the reason given at [alarm].
func (s *schedule) read(f *os.File) []byte {
	n, _, errno := unix.RawSyscall6(unix.SYS_PREAD64, f.Fd(), uintptr(unsafe.Pointer(&s.buffer)), uintptr(len(s.buffer)), 0, 0, 0)
	if errno != 0 {
		return nil
	}
	return s.buffer[:n]
}

func (s *schedule) close() {
	_ = s.schedstat.Close()
	_ = s.stat.Close()
}

// processWait is how long all threads together have waited for a CPU. Go moves
// the watchdog between threads, so no one thread's figure would do.
func processWait() (total time.Duration) {
	paths, _ := filepath.Glob("/proc/self/task/[0-9]*")
	for _, path := range paths {
		text, _ := os.ReadFile(path + "/schedstat")
		_, wait, _ := parseSchedstat(text)
		total += wait
	}
	return total
}

func parseSchedstat(text []byte) (cpu, wait time.Duration, ok bool) {
	first, rest, _ := bytes.Cut(text, []byte(" "))
	second, _, _ := bytes.Cut(rest, []byte(" "))
	cpuNS, err1 := strconv.ParseInt(string(first), 10, 64)
	waitNS, err2 := strconv.ParseInt(string(second), 10, 64)
	// A kernel that keeps no account shows zeros.
	return time.Duration(cpuNS), time.Duration(waitNS), err1 == nil && err2 == nil && cpuNS > 0
}
