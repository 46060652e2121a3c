package supervise

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"sync"
	"time"
)

const (
	// maxLine is the longest line that is passed on whole.
	maxLine = 64 << 10
	// lastWords is how long an ended process's output is waited for; a descendant may hold its pipe open.
	lastWords = time.Second
)

// output passes on what one process writes to stdout and stderr.
type output struct {
	writers []*os.File
	copying sync.WaitGroup
}

// pipe returns a descriptor whose lines go to w, each after the prefix.
func (o *output) pipe(w io.Writer, prefix string) (uintptr, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	o.writers = append(o.writers, writer)
	o.copying.Go(func() {
		defer reader.Close()
		copyLines(w, reader, prefix)
	})
	return writer.Fd(), nil
}

// finish passes on what is left once the process has ended. It gives up if the agent's own output is stuck.
func (o *output) finish() {
	for _, writer := range o.writers {
		_ = writer.Close()
	}
	copied := make(chan struct{})
	go func() { o.copying.Wait(); close(copied) }()
	select {
	case <-copied:
	case <-time.After(lastWords):
	}
}

// copyLines writes only whole lines, so that those of different workloads never mix.
// It reads on if w fails: a workload must not die of the agent's broken pipe.
func copyLines(w io.Writer, r io.Reader, prefix string) {
	lines := bufio.NewReaderSize(r, maxLine)
	var batch []byte
	for {
		line, err := lines.ReadSlice('\n')
		if len(line) > 0 {
			batch = append(batch, prefix...)
			batch = append(batch, bytes.TrimSuffix(line, []byte("\n"))...)
			batch = append(batch, '\n')
		}
		waiting, _ := lines.Peek(lines.Buffered())
		if len(batch) >= maxLine || len(batch) > 0 && bytes.IndexByte(waiting, '\n') < 0 {
			_, _ = w.Write(batch)
			batch = batch[:0]
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return
		}
	}
}
