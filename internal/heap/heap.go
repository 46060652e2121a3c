// Package heap paces the garbage collector of a process that makes much garbage and keeps little.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

const (
	// minGarbage is how much garbage may gather before a collection.
	// By Go's own rule a small live heap would be collected many times a second.
	minGarbage = 24 << 20
	// goMinHeap is the heap below which Go does not collect at a GC percent of 100. It scales with the percent.
	goMinHeap = 4 << 20
)

// Pace applies minGarbage to the process, unless GOGC says otherwise. A memory limit still holds.
var Pace = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" {
		repace(0)
	}
})

// repace runs after each collection, by being the cleanup of an object that is already garbage.
func repace(current int) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	size := uint64(goMinHeap)
	if current != 0 { // The first reading sets up tables that a short script should not wait for.
		metrics.Read(live)
		size = max(size, live[0].Value.Uint64())
	}
	percent := max(int(100*minGarbage/size), 100)
	if percent != current {
		debug.SetGCPercent(percent)
	}
	runtime.AddCleanup(new(*byte), repace, percent)
}
