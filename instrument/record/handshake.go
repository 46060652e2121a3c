package record

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"
)

// Version is the version of the stream that this package speaks.
const Version = 1

// The environment in which a source finds its agent and its name.
const (
	EnvSocket   = "LOOPSCOPE_SOCKET"
	EnvWorkload = "LOOPSCOPE_WORKLOAD"
)

// Engine is what runs a source's callbacks.
type Engine string

// The engines.
const (
	EngineGoja Engine = "goja"
	EngineGo   Engine = "go"
	// EngineNode reports only the phases that it can infer, and callbacks only
	// some of the time, so its profile is made of samples alone.
	EngineNode Engine = "node"
)

// Hello is a source's first line.
type Hello struct {
	Version  int    `json:"loopscope"`
	Workload string `json:"workload"`
	Engine   Engine `json:"engine"`
	// Runtime is the engine's version, such as "v24.16.0".
	Runtime string `json:"runtime,omitempty"`
	// PID is the process's number in its own namespace.
	PID int `json:"pid"`
	// Thread tells the loops of one process apart; the main one is 0.
	Thread int `json:"thread,omitempty"`
	// Stacks says that the source sends samples of a stall.
	Stacks bool `json:"stacks,omitempty"`
}

// TraceMode says which ticks become spans.
type TraceMode string

// The trace modes.
const (
	TraceAuto TraceMode = "auto"
	TraceAll  TraceMode = "all"
	TraceOff  TraceMode = "off"
)

// ProfileMode says how much a source samples its stack outside stalls.
type ProfileMode string

// The profile modes.
const (
	ProfileOff ProfileMode = "off"
	// ProfileLight samples as much as a few percent of overhead allows.
	ProfileLight ProfileMode = "light"
	// ProfileFull samples all the time, because the user has asked for a profile.
	ProfileFull ProfileMode = "full"
)

// Settings is the agent's answer. To change them it closes the connection, and the source connects again.
type Settings struct {
	Version   int           `json:"loopscope"`
	Threshold time.Duration `json:"threshold_ns"`
	Trace     TraceMode     `json:"trace"`
	Profile   ProfileMode   `json:"profile"`
	// Error says why the source is refused.
	Error string `json:"error,omitempty"`
}

// PulseEvery is the longest time between two pulses: half the threshold, but from 2 to 50 ms.
func (s Settings) PulseEvery() time.Duration {
	return min(max(s.Threshold/2, 2*time.Millisecond), 50*time.Millisecond)
}

// WriteLine sends a Hello or Settings.
func WriteLine[T Hello | Settings](w io.Writer, message T) error {
	return json.NewEncoder(w).Encode(message)
}

// ReadLine reads a Hello or Settings, which must fit r's buffer.
func ReadLine[T Hello | Settings](r *bufio.Reader) (T, error) {
	var message T
	line, err := r.ReadSlice('\n')
	if err != nil {
		return message, fmt.Errorf("reading the handshake: %w", err)
	}
	var head struct {
		Version int `json:"loopscope"`
	}
	if err := errors.Join(json.Unmarshal(line, &head), json.Unmarshal(line, &message)); err != nil {
		return message, errors.New("the first line is not a loopscope handshake")
	}
	if head.Version != Version {
		return message, fmt.Errorf("the other side speaks record format %d and this side %d; use the same loopscope release for both", head.Version, Version)
	}
	return message, nil
}
