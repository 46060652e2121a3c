package api

import (
	"slices"
	"time"

	"github.com/loopscope/loopscope/analysis"
	"github.com/loopscope/loopscope/instrument/record"
	"github.com/loopscope/loopscope/loopcore"
)

// Millis is a length of time in milliseconds, the unit of every field whose name ends in _ms.
type Millis float64

// millis leaves out the digits that are only the noise of reading a clock.
func millis(d time.Duration) Millis {
	return Millis(d.Round(100*time.Nanosecond)) / Millis(time.Millisecond)
}

// Overview is the answer to /api/workloads.
type Overview struct {
	Version   string     `json:"version"`
	Now       time.Time  `json:"now"`
	JaegerURL string     `json:"jaeger_url,omitempty"`
	Workloads []Workload `json:"workloads"`
}

// Workload is the present state of a workload. Lag and utilisation cover the last minute, or in a report all its life.
type Workload struct {
	Name        string  `json:"name"`
	Up          bool    `json:"up"`
	Loops       []Loop  `json:"loops"`
	Threshold   Millis  `json:"threshold_ms"`
	LagP50      Millis  `json:"lag_p50_ms"`
	LagP99      Millis  `json:"lag_p99_ms"`
	LagMax      Millis  `json:"lag_max_ms"`
	Utilization float64 `json:"utilization"`
	// LagHistory is the worst lag of each of the last points of the series, oldest first.
	LagHistory []Millis `json:"lag_history_ms"`
	// Blocked is the length so far of the stall in progress, or 0.
	Blocked  Millis `json:"blocked_ms"`
	Startup  Millis `json:"startup_ms"`
	Ticks    uint64 `json:"ticks"`
	Stalls   uint64 `json:"stalls"`
	Restarts uint64 `json:"restarts"`
	// LastStall is the stall in progress, or else the latest.
	LastStall *Stall `json:"last_stall,omitempty"`
}

// Loop is one event loop of a workload.
type Loop struct {
	Engine  record.Engine `json:"engine"`
	Runtime string        `json:"runtime,omitempty"`
	PID     int           `json:"pid"`
	Thread  int           `json:"thread,omitempty"`
}

// Stall is an [analysis.Stall].
type Stall struct {
	ID         string           `json:"id"`
	Workload   string           `json:"workload"`
	Loop       Loop             `json:"loop"`
	StartedAt  time.Time        `json:"started_at"`
	Length     Millis           `json:"length_ms"`
	Ongoing    bool             `json:"ongoing"`
	Cause      string           `json:"cause"`
	Culprit    *analysis.Site   `json:"culprit,omitempty"`
	Count      int              `json:"count,omitempty"`
	Callback   *analysis.Site   `json:"callback,omitempty"`
	Stack      []*analysis.Site `json:"stack,omitempty"`
	TraceID    string           `json:"trace_id,omitempty"`
	LateTimers []LateTimer      `json:"late_timers,omitempty"`
}

// LateTimer is the timers of one function that a stall delayed.
type LateTimer struct {
	Site  *analysis.Site `json:"site,omitempty"`
	Count int            `json:"count"`
	Drift Millis         `json:"drift_ms"`
}

// HotCallback is an [analysis.HotCallback]. The row with no site stands for all others.
type HotCallback struct {
	Site          *analysis.Site `json:"site,omitempty"`
	Kind          string         `json:"kind"`
	Calls         uint64         `json:"calls"`
	Total         Millis         `json:"total_ms"`
	P99           Millis         `json:"p99_ms"`
	Longest       Millis         `json:"longest_ms"`
	DriftSuffered Millis         `json:"drift_suffered_ms"`
	DriftCaused   Millis         `json:"drift_caused_ms"`
}

type point struct {
	Time        time.Time         `json:"time"`
	LagP50      Millis            `json:"lag_p50_ms"`
	LagP99      Millis            `json:"lag_p99_ms"`
	LagMax      Millis            `json:"lag_max_ms"`
	DriftP99    Millis            `json:"drift_p99_ms"`
	DriftMax    Millis            `json:"drift_max_ms"`
	PollWait    Millis            `json:"poll_wait_ms"`
	Utilization float64           `json:"utilization"`
	Phases      map[string]Millis `json:"phases_ms"`
	Ticks       uint64            `json:"ticks"`
}

// historyPoints is the length of [Workload.LagHistory].
const historyPoints = 60

// each converts a list. It never returns nil, so that an empty list is [] in JSON.
func each[From, To any](list []From, convert func(From) To) []To {
	out := make([]To, len(list))
	for i, item := range list {
		out[i] = convert(item)
	}
	return out
}

// load picks the lag and the utilisation that stand for a workload.
type load func(*analysis.Metrics) (*analysis.Distribution, float64)

func lastMinute(m *analysis.Metrics) (*analysis.Distribution, float64) {
	return &m.RecentLag, m.RecentUtilization
}

