//go:build !amd64 || race

package instrument

import "sync/atomic"

// publish makes v visible to the watchdog after all that was written before it.
func publish(to *atomic.Int64, v int64) { to.Store(v) }
