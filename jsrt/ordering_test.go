package jsrt_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/loopscope/loopscope/internal/testenv"
)

// Some of the programs assume that a few statements take less than some milliseconds, which
// a busy machine can break on any runtime. A wrong order is wrong on every attempt.
const attempts = 8

func TestOrdering(t *testing.T) {
	text, err := os.ReadFile(testenv.Path("testdata", "ordering", "expected.json"))
	if err != nil {
		t.Fatal(err)
	}
	var expected map[string]map[string][]string
	if err := json.Unmarshal(text, &expected); err != nil {
		t.Fatal(err)
	}
	for program, models := range expected {
		for model, lines := range models {
			t.Run(program+"/"+model, func(t *testing.T) {
				want := outcome{stdout: strings.Join(lines, "\n") + "\n"}
				var got outcome
				for i := 0; i < attempts && got != want; i++ {
					got = outcomeOf(t, script(t, model, testenv.Path("testdata", "ordering", program)))
				}
				if got != want {
					t.Errorf("got %+v, want %+v", got, want)
				}
			})
		}
	}
}
