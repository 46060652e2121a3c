package main

import (
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	common "go.opentelemetry.io/proto/otlp/common/v1"
	trace "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// The backend's states.
const (
	healthy int32 = iota
	down
	hanging
	throttling
	rejecting
	numStates
)

// backend is an OTLP receiver that fails in turn in each way that a real one does.
type backend struct {
	address string
	server  *http.Server
	state   atomic.Int32

	mu                 sync.Mutex
	accepted, rejected int
	// culprits are the spans that name the planted culprit, by service.
	culprits map[string][]period
	// stallTraces holds the ID of each trace with a stalled tick.
	stallTraces map[string]bool
}

func newBackend() *backend {
	return &backend{
		address:  "127.0.0.1:0",
		culprits: map[string][]period{}, stallTraces: map[string]bool{},
	}
}

func (b *backend) listen() error {
	listener, err := net.Listen("tcp", b.address)
	if err != nil {
		return fmt.Errorf("starting the trace backend: %w", err)
	}
	b.address = listener.Addr().String()
	server := &http.Server{Handler: b}
	b.server = server
	go func() { _ = server.Serve(listener) }()
	return nil
}

// close lets answers finish, so that no batch is both counted here and sent again.
func (b *backend) close() { _ = b.server.Shutdown(context.Background()) }

// misbehave alternates faults and health, each for the given time, and ends healthy.
func (b *backend) misbehave(ctx context.Context, each time.Duration) error {
	for turn := int32(0); sleep(ctx, each); turn++ {
		fault := down + turn%(numStates-down)
		b.state.Store(fault)
		if fault == down {
			b.close()
		}
		sleep(ctx, each)
		b.state.Store(healthy)
		if fault == down {
			if err := b.listen(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *backend) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request collector.ExportTraceServiceRequest
	body, err := io.ReadAll(r.Body)
	if err != nil || proto.Unmarshal(body, &request) != nil {
		http.Error(w, "not OTLP", http.StatusBadRequest)
		return
	}
	switch state := b.state.Load(); state {
	case hanging:
		for b.state.Load() == hanging && sleep(r.Context(), 50*time.Millisecond) {
		}
		panic(http.ErrAbortHandler)
	case throttling:
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(http.StatusTooManyRequests)
	default:
		var response collector.ExportTraceServiceResponse
		if rejected := b.take(&request, state == rejecting); rejected > 0 {
			response.PartialSuccess = &collector.ExportTracePartialSuccess{RejectedSpans: rejected, ErrorMessage: "no close spans today"}
		}
		answer, _ := proto.Marshal(&response)
		w.Header().Set("Content-Type", "application/x-protobuf")
		_, _ = w.Write(answer)
	}
}

// take rejects only phase spans, if any: what a backend refuses for good, no agent can deliver.
func (b *backend) take(request *collector.ExportTraceServiceRequest, picky bool) (rejected int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, resource := range request.GetResourceSpans() {
		service := attribute(resource.GetResource().GetAttributes(), "service.name").GetStringValue()
		for _, scope := range resource.GetScopeSpans() {
			for _, span := range scope.GetSpans() {
				if picky && span.GetName() == "close" {
					b.rejected++
					rejected++
				} else {
					b.keep(service, span)
				}
			}
		}
	}
	return rejected
}

func (b *backend) keep(service string, span *trace.Span) {
	b.accepted++
	if attribute(span.GetAttributes(), "eventloop.stall").GetBoolValue() {
		b.stallTraces[hex.EncodeToString(span.GetTraceId())] = true
	}
	if strings.Contains(attribute(span.GetAttributes(), "code.stacktrace").GetStringValue(), culprit) {
		at := func(unixNano uint64) time.Time { return time.Unix(0, int64(unixNano)) }
		b.culprits[service] = append(b.culprits[service], period{at(span.GetStartTimeUnixNano()), at(span.GetEndTimeUnixNano())})
	}
}

func attribute(attributes []*common.KeyValue, key string) *common.AnyValue {
	for _, a := range attributes {
		if a.GetKey() == key {
			return a.GetValue()
		}
	}
	return nil
}
