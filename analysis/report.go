package analysis

import (
	"encoding/hex"
	"time"

	"github.com/loopscope/loopscope/instrument/record"
	"github.com/loopscope/loopscope/loopcore"
)

// Site is a place in a program. A nil *Site is a place that is not known.
type Site = record.Site

// TraceID names the trace of one tick.
type TraceID [16]byte

func (id TraceID) String() string { return hex.EncodeToString(id[:]) }

// Cause is why a loop stalled.
type Cause uint8

// The causes. The last two name no culprit.
const (
	CauseJavaScript Cause = iota
	CauseMicrotaskStarvation
	CauseManyCallbacks
	CauseBlockingCall
	CauseGC
	CauseCPUStarved
	CausePaused
	NumCauses
)

var causeNames = [NumCauses]string{"javascript", "microtask_starvation", "many_callbacks", "blocking_call", "gc", "cpu_starved", "paused"}

func (c Cause) String() string { return causeNames[c] }

// Outcome is what became of a span.
type Outcome uint8

// The outcomes. Every span ends in exactly one.
const (
	Exported Outcome = iota
	SampledOut
	Dropped
	NumOutcomes
)

var outcomeNames = [NumOutcomes]string{"exported", "sampled_out", "dropped"}

func (o Outcome) String() string { return outcomeNames[o] }

// Metrics is a workload's totals since it was created, over all its loops and restarts.
type Metrics struct {
	// Lag is weighted by wall time: its unit of count is one millisecond.
	Lag        Distribution
	PollWait   Distribution
	TimerDrift Distribution
	GCPause    Distribution
	Callbacks  [loopcore.NumKinds]Distribution
	// RecentLag is Lag over the last minute.
	RecentLag Distribution

	Ticks uint64
	// Phases is the time spent working in each phase; poll's leaves out its wait.
	Phases   [loopcore.NumPhases]time.Duration
	Stalls   [NumCauses]uint64
	Spans    [NumOutcomes]uint64
	Restarts uint64
	// Busy and Idle add up to the time for which the loops have run, start-up apart.
	Busy, Idle time.Duration
	// RecentUtilization is the busy share of the last minute, from 0 to 1.
	RecentUtilization float64

	// Startup is how long the program last took to load.
	Startup time.Duration
	// Blocked is the length so far of the longest stall in progress, or 0.
	Blocked time.Duration
	// Loops are the sources that are connected. The workload is up if there is one.
	Loops []record.Hello
}

// Point is a workload's last second or so.
type Point struct {
	// Time is the end of the period.
	Time                         time.Time
	LagP50, LagP99, LagMax       time.Duration
	DriftP99, DriftMax, PollWait time.Duration // PollWait is the total
	Utilization                  float64
	Phases                       [loopcore.NumPhases]time.Duration
	Ticks                        uint64
}

// Stall is a busy stretch over the lag threshold.
type Stall struct {
	ID       string
	Workload string
	Loop     record.Hello
	Start    time.Time
	Length   time.Duration
	// Ongoing is true until the stall has ended and its blame is final.
	Ongoing bool
	Cause   Cause
	// Culprit is the line where the time went, if that is known.
	Culprit *Site
	// Count is how many callbacks share the blame, or 0 if they were not counted.
	Count int
	// Callback is the function that the loop had called, if that is known.
	Callback *Site
	// Stack leads to the culprit, innermost frame first.
	Stack   []*Site
	TraceID TraceID
	// LateTimers are the timers that it delayed, worst first.
	LateTimers []LateTimer
}

// LateTimer is the timers of one function that a stall delayed.
type LateTimer struct {
	Site  *Site
	Count int
	Drift time.Duration // the worst
}

// HotCallback is the account of one function since the workload was created.
type HotCallback struct {
	// Site is nil in the row for all others: unknown functions, and those past the limit.
	Site *Site
	Kind loopcore.Kind // of its latest call
	// Times are the function's own, without the nextTick and promise work that follows it.
	Calls               uint64
	Total, P99, Longest time.Duration
	DriftSuffered       time.Duration
	DriftCaused         time.Duration
}

// Profile is where a workload's busy time went during a period.
type Profile struct {
	Workload string
	Start    time.Time
	Length   time.Duration
	Samples  []ProfileSample
}

// ProfileSample is the time spent in one stack.
type ProfileSample struct {
	// Stack has the innermost frame first. It is empty for time in the runtime's own code.
	Stack []*Site
	// Phase and Kind count only if Labelled.
	Labelled bool
	Phase    loopcore.Phase
	Kind     loopcore.Kind
	Time     time.Duration
}

// The names of the alerts.
const (
	AlertStall     = "EventLoopStall"
	AlertLagHigh   = "EventLoopLagHigh"
	AlertDriftHigh = "TimerDriftHigh"
	AlertCrashLoop = "WorkloadCrashLoop"
)

// The statuses of an alert.
const (
	Firing   = "firing"
	Resolved = "resolved"
)

// Alert is one notice. Its JSON form is what a webhook receives.
type Alert struct {
	Alert  string `json:"alert"`
	Status string `json:"status"`
	// ID is the same when the alert fires and when it resolves. For a stall it is the stall's.
	ID        string    `json:"id"`
	Workload  string    `json:"workload"`
	StartedAt time.Time `json:"started_at"`
	LagMS     float64   `json:"lag_ms,omitempty"`
	DriftMS   float64   `json:"drift_ms,omitempty"`
	// Cause and Culprit may change between firing and resolved.
	Cause   string   `json:"cause,omitempty"`
	Culprit *Culprit `json:"culprit,omitempty"`
	Stack   []string `json:"stack,omitempty"`
	TraceID string   `json:"trace_id,omitempty"`
	// Repeats is set on the notice that sums up a culprit's further stalls. That
	// notice is resolved, has no firing twin, and describes the longest of them.
	Repeats int     `json:"repeats,omitempty"`
	TotalMS float64 `json:"total_ms,omitempty"`
	Text    string  `json:"text"`
}

// Culprit is the line that an alert blames.
type Culprit struct {
	Site
	Count int `json:"count,omitempty"`
}
