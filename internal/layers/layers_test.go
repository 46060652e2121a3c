// Package layers_test holds the packages to the order in docs/architecture.md.
package layers_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/loopscope/loopscope/"

// layers may each import those after them.
var layers = []string{"cmd", "agent", "dashboards", "exporters", "analysis", "jsrt", "instrument", "loopcore"}

// impure are what analysis must do without.
var impure = []string{"os", "io", "net", "log", "log/slog", "math/rand/v2"}

func layerOf(path string) int {
	top, _, _ := strings.Cut(strings.TrimPrefix(path, module), "/")
	return slices.Index(layers, top)
}

func TestImportsRunOneWay(t *testing.T) {
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	seen := map[int]bool{}
	for line := range strings.Lines(string(listing)) {
		paths := strings.Fields(line)
		from := layerOf(paths[0])
		if from < 0 {
			continue
		}
		seen[from] = true
		for _, to := range paths[1:] {
			upward := layerOf(to) >= 0 && layerOf(to) < from
			engine := layers[from] != "jsrt" && strings.HasPrefix(to, "github.com/dop251/goja")
			if upward || engine || (layers[from] == "analysis" && slices.Contains(impure, to)) {
				t.Errorf("%s imports %s", paths[0], to)
			}
		}
	}
	if len(seen) != len(layers) {
		t.Errorf("found %d of %d layers", len(seen), len(layers))
	}
}
