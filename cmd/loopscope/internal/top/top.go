// Package top shows a running agent in a terminal. It knows the agent only through its API.
package top

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"time"

	"golang.org/x/term"
)

// Config says which agent to show, and how.
type Config struct {
	// Address is HOST:PORT or a URL.
	Address string
	// Password is that of the user in Address, who then need not put it on a command line.
	Password string
	// Workload is the only one to show, if it is not empty.
	Workload string
	Interval time.Duration
	Color    bool
}

// Print writes the agent's state once, as plain text.
func Print(ctx context.Context, w io.Writer, c Config) error {
	s, err := fetch(ctx, c)
	if err != nil {
		return err
	}
	var text strings.Builder
	for _, l := range s.lines(math.MaxInt) {
		text.WriteString(l.text + "\n")
	}
	_, err = io.WriteString(w, text.String())
	return err
}

const (
	enterScreen = "\x1b[?1049h\x1b[?25l\x1b[?7l" // other screen, no cursor, no wrapping
	leaveScreen = "\x1b[?7h\x1b[?25h\x1b[?1049l"
)

// Watch redraws a terminal until q is pressed or ctx ends. It fails if the
// agent does not answer at first; after that it waits for it to come back.
func Watch(ctx context.Context, keys, screen *os.File, resized <-chan os.Signal, c Config) error {
	s, err := fetch(ctx, c)
	if err != nil {
		return err
	}
	ctx, quit := context.WithCancel(ctx)
	defer quit()
	// Without a keyboard, a signal ends it.
	if before, err := term.MakeRaw(int(keys.Fd())); err == nil {
		defer term.Restore(int(keys.Fd()), before) //nolint:errcheck // the terminal has gone
		go func() {
			waitForQuit(keys)
			quit()
		}()
	}
	fmt.Fprint(screen, enterScreen)
	defer fmt.Fprint(screen, leaveScreen)

	updates := time.NewTicker(c.Interval)
	defer updates.Stop()
	for {
		draw(screen, s, c.Color)
		select {
		case <-ctx.Done():
			return nil
		case <-resized:
		case <-updates.C:
			if next, err := fetch(ctx, c); err != nil {
				s.lost = err
			} else {
				s = next
			}
		}
	}
}

func waitForQuit(keys io.Reader) {
	const quitKeys = "qQ\x03\x04" // raw mode delivers Ctrl-C and Ctrl-D as bytes
	for r := bufio.NewReader(keys); ; {
		if key, err := r.ReadByte(); err != nil || strings.IndexByte(quitKeys, key) >= 0 {
			return
		}
	}
}

func draw(screen *os.File, s snapshot, color bool) {
	columns, rows, err := term.GetSize(int(screen.Fd()))
	if err != nil || columns == 0 || rows == 0 {
		columns, rows = 80, 24 // a terminal that was never given a size, as some containers have
	}
	lines := s.lines(rows)
	var frame strings.Builder
	for i, l := range lines[:min(len(lines), rows)] {
		if !color {
			l.style = plain
		}
		fmt.Fprintf(&frame, "\x1b[%dH\x1b[2K\x1b[%sm%s\x1b[m", i+1, l.style, cut(l.text, columns))
	}
	if len(lines) < rows {
		fmt.Fprintf(&frame, "\x1b[%dH\x1b[J", len(lines)+1)
	}
	fmt.Fprint(screen, frame.String())
}
