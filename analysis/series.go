package analysis

import (
	"time"

	"github.com/loopscope/loopscope/loopcore"
)

const (
	maxPoints = 600
	// Sustained alerts judge periods of this many points.
	pointsPerPeriod  = 10
	periodsPerMinute = 6
)

// mark is a workload's totals at some moment, and the largest values seen since.
type mark struct {
	lag, drift       Distribution
	busy, idle       time.Duration
	lagMax, driftMax time.Duration
}

// period is what happened since a mark.
type period struct {
	lag, drift  Distribution
	utilization float64
}

// series cuts the totals into seconds and periods.
type series struct {
	points []Point
	// second is the start of the point being gathered; periods are the starts of the last few periods.
	second   mark
	periods  []mark
	count    int
	ticks    uint64
	pollWait time.Duration
	phases   [loopcore.NumPhases]time.Duration
}

func (w *Workload) mark() mark {
	return mark{lag: w.lag.distribution(), drift: w.drift, busy: w.lag.busy, idle: w.lag.idleTime()}
}

func (m *mark) since(earlier *mark) period {
	p := period{lag: m.lag.since(&earlier.lag, earlier.lagMax), drift: m.drift.since(&earlier.drift, earlier.driftMax)}
	if busy := m.busy - earlier.busy; busy > 0 {
		p.utilization = float64(busy) / float64(busy+m.idle-earlier.idle)
	}
	return p
}

// advance adds a point, and returns the period that ends with it, if one does.
func (s *series) advance(w *Workload, now time.Time) (ended period, ok bool) {
	current := w.mark()
	p := current.since(&s.second)
	point := Point{
		Time: now, LagP50: p.lag.Quantile(0.5), LagP99: p.lag.Quantile(0.99), LagMax: max(p.lag.Max(), w.blocked()),
		DriftP99: p.drift.Quantile(0.99), DriftMax: p.drift.Max(), Utilization: p.utilization,
		PollWait: w.pollWait.Sum() - s.pollWait, Ticks: w.ticks - s.ticks,
	}
	for phase := range point.Phases {
		point.Phases[phase] = w.phases[phase] - s.phases[phase]
	}
	s.points = keepLast(append(s.points, point), maxPoints)

	if s.periods == nil {
		s.periods = []mark{{}}
	}
	for i := range s.periods {
		start := &s.periods[i]
		start.lagMax, start.driftMax = max(start.lagMax, s.second.lagMax), max(start.driftMax, s.second.driftMax)
	}
	s.second, s.ticks, s.pollWait, s.phases = current, w.ticks, w.pollWait.Sum(), w.phases

	if s.count++; s.count%pointsPerPeriod != 0 {
		return period{}, false
	}
	ended = current.since(&s.periods[len(s.periods)-1])
	s.periods = keepLast(append(s.periods, current), periodsPerMinute+1)
	return ended, true
}

func (s *series) lastMinute(w *Workload) period {
	var start mark
	if s.periods != nil {
		start = s.periods[0]
	}
	start.lagMax = max(start.lagMax, s.second.lagMax)
	current := w.mark()
	return current.since(&start)
}

// keepLast drops the front of a list, and lets go of what that refers to.
func keepLast[T any](list []T, n int) []T {
	excess := max(len(list)-n, 0)
	clear(list[:excess])
	return list[excess:]
}
