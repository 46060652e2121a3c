// Package node tests the probe inside real Node.js processes.
package node

import (
	"cmp"
	"os"
	"strings"
	"testing"

	"github.com/loopscope/loopscope/e2e/internal/harness"
	"github.com/loopscope/loopscope/instrument/nodeprobe"
	"github.com/loopscope/loopscope/instrument/record"
	"github.com/loopscope/loopscope/internal/testenv"
)

// eachNode runs a test on the oldest and the newest Node, or on the versions in NODE_VERSIONS, such as "20 22 24 26".
func eachNode(t *testing.T, test func(t *testing.T, node string)) {
	t.Helper()
	for version := range strings.FieldsSeq(cmp.Or(os.Getenv("NODE_VERSIONS"), "20 26")) {
		t.Run("node"+version, func(t *testing.T) {
			t.Parallel()
			test(t, testenv.Program(t, "node"+version))
		})
	}
}

func program(name string) string { return testenv.Path("e2e", "node", "testdata", "programs", name) }

// sidecarEnv is the environment of a service that starts by itself, as the workload "api".
func sidecarEnv(t *testing.T, socket string) []string {
	t.Helper()
	probe := harness.WriteFile(t, t.TempDir(), "probe.cjs", string(nodeprobe.Script()))
	return []string{"NODE_OPTIONS=" + nodeprobe.Options("", probe), record.EnvSocket + "=" + socket, record.EnvWorkload + "=api"}
}

func startService(t *testing.T, node, name, socket string) *harness.Process {
	t.Helper()
	service := harness.Start(t, harness.Command{Path: node, Args: []string{program(name)}, Env: sidecarEnv(t, socket)})
	service.Await("ready")
	return service
}
