package otlpmetrics

import (
	"context"
	"encoding/hex"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	collector "go.opentelemetry.io/proto/otlp/collector/metrics/v1"
	metricspb "go.opentelemetry.io/proto/otlp/metrics/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/loopscope/loopscope/analysis"
	"github.com/loopscope/loopscope/exporters/internal/catalog"
	"github.com/loopscope/loopscope/exporters/internal/fixture"
	"github.com/loopscope/loopscope/exporters/otlp"
)

// receiver keeps the first requests that it gets, over either protocol.
type receiver struct {
	collector.UnimplementedMetricsServiceServer
	got chan *metricspb.ResourceMetrics
}

func (r *receiver) Export(_ context.Context, request *collector.ExportMetricsServiceRequest) (*collector.ExportMetricsServiceResponse, error) {
	select {
	case r.got <- request.ResourceMetrics[0]:
	default:
	}
	return &collector.ExportMetricsServiceResponse{}, nil
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	var message collector.ExportMetricsServiceRequest
	body, err := io.ReadAll(request.Body)
	if err != nil || request.URL.Path != "/v1/metrics" || proto.Unmarshal(body, &message) != nil {
		http.Error(w, "cannot post to "+request.URL.Path, http.StatusNotFound)
		return
	}
	_, _ = r.Export(request.Context(), &message)
}

func (r *receiver) next(t *testing.T) *metricspb.ResourceMetrics {
	t.Helper()
	select {
	case got := <-r.got:
		return got
	case <-time.After(30 * time.Second):
		t.Fatal("no metrics arrived")
		return nil
	}
}

// listen also replaces the OTEL variables of whoever runs the tests.
func listen(t *testing.T, protocol string) (*receiver, otlp.Config) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "OTEL_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("OTEL_METRICS_EXPORTER", "otlp")
	r := &receiver{got: make(chan *metricspb.ResourceMetrics, 8)}
	c := otlp.Config{Protocol: protocol, Log: slog.New(slog.DiscardHandler)}
	if protocol != otlp.ProtocolGRPC {
		server := httptest.NewServer(r)
		t.Cleanup(server.Close)
		c.Endpoint = server.URL
		return r, c
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := grpc.NewServer()
	collector.RegisterMetricsServiceServer(server, r)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	c.Endpoint = "http://" + listener.Addr().String()
	return r, c
}

func start(t *testing.T, c otlp.Config, workloads ...*analysis.Workload) *Exporter {
	t.Helper()
	e, err := Start(c, func() []*analysis.Workload { return workloads })
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.Shutdown(context.Background()) })
	return e
}

func byName(resource *metricspb.ResourceMetrics) map[string]*metricspb.Metric {
	metrics := map[string]*metricspb.Metric{}
	for _, m := range resource.ScopeMetrics[0].Metrics {
		metrics[m.Name] = m
	}
	return metrics
}

func TestFinalTotalsArriveOverEachProtocol(t *testing.T) {
	for _, protocol := range []string{otlp.ProtocolHTTP, otlp.ProtocolJSON, otlp.ProtocolGRPC} {
		t.Run(protocol, func(t *testing.T) {
			r, c := listen(t, protocol)
			api := fixture.Stalled(t, "api")
			if err := start(t, c, api, fixture.Stalled(t, "jobs")).Shutdown(t.Context()); err != nil {
				t.Fatal(err)
			}
			first, second := r.next(t), r.next(t)
			if !strings.Contains(first.Resource.String(), `"api"`) || !strings.Contains(second.Resource.String(), `"jobs"`) {
				t.Errorf("the services are %v and %v", first.Resource, second.Resource)
			}
			metrics := byName(first)
			if len(metrics) != len(catalog.Metrics()) {
				t.Errorf("%d of %d metrics arrived", len(metrics), len(catalog.Metrics()))
			}
			if stalls := metrics["loopscope_stalls_total"].GetSum(); !stalls.IsMonotonic || stalls.DataPoints[analysis.CauseJavaScript].GetAsDouble() != 1 {
				t.Errorf("stalls: %v", stalls)
			}
			if worst := metrics["nodejs.eventloop.delay.max"].GetGauge().DataPoints[0].GetAsDouble(); worst < 0.299 || worst > 0.301 {
				t.Errorf("the greatest delay is %v s, want 0.3", worst)
			}
			lag := metrics["loopscope_lag_seconds"].GetHistogram().DataPoints[0]
			var inBuckets uint64
			for _, n := range lag.BucketCounts {
				inBuckets += n
			}
			// Of the stall's 300 ms, 150 had from 100 to 250 ms still to go.
			if inBuckets != 1000 || lag.Count != 1000 || lag.BucketCounts[slices.Index(lag.ExplicitBounds, 0.25)] != 150 {
				t.Errorf("lag: %v", lag)
			}
			if len(lag.Exemplars) != 1 || hex.EncodeToString(lag.Exemplars[0].TraceId) != api.Stalls()[0].TraceID.String() {
				t.Errorf("exemplars: %v", lag.Exemplars)
			}
		})
	}
}

func TestExportsRepeatWithOneStartTime(t *testing.T) {
	r, c := listen(t, otlp.ProtocolHTTP)
	t.Setenv("OTEL_METRIC_EXPORT_INTERVAL", "5")
	start(t, c, fixture.Stalled(t, "api"))
	ticks := func() *metricspb.NumberDataPoint {
		return byName(r.next(t))["loopscope_ticks_total"].GetSum().DataPoints[0]
	}
	if first, second := ticks(), ticks(); first.StartTimeUnixNano != second.StartTimeUnixNano || first.TimeUnixNano == second.TimeUnixNano {
		t.Errorf("got %v and then %v", first, second)
	}
}

func TestNothingIsSentUnlessAsked(t *testing.T) {
	r, c := listen(t, otlp.ProtocolHTTP)
	t.Setenv("OTEL_METRICS_EXPORTER", "")
	if err := start(t, c, fixture.Stalled(t, "api")).Shutdown(t.Context()); err != nil || len(r.got) > 0 {
		t.Errorf("got %v and %d requests", err, len(r.got))
	}
}

func TestErrorsNameTheCauseAndNoSecret(t *testing.T) {
	_, c := listen(t, otlp.ProtocolHTTP)
	c.Endpoint += "/s3cret?key=s3cret"
	err := start(t, c, fixture.Stalled(t, "api")).Shutdown(t.Context())
	if err == nil || !strings.Contains(err.Error(), "404") || strings.Contains(err.Error(), "s3cret") {
		t.Errorf("got %v", err)
	}
	t.Setenv("OTEL_METRIC_EXPORT_INTERVAL", "10s")
	if _, err := Start(c, nil); err == nil || !strings.Contains(err.Error(), "milliseconds") {
		t.Errorf("got %v", err)
	}
}
