package alert

import (
	"context"
	"log/slog"
	"strings"
	"unicode"

	"github.com/loopscope/loopscope/analysis"
)

func (n *Notifier) writeLog(ctx context.Context, item notice) error {
	level := slog.LevelWarn
	if item.Status == analysis.Resolved && item.Repeats == 0 {
		level = slog.LevelInfo
	}
	attrs := []slog.Attr{
		slog.String("alert", item.Alert.Alert), slog.String("status", item.Status),
		slog.String("workload", item.Workload), slog.String("id", item.ID),
	}
	for _, f := range item.details() {
		attrs = append(attrs, slog.Any(f.name, f.value))
	}
	n.log().LogAttrs(ctx, level, printable(item.Text), attrs...)
	return nil
}

// printable keeps a function's name from starting a line or steering the
// terminal: slog's handlers quote attributes, but not all quote the message.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
