package zlib

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func compressed(t *testing.T, format string, data []byte) []byte {
	t.Helper()
	output := &boundedOutput{limit: 1 << 30}
	if err := (settings{format: format, compress: true, level: 1}).convert(output, data); err != nil {
		t.Fatal(err)
	}
	return output.bytes
}

func TestDecompressionTakesAnyPiecesInBoundedSteps(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	data := make([]byte, 20*stepOutput)
	for range 500 {
		data[random.IntN(len(data))] = byte(random.Uint32())
	}
	for _, format := range []string{"gzip", "zlib", "raw", "brotli"} {
		for _, size := range []int{1, 7, 1 << 20} {
			var requests []request
			for piece := range slices.Chunk(compressed(t, format, data), size) {
				requests = append(requests, request{input: piece})
			}
			requests = append(requests, request{end: true})

			d := newDecompression(settings{format: format})
			var got []byte
			var last reply
			for !last.ended {
				var next request
				if !last.more {
					next, requests = requests[0], requests[1:]
				}
				if last = d.step(next); last.err != nil || len(last.output) > 2*stepOutput {
					t.Fatalf("%s in pieces of %d: a step gave %d bytes and error %v", format, size, len(last.output), last.err)
				}
				got = append(got, last.output...)
			}
			if !bytes.Equal(got, data) {
				t.Errorf("%s in pieces of %d: the %d bytes that came back differ", format, size, len(got))
			}
		}
	}
}

// TestMain checks that no goroutine is left.
func TestCloseEndsAnUnfinishedDecompression(t *testing.T) {
	whole := compressed(t, "gzip", make([]byte, 10*stepOutput))
	for _, input := range [][]byte{nil, whole[:5], whole} {
		d := newDecompression(settings{format: "gzip"})
		if d.step(request{input: input}).ended {
			t.Fatalf("the stream ended at its first step, on %d bytes", len(input))
		}
		d.close()
	}
}
