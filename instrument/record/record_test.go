package record_test

import (
	"bufio"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/loopscope/loopscope/instrument/record"
	"github.com/loopscope/loopscope/internal/property"
)

func TestRecordsWithTextRoundTrip(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		sent := rapid.Make[record.Record]().Draw(t, "record")
		first := rapid.String().Draw(t, "first")
		second := strings.Repeat(rapid.String().Draw(t, "second"), rapid.SampledFrom([]int{1, 5000}).Draw(t, "times"))
		stream := sent.AppendText(nil, first, second)

		var got record.Record
		got.Decode((*[record.Size]byte)(stream))
		if sent.B = got.B; got != sent || got.B > record.MaxPayload || len(stream) != record.Size+record.Padded(int(got.B)) {
			t.Fatalf("sent %+v, got %+v in %d bytes", sent, got, len(stream))
		}
		payload := stream[record.Size:][:got.B]
		a, b, c := record.Text(payload)
		clean := strings.NewReplacer("\x00", "\uFFFD").Replace
		if !utf8.Valid(payload) || a != clean(first) || !strings.HasPrefix(clean(second), b) || c != "" {
			t.Fatalf("got %q, %q, %q", a, b, c)
		}
	})
}

func TestSpanRefSurvivesWrapping(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		tick, index := rapid.Uint64Max(1<<62).Draw(t, "tick"), rapid.Uint32Max(1<<24-1).Draw(t, "index")
		ref := record.NewSpanRef(tick, index)
		if got := ref.Tick(tick + rapid.Uint64Max(1<<40-1).Draw(t, "later")); got != tick || ref.Index() != index {
			t.Fatalf("got tick %d and index %d", got, ref.Index())
		}
	})
}

func TestABadHandshakeSaysWhy(t *testing.T) {
	for line, want := range map[string]string{
		"GET / HTTP/1.1\n":               "not a loopscope handshake",
		`{"loopscope":2}` + "\n":         "record format 2",
		strings.Repeat("x", 9999) + "\n": "buffer full",
	} {
		if _, err := record.ReadLine[record.Hello](bufio.NewReader(strings.NewReader(line))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzReadLine(f *testing.F) {
	f.Add(`{"loopscope":1,"workload":"api","engine":"node","pid":1}` + "\n")
	f.Fuzz(func(t *testing.T, line string) {
		if hello, err := record.ReadLine[record.Hello](bufio.NewReader(strings.NewReader(line))); err == nil && hello.Version != record.Version {
			t.Errorf("accepted version %d", hello.Version)
		}
	})
}
