// Package property runs property-based tests from a fixed seed, so that a run can be repeated.
// To look for new failures, pass -rapid.seed=0 -rapid.checks=10000.
package property

import (
	"flag"
	"testing"

	"pgregory.net/rapid"
)

// This runs before the command line is parsed, so that still has the last word.
func init() {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
}

// Check is [rapid.Check].
func Check(t *testing.T, holds func(*rapid.T)) {
	t.Helper()
	rapid.Check(t, holds)
}
