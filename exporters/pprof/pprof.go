// Package pprof writes a loop's profile in the format that go tool pprof,
// Pyroscope and Parca read. Any goroutine may call it.
package pprof

import (
	"fmt"
	"io"
	"path"
	"time"

	"github.com/google/pprof/profile"

	"github.com/loopscope/loopscope/analysis"
)

// samplePeriod is how often both engines' samplers look at the stack.
const samplePeriod = 10 * time.Millisecond

// runtimeSite stands for time that has no frame of the program's own.
var runtimeSite = analysis.Site{Function: "(runtime)"}

// Write encodes profiles as one gzipped pprof file. Each sample has the label
// "workload", and "phase" and "kind" where they are known.
func Write(w io.Writer, profiles ...analysis.Profile) error {
	b := newBuilder()
	var start, end time.Time
	for _, p := range profiles {
		if start.IsZero() || p.Start.Before(start) {
			start = p.Start
		}
		if last := p.Start.Add(p.Length); last.After(end) {
			end = last
		}
		for _, sample := range p.Samples {
			b.add(p.Workload, sample)
		}
	}
	if !start.IsZero() {
		b.out.TimeNanos, b.out.DurationNanos = start.UnixNano(), int64(end.Sub(start))
	}
	if err := b.out.Write(w); err != nil {
		return fmt.Errorf("writing the profile: %w", err)
	}
	return nil
}

type builder struct {
	out       *profile.Profile
	locations map[analysis.Site]*profile.Location
	functions map[analysis.Site]*profile.Function // by a site without its line
}

func newBuilder() *builder {
	// Not "cpu": a blocking call holds the loop without using one.
	wall := &profile.ValueType{Type: "wall", Unit: "nanoseconds"}
	return &builder{
		out: &profile.Profile{
			SampleType: []*profile.ValueType{wall},
			PeriodType: wall,
			Period:     int64(samplePeriod),
			// A mapping that has its symbols keeps pprof from looking for a binary.
			Mapping: []*profile.Mapping{{ID: 1, File: "loopscope", HasFunctions: true, HasFilenames: true, HasLineNumbers: true}},
		},
		locations: map[analysis.Site]*profile.Location{},
		functions: map[analysis.Site]*profile.Function{},
	}
}

func (b *builder) add(workload string, s analysis.ProfileSample) {
	sample := &profile.Sample{Value: []int64{int64(s.Time)}, Label: map[string][]string{"workload": {workload}}}
	if s.Labelled {
		sample.Label["phase"] = []string{s.Phase.String()}
		sample.Label["kind"] = []string{s.Kind.String()}
	}
	for _, site := range s.Stack {
		if site != nil {
			sample.Location = append(sample.Location, b.location(*site))
		}
	}
	if len(sample.Location) == 0 {
		sample.Location = []*profile.Location{b.location(runtimeSite)}
	}
	b.out.Sample = append(b.out.Sample, sample)
}

func (b *builder) location(site analysis.Site) *profile.Location {
	location := b.locations[site]
	if location == nil {
		location = &profile.Location{
			ID:      uint64(len(b.out.Location) + 1),
			Mapping: b.out.Mapping[0],
			Line:    []profile.Line{{Function: b.function(site), Line: int64(site.Line)}},
		}
		b.locations[site] = location
		b.out.Location = append(b.out.Location, location)
	}
	return location
}

func (b *builder) function(site analysis.Site) *profile.Function {
	key := analysis.Site{Function: site.Function, File: site.File}
	if key.Function == "" {
		// pprof adds up by name, which would make one function of all that have none.
		key.Function = fmt.Sprintf("(anonymous %s:%d)", path.Base(site.File), site.Line)
	}
	function := b.functions[key]
	if function == nil {
		// With no SystemName, pprof does not take brackets in a name for C++ and cut them out.
		function = &profile.Function{ID: uint64(len(b.out.Function) + 1), Name: key.Function, Filename: key.File}
		b.functions[key] = function
		b.out.Function = append(b.out.Function, function)
	}
	return function
}
