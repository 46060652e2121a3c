// Package demo holds the sample workloads of loopscope demo.
package demo

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/loopscope/loopscope/agent/config"
)

//go:embed workloads/*.js
var embedded embed.FS

// Unpack writes the scripts into dir, where a user can open the lines that alerts name.
func Unpack(dir string) ([]config.Workload, error) {
	scripts, _ := fs.Sub(embedded, "workloads")
	if err := os.CopyFS(dir, scripts); err != nil {
		return nil, fmt.Errorf("unpacking the demo's scripts: %w", err)
	}
	names, _ := fs.Glob(scripts, "*.js")
	var workloads []config.Workload
	for _, name := range names {
		w := config.NewWorkload()
		w.Script = filepath.Join(dir, name)
		w.Name = w.DefaultName()
		workloads = append(workloads, w)
	}
	return workloads, nil
}
