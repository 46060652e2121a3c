package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestCommittedDashboardsAreCurrent(t *testing.T) {
	files, err := render()
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range files {
		if got, err := os.ReadFile(path); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s differs from its generator (%v); run: go generate ./dashboards/generate", path, err)
		}
	}
	if committed, _ := filepath.Glob(filepath.Join(folder, "*")); len(committed) != len(files) {
		t.Errorf("%v are there, but only %d are generated", committed, len(files))
	}
}
