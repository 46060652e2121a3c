package analysis

import (
	"cmp"
	"slices"
	"time"
)

// callbackGroup is one function's exact time and the samples that were taken in it.
type callbackGroup struct {
	site           *Site
	exact, samples []profileEntry
}

func total(entries []profileEntry) (sum time.Duration) {
	for _, e := range entries {
		sum += e.time
	}
	return sum
}

// scale returns d times num/den.
func scale(d, num, den time.Duration) time.Duration {
	if den <= 0 {
		return 0
	}
	return time.Duration(float64(d) * float64(num) / float64(den))
}

func stackOf(site *Site) []*Site {
	if site == nil {
		return nil
	}
	return []*Site{site}
}

// join makes a profile of exact times and samples. Records say how long each
// function's callbacks took, and samples how that divides among stacks; so it
// does not matter that long callbacks are sampled more than short ones.
func join(entries []profileEntry) []ProfileSample {
	var profile []ProfileSample
	emit := func(frames []*Site, l label, d time.Duration) {
		if d > 0 {
			profile = append(profile, ProfileSample{Stack: frames, Labelled: l.known, Phase: l.phase, Kind: l.kind, Time: d})
		}
	}

	var exact, samples []profileEntry
	for _, e := range entries {
		switch {
		case e.standalone:
			emit(e.stack.frames, e.label, e.time)
		case e.stack == nil:
			exact = append(exact, e)
		case len(e.stack.frames) > 0:
			samples = append(samples, e)
		}
	}
	groups, strays := group(exact, samples)

	// Strays are samples of a function that no callback is named after, such as
	// a second listener. They get their share of all time, first out of the time
	// of unnamed callbacks and then out of everyone's.
	var unnamed time.Duration
	for _, g := range groups {
		if g.site == nil {
			unnamed = total(g.exact)
		}
	}
	named := total(exact) - unnamed
	strayTime := scale(total(exact), total(strays), total(samples))
	fromUnnamed := min(strayTime, unnamed)
	sampledStray := total(strays)
	for _, s := range strays {
		emit(s.stack.frames, label{}, scale(s.time, strayTime, sampledStray))
	}

	for _, g := range groups {
		left, of := named-(strayTime-fromUnnamed), named
		if g.site == nil {
			left, of = unnamed-fromUnnamed, unnamed
		}
		sampled := total(g.samples)
		for _, e := range g.exact {
			d := scale(e.time, left, of)
			if sampled == 0 {
				emit(stackOf(g.site), e.label, d)
			}
			for _, s := range g.samples {
				emit(s.stack.frames, e.label, scale(s.time, d, sampled))
			}
		}
	}
	return profile
}

// group matches each sample's outermost frame to the function that it lies in.
func group(exact, samples []profileEntry) (groups []*callbackGroup, strays []profileEntry) {
	bySite := map[*Site]*callbackGroup{}
	namesakes := map[Site][]*callbackGroup{}
	for _, e := range exact {
		g := bySite[e.site]
		if g == nil {
			g = &callbackGroup{site: e.site}
			bySite[e.site], groups = g, append(groups, g)
			if e.site != nil {
				namesakes[functionOf(e.site)] = append(namesakes[functionOf(e.site)], g)
			}
		}
		g.exact = append(g.exact, e)
	}
	for _, list := range namesakes {
		slices.SortFunc(list, func(a, b *callbackGroup) int { return cmp.Compare(a.site.Line, b.site.Line) })
	}

	for _, s := range samples {
		root := s.stack.frames[len(s.stack.frames)-1]
		list := namesakes[functionOf(root)]
		if len(list) == 0 {
			strays = append(strays, s)
			continue
		}
		// Of several with one name, it is the last that starts at or before the frame's line.
		after, _ := slices.BinarySearchFunc(list, root.Line+1, func(g *callbackGroup, line int) int { return cmp.Compare(g.site.Line, line) })
		g := list[max(after-1, 0)]
		g.samples = append(g.samples, s)
	}
	return groups, strays
}
