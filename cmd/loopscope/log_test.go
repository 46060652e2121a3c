package main

import (
	"bufio"
	"encoding/json"
	"io"
	"log/slog"
	"strings"
	"testing"
)

func TestALogThatNobodyReadsDropsLinesAndCountsThem(t *testing.T) {
	reader, writer := io.Pipe()
	log := newDaemonLog(writer, true)
	defer log.close()
	const sent = 2 * maxLogBacklog
	for range sent {
		log.Info("line")
	}
	lines := bufio.NewScanner(reader)
	for accounted := 0; accounted != sent; {
		entry := struct{ Lines int }{Lines: 1}
		lines.Scan()
		if err := json.Unmarshal(lines.Bytes(), &entry); err != nil {
			t.Fatal(err)
		}
		if accounted += entry.Lines; accounted > sent {
			t.Fatalf("%d lines are accounted for, and %d were sent", accounted, sent)
		}
	}
}

func TestANoticeIsOneShortLine(t *testing.T) {
	var out strings.Builder
	slog.New(noticeHandler{w: &out}).Warn("api: blocked by \x1b[2J", "alert", "EventLoopStall", "status", "firing", "workload", "api", "cause", "a\nb")
	if want := `loopscope: EventLoopStall firing: api: blocked by \x1b[2J; cause: a\nb` + "\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}
