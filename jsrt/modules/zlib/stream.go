package zlib

import (
	"errors"
	"io"
	"runtime"
	"sync"

	"github.com/dop251/goja"

	"github.com/loopscope/loopscope/jsrt/internal/host"
	"github.com/loopscope/loopscope/jsrt/modules/buffer"
	"github.com/loopscope/loopscope/jsrt/modules/internal/work"
)

// stepOutput is how much a decompressing step may produce before it lets the
// reader catch up. It bounds the memory that a small input can claim.
const stepOutput = 64 << 10

// request is one step of a stream.
type request struct {
	input      []byte
	flush, end bool
}

// reply is what a step produced.
type reply struct {
	output []byte
	more   bool // step again, without input
	ended  bool
	err    error
}

// stream is a conversion in progress. It has no exported names, so JavaScript can only hand it back.
type stream struct {
	// step runs on the pool, one call at a time.
	step  func(request) reply
	close func()
}

// open(settings) returns a stream.
func open(a work.Args) goja.Value {
	s := settingsOf(a)
	opened := &stream{close: func() {}}
	if s.compress {
		opened.step = compressing(s)
	} else {
		d := newDecompression(s)
		opened.step, opened.close = d.step, d.close
		runtime.AddCleanup(opened, (*decompression).close, d) // A program may drop a stream without ending it.
	}
	return a.Host.VM().ToValue(opened)
}

// close(stream)
func closeStream(a work.Args) goja.Value {
	a.Argument(0).Export().(*stream).close()
	return goja.Undefined()
}

// step(stream, input, flush, end) gives [output, more, ended].
func step(a work.Args) host.Job {
	s, r := a.Argument(0).Export().(*stream), request{a.Bytes(1), a.Bool(2), a.Bool(3)}
	return func() (host.Result, error) {
		done := s.step(r)
		runtime.KeepAlive(s)
		return func() goja.Value {
			return a.Host.VM().NewArray(buffer.New(a.Host, done.output), done.more, done.ended)
		}, done.err
	}
}

func compressing(s settings) func(request) reply {
	output := &boundedOutput{limit: buffer.MaxLength}
	var c compressor
	var release func()
	return func(r request) reply {
		if c == nil {
			c, release = s.compressor(output)
		}
		_, err := c.Write(r.input)
		if r.end && !s.partial {
			err = errors.Join(err, c.Close())
			defer release()
		} else if r.end || r.flush {
			err = errors.Join(err, c.Flush())
		}
		produced := output.bytes
		output.bytes = nil
		return reply{output: produced, ended: r.end, err: err}
	}
}

// decompression lets input be pushed to Go's decompressors, which pull theirs.
// One runs on a goroutine of its own, but only while a step waits for it.
type decompression struct {
	start    func()
	requests chan request
	replies  chan reply
	closed   chan struct{}
	closing  sync.Once

	// These belong to the goroutine.
	request
	output []byte
}

func newDecompression(s settings) *decompression {
	d := &decompression{requests: make(chan request), replies: make(chan reply, 1), closed: make(chan struct{})}
	d.start = func() {
		err := s.decompress(d, d)
		select {
		case d.replies <- reply{output: d.output, ended: true, err: err}:
		case <-d.closed:
		}
	}
	return d
}

func (d *decompression) close() { d.closing.Do(func() { close(d.closed) }) }

func (d *decompression) step(r request) reply {
	if start := d.start; start != nil {
		d.start, d.request = nil, r
		go start()
	} else {
		select {
		case d.requests <- r:
		case <-d.closed:
		}
	}
	select {
	case done := <-d.replies:
		return done
	case <-d.closed:
		return reply{ended: true}
	}
}

// pause ends the current step and waits for the next. Unless there is more to come, that brings new input.
func (d *decompression) pause(more bool) error {
	select {
	case d.replies <- reply{output: d.output, more: more}:
	case <-d.closed:
	}
	d.output = nil
	select {
	case r := <-d.requests:
		if !more {
			d.request = r
		}
		return nil
	case <-d.closed:
		return io.ErrClosedPipe
	}
}

func (d *decompression) Read(b []byte) (int, error) {
	for len(d.input) == 0 {
		if d.end {
			return 0, io.EOF
		}
		if err := d.pause(false); err != nil {
			return 0, err
		}
	}
	n := copy(b, d.input)
	d.input = d.input[n:]
	return n, nil
}

func (d *decompression) Write(b []byte) (int, error) {
	if d.output = append(d.output, b...); len(d.output) >= stepOutput {
		return len(b), d.pause(true)
	}
	return len(b), nil
}
