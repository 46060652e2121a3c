// Package sampler takes stack samples of a running goja VM, without stopping it and without a data race.
package sampler

import (
	"encoding/binary"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/loopscope/loopscope/instrument"
	"github.com/loopscope/loopscope/instrument/record"
	"github.com/loopscope/loopscope/jsrt/internal/peek"
	"github.com/loopscope/loopscope/jsrt/internal/source"
)

const (
	// period is the mean time between samples.
	period = 2 * time.Millisecond
	// maxNesting is how many slow natives may be inside each other and still be told apart.
	maxNesting = 4
)

// Sampler is an [instrument.Sampler].
//
// A VM that is running JavaScript answers a probe at once. One that is inside
// a native call cannot, so natives that can be slow publish their caller's stack before they start.
type Sampler struct {
	vm      *peek.VM
	probe   *peek.Probe
	sources *source.Table

	running atomic.Bool // the VM is in a callback
	natives atomic.Int32
	mu      sync.Mutex // guards published
	// published holds the stack of each slow native that is running, outermost first.
	published [maxNesting][]peek.Frame

	stop chan struct{}
	done chan []instrument.Sample
}

// New attaches a Sampler to a VM that has run no code yet.
func New(vm *peek.VM, sources *source.Table) *Sampler {
	return &Sampler{vm: vm, probe: vm.Attach(), sources: sources, stop: make(chan struct{}), done: make(chan []instrument.Sample)}
}

// SetRunning says whether the VM is in a callback. Time outside one is not sampled.
func (s *Sampler) SetRunning(running bool) { s.running.Store(running) }

// Publish says that the VM's goroutine is entering a native that may be slow. [Sampler.Withdraw] must follow.
func (s *Sampler) Publish() {
	s.mu.Lock()
	if depth := s.natives.Add(1); depth <= maxNesting {
		frames := s.published[depth-1][:0]
		for frame := range s.vm.Frames {
			if frames = append(frames, frame); len(frames) == record.MaxFrames {
				break
			}
		}
		s.published[depth-1] = frames
	}
	s.mu.Unlock()
}

// Withdraw says that the native has returned.
func (s *Sampler) Withdraw() { s.natives.Add(-1) }

func (s *Sampler) native(frames []peek.Frame) ([]peek.Frame, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if depth := s.natives.Load(); depth > 0 {
		return append(frames, s.published[min(depth, maxNesting)-1]...), true
	}
	return frames, false
}

// Start implements [instrument.Sampler].
func (s *Sampler) Start() { go s.sample(time.Now()) }

// Stop implements [instrument.Sampler].
func (s *Sampler) Stop() []instrument.Sample {
	s.stop <- struct{}{}
	return <-s.done
}

func (s *Sampler) sample(start time.Time) {
	w := window{Sampler: s, last: start, index: map[string]int{}}
	s.probe.Answer(nil) // An answer to the last window's question says nothing of this one.
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case <-timer.C:
			w.collect()
			w.ask()
			// An uneven period cannot fall into step with the program's own timers.
			timer.Reset(period/2 + rand.N(period))
		case <-s.stop:
			w.collect()
			s.done <- w.samples
			return
		}
	}
}

// window adds up the samples between a Start and a Stop.
type window struct {
	*Sampler
	last time.Time
	// owed is time for which the VM has been asked and has not yet answered.
	owed    time.Duration
	frames  []peek.Frame
	sites   map[record.Site]uint32
	index   map[string]int // of samples, by the numbers of their sites
	samples []instrument.Sample
}

func (w *window) ask() {
	now := time.Now()
	if w.running.Load() {
		w.owed += now.Sub(w.last)
		w.probe.Ask()
	} else {
		w.owed = 0
	}
	w.last = now
}

// collect gives the time owed to the stack that the VM answered with, or else to that of the native that holds it.
func (w *window) collect() {
	frames, ok := w.probe.Answer(w.frames[:0])
	if !ok {
		frames, ok = w.native(frames)
	}
	if w.frames = frames; ok && w.owed > 0 {
		w.add(frames, w.owed)
		w.owed = 0
	}
}

func (w *window) add(frames []peek.Frame, spent time.Duration) {
	var (
		stack []record.Site
		key   []byte
	)
	if w.sites == nil {
		w.sites = map[record.Site]uint32{}
	}
	for _, frame := range frames {
		site, ok := Site(w.sources, frame)
		if !ok {
			continue
		}
		if w.sites[site] == 0 {
			w.sites[site] = uint32(len(w.sites) + 1)
		}
		stack, key = append(stack, site), binary.LittleEndian.AppendUint32(key, w.sites[site])
	}
	i, seen := w.index[string(key)]
	if !seen {
		i, w.index[string(key)] = len(w.samples), len(w.samples)
		w.samples = append(w.samples, instrument.Sample{Stack: stack})
	}
	w.samples[i].Time += spent
}

// Site returns a frame's function with its original file and line, if the frame is in one of the user's files.
func Site(sources *source.Table, frame peek.Frame) (record.Site, bool) {
	if source.IsBuiltin(frame) || frame.File() == "" {
		return record.Site{}, false
	}
	at := sources.Locate(frame)
	return record.Site{Function: frame.Function(), File: at.File, Line: at.Line}, at.Line != 0
}
