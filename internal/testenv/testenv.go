// Package testenv finds the outside programs that some tests need.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// Missing skips the test for want of something that CI has. In CI it fails the test.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("LOOPSCOPE_TOOLS_REQUIRED") != "" {
		t.Fatalf("%s is missing, and no test may skip in CI", what)
	}
	t.Skipf("needs %s; see .ci/install", what)
}

// Program returns the path of a program, such as "jaeger" or "node24", from
// the folder that LOOPSCOPE_TOOLS names or else from PATH.
func Program(t testing.TB, name string) string {
	t.Helper()
	candidates := []string{name}
	if tools := os.Getenv("LOOPSCOPE_TOOLS"); tools != "" {
		candidates = []string{filepath.Join(tools, "bin", name), name}
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	Missing(t, name)
	return ""
}

// Path returns the absolute path of a file of this repository.
func Path(elements ...string) string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(append([]string{filepath.Dir(file), "..", ".."}, elements...)...)
}

// NodeModules returns the node_modules of the package.json in a folder of this repository.
func NodeModules(t testing.TB, dir string) string {
	t.Helper()
	path := Path(dir, "node_modules")
	if _, err := os.Stat(path); err != nil {
		Missing(t, "the npm packages of "+dir)
	}
	return path
}
