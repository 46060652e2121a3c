package jsrt

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/dop251/goja"

	"github.com/loopscope/loopscope/loopcore"
)

const (
	// maxDelay is the longest delay of a timer, in milliseconds.
	maxDelay = math.MaxInt32
	// In the browser model, timers nested deeper than maxNesting wait at least nestedDelay.
	maxNesting  = 5
	nestedDelay = 4 * time.Millisecond
)

// timers is what the timer functions share.
type timers struct {
	timeoutPrototype, immediatePrototype *goja.Object
	// byID holds the live timers whose number the program has been told.
	byID   map[int64]*timeout
	lastID int64
	// nesting is how many timers led to the one that is running.
	nesting int
	// referenced counts what process.getActiveResourcesInfo lists.
	referencedTimeouts, referencedImmediates int
	warnedNaN, warnedNegative                bool
}

// timeout is the state of a Timeout object.
type timeout struct {
	scheduled
	timer   loopcore.Timer
	delay   float64 // in milliseconds
	id      int64
	nesting int32
	// repeat is the object's _repeat, and rearms says that the loop's timer is an interval.
	repeat, rearms bool
}

func (r *runtime) setTimeout(call goja.FunctionCall) goja.Value  { return r.newTimeout(call, false) }
func (r *runtime) setInterval(call goja.FunctionCall) goja.Value { return r.newTimeout(call, true) }

func (r *runtime) newTimeout(call goja.FunctionCall, repeat bool) goja.Value {
	t := &timeout{repeat: repeat, rearms: repeat, nesting: int32(min(r.timers.nesting, maxNesting+1) + 1)}
	object := t.init(r, t, r.timers.timeoutPrototype, call, 2)
	t.delay = r.delayArgument(call.Argument(1))
	r.loop.StartTimer(&t.timer, t.wait(), repeat, t)
	t.timer.Label.Site = r.trace.function(t.fn)
	t.count(&r.timers.referencedTimeouts, true)
	if r.policy.worker {
		t.argv[0] = r.vm.GlobalObject()
		return r.vm.ToValue(t.number())
	}
	return object
}

func (r *runtime) delayArgument(v goja.Value) float64 {
	delay := v.ToFloat()
	if delay >= 1 && delay <= maxDelay {
		return delay
	}
	if r.policy.worker {
		return 0
	}
	warn := func(problem, name string) {
		r.warn(fmt.Sprintf("%s %s.\nTimeout duration was set to 1.", r.vm.ToValue(delay), problem), name)
	}
	switch s := &r.timers; {
	case delay > maxDelay:
		warn("does not fit into a 32-bit signed integer", "TimeoutOverflowWarning")
	case delay < 0 && !s.warnedNegative:
		s.warnedNegative = true
		warn("is a negative number", "TimeoutNegativeWarning")
	case math.IsNaN(delay) && !goja.IsUndefined(v) && !s.warnedNaN:
		s.warnedNaN = true
		warn("is not a number", "TimeoutNaNWarning")
	}
	return 1
}

// wait is the delay in whole milliseconds, as the model clamps it.
func (t *timeout) wait() time.Duration {
	wait := time.Duration(t.delay) * time.Millisecond
	if t.r.policy.worker && t.nesting > maxNesting+1 {
		return max(wait, nestedDelay)
	}
	return wait
}

// Run implements [loopcore.Runner].
func (t *timeout) Run() {
	r := t.r
	if absent(t.fn) {
		// The program has taken _onTimeout away.
		t.cancel()
		return
	}
	r.timers.nesting = int(t.nesting)
	if t.repeat && r.policy.worker && t.nesting <= maxNesting+1 {
		t.nesting++
		t.timer.Reset(t.wait())
	}
	returned := r.runBatched(&t.callback)
	// The program may have changed _repeat, which makes a timeout an interval or an interval a timeout.
	switch active := t.timer.Active(); {
	case t.repeat && !active:
		t.refresh()
	case !t.repeat && t.rearms:
		t.timer.Stop()
		t.destroy()
	case !active:
		t.destroy()
	}
	r.endBatched(returned)
	r.timers.nesting = 0
}

func (t *timeout) destroy() {
	t.destroyed = true
	t.count(&t.r.timers.referencedTimeouts, false)
	if t.id != 0 {
		delete(t.r.timers.byID, t.id)
	}
}

func (t *timeout) cancel() {
	t.timer.Stop()
	t.fn, t.delay = goja.Null(), -1
	t.destroy()
}

func (t *timeout) refresh() {
	if t.delay < 0 {
		return
	}
	if t.destroyed && t.id != 0 {
		t.r.timers.byID[t.id] = t
	}
	t.destroyed = false
	t.timer.Reset(t.wait())
	t.count(&t.r.timers.referencedTimeouts, t.timer.HasRef())
}

func (t *timeout) hasRef() bool { return t.timer.HasRef() }

func (t *timeout) setRef(referenced bool) {
	if referenced {
		t.timer.Ref()
	} else {
		t.timer.Unref()
	}
	t.count(&t.r.timers.referencedTimeouts, referenced && !t.destroyed)
}

// number returns the number by which the timer can be cleared.
func (t *timeout) number() int64 {
	if s := &t.r.timers; t.id == 0 {
		s.lastID++
		t.id = s.lastID
		if !t.destroyed {
			s.byID[t.id] = t
		}
	}
	return t.id
}

func (r *runtime) clearTimeout(call goja.FunctionCall) goja.Value {
	v := call.Argument(0)
	t, _ := stateOf(v).(*timeout)
	if goja.IsNumber(v) || goja.IsString(v) {
		id, _ := strconv.ParseInt(v.String(), 10, 64) // No timer has the number 0.
		t = r.timers.byID[id]
	}
	if t != nil {
		t.cancel()
	}
	return nil
}

// immediate is the state of an Immediate object.
type immediate struct {
	scheduled
	queued loopcore.Immediate
}

func (r *runtime) setImmediate(call goja.FunctionCall) goja.Value {
	im := &immediate{}
	object := im.init(r, im, r.timers.immediatePrototype, call, 1)
	r.loop.StartImmediate(&im.queued, im)
	im.queued.Label.Site = r.trace.function(im.fn)
	im.count(&r.timers.referencedImmediates, true)
	return object
}

// Run implements [loopcore.Runner].
func (im *immediate) Run() {
	im.destroy()
	im.r.endBatched(im.r.runBatched(&im.callback))
	im.fn = goja.Null()
}

func (im *immediate) destroy() {
	im.destroyed = true
	im.count(&im.r.timers.referencedImmediates, false)
}

func (im *immediate) cancel() {
	im.queued.Stop()
	im.fn = goja.Null()
	im.destroy()
}

func (im *immediate) hasRef() bool { return im.counted }

func (im *immediate) setRef(referenced bool) {
	if referenced {
		im.queued.Ref()
	} else {
		im.queued.Unref()
	}
	im.count(&im.r.timers.referencedImmediates, referenced && !im.destroyed)
}

func (r *runtime) clearImmediate(call goja.FunctionCall) goja.Value {
	if im, ok := stateOf(call.Argument(0)).(*immediate); ok {
		im.cancel()
	}
	return nil
}
