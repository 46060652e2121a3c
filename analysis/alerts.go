package analysis

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

const (
	// A culprit's further stalls within this time are summed into one notice.
	repeatWindow = time.Minute
	// A repeat is sent at once after all if it lasts this long, and twice as long as any before it in the window.
	repeatEscalation = 5 * time.Second
	// maxStallGroups bounds the culprits that are told apart within the window. The rest count as one.
	maxStallGroups = 20

	// EventLoopLagHigh and TimerDriftHigh fire when the 99th percentile is over half
	// the lag threshold in this many ten-second periods in a row, and resolve after one in which it is not.
	sustainedPeriods = 3

	// WorkloadCrashLoop fires on this many crashes within crashWindow, and resolves after as long without one.
	crashLimit  = 3
	crashWindow = 2 * time.Minute
)

// alerter decides which notices a workload sends.
type alerter struct {
	workload          *Workload
	groups            map[string]*stallGroup
	lag, drift, crash condition
	crashes           []time.Time
}

// stallGroup is one culprit's stalls in the current window.
type stallGroup struct {
	until   time.Time
	longest time.Duration // of those already told
	repeats int
	total   time.Duration
	worst   *stall
}

// condition is an alert that fires for as long as something holds.
type condition struct {
	streak int
	firing *Alert
}

func (a *alerter) send(alert Alert) {
	if notify := a.workload.out.Alert; notify != nil {
		notify(alert)
	}
}

// groupKey leaves out the line, as one slow function may be caught on any of several.
func (a *alerter) groupKey(st *Stall) string {
	key := st.Cause.String()
	if site := st.Culprit; site != nil && site.Function != "" {
		key = site.Function + " " + site.File
	} else if site != nil {
		key = site.Location()
	} else if st.Callback != nil {
		key += " in " + st.Callback.String()
	}
	if a.groups[key] == nil && len(a.groups) >= maxStallGroups {
		return ""
	}
	return key
}

// current returns the stall's group if its window is still open.
func (a *alerter) current(st *Stall) *stallGroup {
	if g := a.groups[a.groupKey(st)]; g != nil && (st.Start.Before(g.until) || g.repeats > 0) {
		return g
	}
	return nil
}

func (a *alerter) remember(st *Stall) {
	g := a.current(st)
	if g == nil {
		g = &stallGroup{until: st.Start.Add(st.Length + repeatWindow)}
		a.groups[a.groupKey(st)] = g
	}
	g.longest = max(g.longest, st.Length)
}

func (a *alerter) stallGoesOn(st *stall) {
	st.announced = true
	if st.fired {
		return
	}
	if g := a.current(&st.Stall); g == nil || st.Length >= max(repeatEscalation, 2*g.longest) {
		st.fired, st.linked = true, true
		a.remember(&st.Stall)
		a.send(stallAlert(&st.Stall, Firing))
	}
}

func (a *alerter) stallSettled(st *stall) {
	a.stallGoesOn(st)
	if st.fired {
		a.remember(&st.Stall)
		a.send(stallAlert(&st.Stall, Resolved))
		return
	}
	g := a.current(&st.Stall)
	g.repeats++
	g.total += st.Length
	if g.worst == nil || st.Length > g.worst.Length {
		if g.worst != nil {
			g.worst.linked = false
		}
		g.worst, st.linked = st, true
	}
}

func (a *alerter) advance(now time.Time) {
	for _, key := range slices.Sorted(maps.Keys(a.groups)) {
		// A window that ends far ahead was opened before the clock was set back.
		if g := a.groups[key]; now.Before(g.until) && g.until.Sub(now) < 2*repeatWindow {
			continue
		} else if g.repeats == 0 {
			delete(a.groups, key)
		} else {
			a.sumUp(g)
			g.until = now.Add(repeatWindow)
		}
	}
	if a.crash.firing != nil && now.Sub(a.crashes[len(a.crashes)-1]) >= crashWindow {
		a.resolve(&a.crash, "no longer crashing")
	}
}

func (a *alerter) sumUp(g *stallGroup) {
	if g.repeats > 0 {
		a.send(repeatAlert(&g.worst.Stall, g.repeats, g.total))
		g.longest = max(g.longest, g.worst.Length)
	}
	g.repeats, g.total, g.worst = 0, 0, nil
}

// judge looks at the period that has just ended.
func (a *alerter) judge(now time.Time, p *period) {
	limit := a.workload.config.Threshold / 2
	const over = sustainedPeriods * pointsPerPeriod * time.Second

	// A stall in progress is not in the period's lag until it ends.
	if lag := max(p.lag.Quantile(0.99), a.workload.blocked()); lag <= limit {
		a.resolve(&a.lag, "lag is back to normal")
	} else if a.lag.streak++; a.lag.streak == sustainedPeriods {
		a.fire(&a.lag, Alert{Alert: AlertLagHigh, StartedAt: now.Add(-over), LagMS: milliseconds(lag)},
			fmt.Sprintf("lag has been high for %v (p99 %s)", over, spell(lag)))
	}
	if drift := p.drift.Quantile(0.99); drift <= limit {
		a.resolve(&a.drift, "timers are on time again")
	} else if a.drift.streak++; a.drift.streak == sustainedPeriods {
		a.fire(&a.drift, Alert{Alert: AlertDriftHigh, StartedAt: now.Add(-over), DriftMS: milliseconds(drift)},
			fmt.Sprintf("timers have been late for %v (p99 %s)", over, spell(drift)))
	}
}

func (a *alerter) crashed(now time.Time, reason string) {
	a.crashes = keepLast(append(a.crashes, now), crashLimit)
	if first := a.crashes[0]; a.crash.firing == nil && len(a.crashes) == crashLimit && now.Sub(first) < crashWindow {
		a.fire(&a.crash, Alert{Alert: AlertCrashLoop, StartedAt: first},
			fmt.Sprintf("crashed %d times in %s, last with: %s", crashLimit, spell(now.Sub(first)), reason))
	}
}

func (a *alerter) fire(c *condition, alert Alert, text string) {
	name := a.workload.name
	alert.Status, alert.Workload, alert.Text = Firing, name, name+": "+text
	alert.ID = conditionID(&alert)
	c.firing = &alert
	a.send(alert)
}

func (a *alerter) resolve(c *condition, text string) {
	if alert := c.firing; alert != nil {
		alert.Status, alert.Text = Resolved, alert.Workload+": "+text
		a.send(*alert)
	}
	*c = condition{}
}

func (a *alerter) close() {
	for _, key := range slices.Sorted(maps.Keys(a.groups)) {
		a.sumUp(a.groups[key])
	}
	for _, c := range []*condition{&a.lag, &a.drift, &a.crash} {
		a.resolve(c, "no longer watched")
	}
}
