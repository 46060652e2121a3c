package cli_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/loopscope/loopscope/e2e/internal/harness"
)

// The spans take about twice as long to deliver as an exit would otherwise wait.
func TestTraceAllWaitsForASlowBackend(t *testing.T) {
	backend := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		time.Sleep(200 * time.Millisecond)
	}))
	defer backend.Close()
	script := harness.WriteFile(t, t.TempDir(), "chain.js", "let left = 20000; (function step() { if (left--) setImmediate(step); })();")
	result := harness.Run(t, harness.Command{Args: []string{"run", "--trace", "all", script}, Env: []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + backend.URL}})
	if !strings.Contains(result.Stderr, "180,002 exported, 0 sampled out, 0 dropped") {
		t.Errorf("the summary says:\n%s", result.Stderr)
	}
}
