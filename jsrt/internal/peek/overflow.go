package peek

import (
	"runtime"
	"strings"
)

// Overflowing reports whether goja is capturing the stack because a call would go deeper than limit.
// It is for the name getter of a native function on that stack, which the capture runs.
func (v *VM) Overflowing(limit int) bool {
	if v.callers.len <= limit {
		return false
	}
	// The deepest frame may also capture the stack for an error of its own.
	var pcs [24]uintptr
	frames := runtime.CallersFrames(pcs[:runtime.Callers(0, pcs[:])])
	for {
		frame, more := frames.Next()
		if strings.HasSuffix(frame.Function, ".captureStack") {
			caller, _ := frames.Next()
			return strings.HasSuffix(caller.Function, ".pushCtx")
		}
		if !more {
			return false
		}
	}
}
