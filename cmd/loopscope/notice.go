package main

import (
	"bytes"
	"io"
	"log/slog"
)

// newNoticeHandler logs for run and exec, whose lines stand among the program's
// own: each begins with "loopscope:" and has no time.
func newNoticeHandler(w io.Writer) slog.Handler {
	return slog.NewTextHandler(noticeWriter{w}, &slog.HandlerOptions{ReplaceAttr: func(groups []string, a slog.Attr) slog.Attr {
		if len(groups) == 0 && (a.Key == slog.TimeKey || a.Key == slog.LevelKey) {
			return slog.Attr{}
		}
		return a
	}})
}

type noticeWriter struct{ io.Writer }

// Write gets one whole line, which begins with msg=.
func (w noticeWriter) Write(line []byte) (int, error) {
	_, err := w.Writer.Write(append([]byte("loopscope: "), bytes.TrimPrefix(line, []byte("msg="))...))
	return len(line), err
}
