package main

import (
	"bytes"
	"io"
	"log/slog"
	"sync/atomic"
	"time"
)

const (
	maxLogBacklog   = 4096 // lines
	logFlushTimeout = 250 * time.Millisecond
)

// daemonLog never blocks, so that a stderr that nobody reads holds up neither a restart nor the exit.
type daemonLog struct {
	*slog.Logger
	// lines ends with nil.
	lines   chan []byte
	dropped atomic.Int64
	flushed chan struct{}
}

func newDaemonLog(w io.Writer, asJSON bool) *daemonLog {
	l := &daemonLog{lines: make(chan []byte, maxLogBacklog), flushed: make(chan struct{})}
	l.Logger = slog.New(slog.NewTextHandler(l, nil))
	if asJSON {
		l.Logger = slog.New(slog.NewJSONHandler(l, nil))
	}
	go func() {
		defer close(l.flushed)
		for line := <-l.lines; line != nil; line = <-l.lines {
			_, _ = w.Write(line)
			if len(l.lines) == 0 && l.dropped.Load() > 0 {
				l.Warn("stderr was not read, so log lines were dropped", "lines", l.dropped.Swap(0))
			}
		}
	}()
	return l
}

func (l *daemonLog) Write(line []byte) (int, error) {
	select {
	case l.lines <- bytes.Clone(line):
	default:
		l.dropped.Add(1)
	}
	return len(line), nil
}

func (l *daemonLog) close() {
	go func() { l.lines <- nil }()
	select {
	case <-l.flushed:
	case <-time.After(logFlushTimeout):
	}
}
