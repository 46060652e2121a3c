package analysis

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/loopscope/loopscope/loopcore"
)

// maxHotSites is how many functions have a row of their own.
const maxHotSites = 500

type hotKey struct {
	Site
	script bool
}

type hotRow struct {
	key                        hotKey
	site                       *Site
	kind                       loopcore.Kind
	own                        Distribution
	driftSuffered, driftCaused time.Duration
}

func (r *hotRow) called(c *Callback) {
	r.kind = c.Kind
	r.own.add(c.Own)
}

// hotTable keeps an account for each function.
type hotTable struct {
	rows  map[hotKey]*hotRow
	other hotRow
	// generation changes when rows go, which makes each function look its row up again.
	generation uint64
}

func (h *hotTable) row(f *function) *hotRow {
	if f.hot == nil || f.hotGeneration != h.generation {
		f.hot, f.hotGeneration = h.find(f), h.generation
	}
	return f.hot
}

func (h *hotTable) find(f *function) *hotRow {
	if f.site == nil {
		return &h.other
	}
	key := hotKey{*f.site, f.script}
	row := h.rows[key]
	if row == nil {
		if len(h.rows) >= maxHotSites {
			return &h.other
		}
		if h.rows == nil {
			h.rows = map[hotKey]*hotRow{}
		}
		row = &hotRow{key: key, site: f.site}
		h.rows[key] = row
	}
	return row
}

func (h *hotTable) heaviestFirst() []*hotRow {
	return slices.SortedFunc(maps.Values(h.rows), func(a, b *hotRow) int {
		return cmp.Or(cmp.Compare(b.own.sum, a.own.sum), cmp.Compare(a.site.File, b.site.File), cmp.Compare(a.site.Line, b.site.Line))
	})
}

// trim moves the lightest rows of a full table to "other", so that a function that turns hot later gets a row.
func (h *hotTable) trim() {
	if len(h.rows) < maxHotSites {
		return
	}
	for _, row := range h.heaviestFirst()[maxHotSites*3/4:] {
		h.other.own.merge(&row.own)
		h.other.driftSuffered += row.driftSuffered
		h.other.driftCaused += row.driftCaused
		delete(h.rows, row.key)
	}
	h.generation++
}

// HotCallbacks returns the functions by the time that they took, and last the row for all others.
func (w *Workload) HotCallbacks() []HotCallback {
	w.mu.Lock()
	defer w.mu.Unlock()
	var table []HotCallback
	for _, row := range append(w.hot.heaviestFirst(), &w.hot.other) {
		if calls := row.own.Count(); calls > 0 || row.driftSuffered > 0 {
			table = append(table, HotCallback{
				Site: row.site, Kind: row.kind, Calls: calls, Total: row.own.Sum(), P99: row.own.Quantile(0.99), Longest: row.own.Max(),
				DriftSuffered: row.driftSuffered, DriftCaused: row.driftCaused,
			})
		}
	}
	return table
}

// SlowCallback is the longest call of one function.
type SlowCallback struct {
	Site   *Site
	Kind   loopcore.Kind
	Length time.Duration
}

// SlowestCallbacks returns the known functions by their longest call.
func (w *Workload) SlowestCallbacks() []SlowCallback {
	var slowest []SlowCallback
	for _, row := range w.HotCallbacks() {
		if row.Site != nil && row.Calls > 0 {
			slowest = append(slowest, SlowCallback{row.Site, row.Kind, row.Longest})
		}
	}
	slices.SortStableFunc(slowest, func(a, b SlowCallback) int { return cmp.Compare(b.Length, a.Length) })
	return slowest
}