func wholeRun(m *analysis.Metrics) (*analysis.Distribution, float64) {
	return &m.Lag, float64(m.Busy) / float64(max(m.Busy+m.Idle, 1))
}

func newWorkload(w *analysis.Workload, period load) Workload {
	m, series := w.Metrics(), w.Series()
	lag, utilization := period(m)
	out := Workload{
		Name:        w.Name(),
		Up:          len(m.Loops) > 0,
		Loops:       each(m.Loops, newLoop),
		Threshold:   millis(w.Threshold()),
		LagP50:      millis(lag.Quantile(0.5)),
		LagP99:      millis(lag.Quantile(0.99)),
		LagMax:      millis(lag.Max()),
		Utilization: utilization,
		LagHistory:  each(series[max(len(series)-historyPoints, 0):], func(p analysis.Point) Millis { return millis(p.LagMax) }),
		Blocked:     millis(m.Blocked),
		Startup:     millis(m.Startup),
		Ticks:       m.Ticks,
		Restarts:    m.Restarts,
	}
	for _, n := range m.Stalls {
		out.Stalls += n
	}
	if stalls := w.Stalls(); len(stalls) > 0 {
		ongoing := slices.IndexFunc(stalls, func(s analysis.Stall) bool { return s.Ongoing })
		out.LastStall = new(newStall(stalls[max(ongoing, 0)]))
	}
	return out
}

func newLoop(h record.Hello) Loop {
	return Loop{Engine: h.Engine, Runtime: h.Runtime, PID: h.PID, Thread: h.Thread}
}

func newStall(s analysis.Stall) Stall {
	out := Stall{
		ID: s.ID, Workload: s.Workload, Loop: newLoop(s.Loop),
		StartedAt: s.Start, Length: millis(s.Length), Ongoing: s.Ongoing,
		Cause: s.Cause.String(), Culprit: s.Culprit, Count: s.Count, Callback: s.Callback, Stack: known(s.Stack),
		LateTimers: each(s.LateTimers, func(t analysis.LateTimer) LateTimer {
			return LateTimer{Site: t.Site, Count: t.Count, Drift: millis(t.Drift)}
		}),
	}
	if s.TraceID != (analysis.TraceID{}) {
		out.TraceID = s.TraceID.String()
	}
	return out
}

// known leaves out the frames that a source could not name.
func known(stack []*analysis.Site) (out []*analysis.Site) {
	for _, site := range stack {
		if site != nil {
			out = append(out, site)
		}
	}
	return out
}

func newHotCallback(c analysis.HotCallback) HotCallback {
	return HotCallback{
		Site: c.Site, Kind: c.Kind.String(), Calls: c.Calls,
		Total: millis(c.Total), P99: millis(c.P99), Longest: millis(c.Longest),
		DriftSuffered: millis(c.DriftSuffered), DriftCaused: millis(c.DriftCaused),
	}
}

func newPoint(p analysis.Point) point {
	phases := map[string]Millis{}
	for phase, length := range p.Phases {
		if length > 0 {
			phases[loopcore.Phase(phase).String()] = millis(length)
		}
	}
	return point{
		Time: p.Time, LagP50: millis(p.LagP50), LagP99: millis(p.LagP99), LagMax: millis(p.LagMax),
		DriftP99: millis(p.DriftP99), DriftMax: millis(p.DriftMax), PollWait: millis(p.PollWait),
		Utilization: p.Utilization, Phases: phases, Ticks: p.Ticks,
	}
}

// siteTable numbers sites from 1, so that a large document spells each out once.
type siteTable struct {
	numbers map[analysis.Site]int
	sites   []*analysis.Site
}

func newSiteTable() *siteTable {
	return &siteTable{numbers: map[analysis.Site]int{}, sites: []*analysis.Site{nil}}
}

func (t *siteTable) number(site *analysis.Site) int {
	if site == nil {
		return 0
	}
	n, ok := t.numbers[*site]
	if !ok {
		n = len(t.sites)
		t.numbers[*site], t.sites = n, append(t.sites, site)
	}
	return n
}

type flame struct {
	StartedAt time.Time        `json:"started_at"`
	Length    Millis           `json:"length_ms"`
	Sites     []*analysis.Site `json:"sites"`
	Samples   []sample         `json:"samples"`
}

type sample struct {
	Stack []int  `json:"stack"`
	Phase string `json:"phase,omitempty"`
	Kind  string `json:"kind,omitempty"`
	Time  Millis `json:"time_ms"`
}

func newFlame(p analysis.Profile) flame {
	table := newSiteTable()
	samples := each(p.Samples, func(s analysis.ProfileSample) sample {
		out := sample{Stack: each(known(s.Stack), table.number), Time: millis(s.Time)}
		if s.Labelled {
			out.Phase, out.Kind = s.Phase.String(), s.Kind.String()
		}
		return out
	})
	return flame{StartedAt: p.Start, Length: millis(p.Length), Sites: table.sites, Samples: samples}
}
