package child_process

import (
	"io"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/dop251/goja"
	"golang.org/x/sys/unix"

	"github.com/loopscope/loopscope/jsrt/internal/host"
	"github.com/loopscope/loopscope/jsrt/modules/buffer"
	"github.com/loopscope/loopscope/jsrt/modules/internal/work"
)

// capture is one run of a child whose output is collected.
type capture struct {
	process    *os.Process
	pipes      []*os.File
	killSignal syscall.Signal

	mu     sync.Mutex
	output [][]byte
	room   int   // how much more output is allowed
	err    error // why the child was killed
}

// run(command, input, timeout, maxBuffer, killSignal) waits for the child and
// for the end of its output. It returns {error, status, signal, output, pid}.
func run(a work.Args) host.Job {
	c, input, timeout := commandOf(a), a.Bytes(1), time.Duration(a.Int(2))*time.Millisecond
	r := &capture{room: min(a.Int(3), buffer.MaxLength), killSignal: syscall.Signal(a.Int(4))}
	return func() (host.Result, error) {
		var pid int
		var status, signal any
		process, pipes, err := c.start()
		if err == nil {
			r.process, pid = process, process.Pid
			status, signal = r.collect(pipes, input, timeout)
			err = r.failure()
		}
		return func() goja.Value {
			vm := a.Host.VM()
			result := vm.NewObject()
			if err != nil {
				_ = result.Set("error", c.failure("spawnSync", err).Value(vm))
			}
			_ = result.Set("status", status)
			_ = result.Set("signal", signal)
			_ = result.Set("output", r.outputValue(a.Host))
			_ = result.Set("pid", pid)
			return result
		}, nil
	}
}

func (r *capture) collect(fds []int, input []byte, timeout time.Duration) (status, signal any) {
	r.pipes, r.output = make([]*os.File, len(fds)), make([][]byte, len(fds))
	for i, fd := range fds {
		if fd >= 0 {
			r.pipes[i] = os.NewFile(uintptr(fd), "pipe")
		}
	}
	var transfers sync.WaitGroup
	for i, pipe := range r.pipes {
		if pipe == nil {
			continue
		}
		transfers.Go(func() {
			defer pipe.Close()
			if i == syscall.Stdin {
				_, _ = pipe.Write(input) // A child need not read its input.
			} else {
				_, _ = io.Copy(outputWriter{r, i}, pipe) // It ends with the pipe, or once the child is killed.
			}
		})
	}
	if timeout > 0 {
		defer time.AfterFunc(timeout, func() { r.kill(unix.ETIMEDOUT) }).Stop()
	}
	status, signal = wait(r.process)
	transfers.Wait()
	return status, signal
}

// kill also closes the pipes, which the child's own children may keep open for ever.
func (r *capture) kill(reason error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.err != nil {
		return
	}
	r.err = reason
	_ = r.process.Signal(r.killSignal) // It may have ended already.
	for _, pipe := range r.pipes {
		if pipe != nil {
			_ = pipe.SetDeadline(time.Now())
		}
	}
}

func (r *capture) failure() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.err
}

func (r *capture) outputValue(h host.Host) goja.Value {
	if r.output == nil {
		return goja.Null()
	}
	list := make([]any, len(r.output))
	for i, output := range r.output {
		if i != syscall.Stdin && r.pipes[i] != nil {
			list[i] = buffer.New(h, output)
		}
	}
	return h.VM().NewArray(list...)
}

// outputWriter collects one of the child's streams. All of them share one limit.
type outputWriter struct {
	*capture
	index int
}

func (w outputWriter) Write(b []byte) (int, error) {
	w.mu.Lock()
	w.output[w.index] = append(w.output[w.index], b...)
	w.room -= len(b)
	full := w.room < 0
	w.mu.Unlock()
	if full {
		w.kill(unix.ENOBUFS)
		return len(b), unix.ENOBUFS
	}
	return len(b), nil
}
