package harness

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/loopscope/loopscope/internal/testenv"
)

const jaegerConfig = `
service:
  extensions: [jaeger_storage, jaeger_query]
  pipelines: {traces: {receivers: [otlp], exporters: [jaeger_storage_exporter]}}
  telemetry: {metrics: {level: none}}
extensions:
  jaeger_storage: {backends: {mem: {memory: {max_traces: 20000}}}}
  jaeger_query: {storage: {traces: mem}, enable_tracing: false, http: {endpoint: %q}, grpc: {endpoint: %q}}
receivers:
  otlp: {protocols: {grpc: {endpoint: %q}, http: {endpoint: %q}}}
exporters:
  jaeger_storage_exporter: {trace_storage: mem}
`

// Jaeger is the real Jaeger, storing in memory.
type Jaeger struct {
	*Process
	// URL is that of its UI and API. GRPC and HTTP are its OTLP endpoints, as URLs.
	URL, GRPC, HTTP string
}

// StartJaeger starts Jaeger, or skips the test if it is not installed.
func StartJaeger(t testing.TB) *Jaeger {
	t.Helper()
	program := testenv.Program(t, "jaeger")
	query, otlpGRPC, otlpHTTP := FreeAddress(t), FreeAddress(t), FreeAddress(t)
	config := WriteFile(t, t.TempDir(), "jaeger.yml", fmt.Sprintf(jaegerConfig, query, FreeAddress(t), otlpGRPC, otlpHTTP))
	j := &Jaeger{URL: "http://" + query, GRPC: "http://" + otlpGRPC, HTTP: "http://" + otlpHTTP}
	j.Process = Start(t, Command{Path: program, Args: []string{"--config", config}})
	for _, address := range []string{query, otlpGRPC, otlpHTTP} {
		j.await("Jaeger to listen", func() bool {
			conn, err := net.Dial("tcp", address)
			return err == nil && conn.Close() == nil
		})
	}
	return j
}

// Spans returns all spans of a service.
func (j *Jaeger) Spans(service string) Spans {
	j.t.Helper()
	return j.query("/api/traces?limit=10000&service=" + url.QueryEscape(service))
}

// Trace returns the spans of one trace.
func (j *Jaeger) Trace(id string) Spans {
	j.t.Helper()
	return j.query("/api/traces/" + id)
}

type jaegerTag struct {
	Key   string
	Value any
}

type jaegerSpan struct {
	TraceID, SpanID, OperationName, ProcessID string
	StartTime, Duration                       int64 // microseconds
	References                                []struct{ RefType, SpanID string }
	Tags                                      []jaegerTag
	Logs                                      []struct{ Fields []jaegerTag }
}

func (j *Jaeger) query(path string) (spans Spans) {
	j.t.Helper()
	status, body := Get(j.URL + path)
	if status == http.StatusNotFound {
		return nil
	}
	var answer struct {
		Data []struct {
			Spans     []jaegerSpan
			Processes map[string]struct{ ServiceName string }
		}
	}
	if err := json.Unmarshal([]byte(body), &answer); err != nil || status != http.StatusOK {
		j.t.Fatalf("Jaeger answered %s with %d: %s", path, status, body)
	}
	for _, trace := range answer.Data {
		for _, s := range trace.Spans {
			spans = append(spans, s.convert(trace.Processes[s.ProcessID].ServiceName))
		}
	}
	return spans
}

func (s jaegerSpan) convert(service string) Span {
	span := Span{
		Service: service, Name: s.OperationName, TraceID: s.TraceID, SpanID: s.SpanID,
		Start: time.UnixMicro(s.StartTime), End: time.UnixMicro(s.StartTime + s.Duration), Attributes: map[string]any{},
	}
	for _, tag := range s.Tags {
		span.Attributes[tag.Key] = tag.Value
	}
	span.Failed = span.Attributes["error"] == true
	for _, reference := range s.References {
		if reference.RefType == "CHILD_OF" {
			span.ParentID = reference.SpanID
		} else {
			span.Links = append(span.Links, reference.SpanID)
		}
	}
	for _, log := range s.Logs {
		for _, field := range log.Fields {
			if field.Key == "event" {
				span.Events = append(span.Events, fmt.Sprint(field.Value))
			}
		}
	}
	return span
}
