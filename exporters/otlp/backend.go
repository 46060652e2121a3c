package otlp

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	grpcbackoff "google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/loopscope/loopscope/instrument/record"
)

// backend is an OTLP receiver. The clients' own retry is off: it gives up
// within their timeout, and holds on to a request that the queue might want to shed.
type backend struct {
	client otlptrace.Client
	target Target
}

func newBackend(t Target) (*backend, error) {
	b := &backend{target: t}
	if t.Protocol == ProtocolGRPC {
		reconnect := grpcbackoff.DefaultConfig
		reconnect.BaseDelay, reconnect.MaxDelay = firstRetry, lastRetry
		options := []otlptracegrpc.Option{
			otlptracegrpc.WithEndpointURL(t.URL), otlptracegrpc.WithRetry(otlptracegrpc.RetryConfig{}),
			otlptracegrpc.WithDialOption(grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnect, MinConnectTimeout: 20 * time.Second})),
		}
		if t.Headers != nil {
			options = append(options, otlptracegrpc.WithHeaders(t.Headers))
		}
		b.client = otlptracegrpc.NewClient(options...)
	} else {
		encoding := otlptracehttp.EncodingProtobuf
		if t.Protocol == ProtocolJSON {
			encoding = otlptracehttp.EncodingJSON
		}
		options := []otlptracehttp.Option{
			otlptracehttp.WithEndpointURL(t.URL), otlptracehttp.WithRetry(otlptracehttp.RetryConfig{}), otlptracehttp.WithEncoding(encoding),
		}
		if t.Headers != nil {
			options = append(options, otlptracehttp.WithHeaders(t.Headers))
		}
		b.client = otlptracehttp.NewClient(options...)
	}
	if err := b.client.Start(context.Background()); err != nil {
		return nil, fmt.Errorf("setting up export to %s: %w", t.Address(), err)
	}
	return b, nil
}

func (b *backend) send(ctx context.Context, request []*tracepb.ResourceSpans) *failure {
	if b.target.Protocol == ProtocolJSON {
		// The JSON encoder leaves unknown fields out, so here the spans must become structs.
		for _, resource := range request {
			spans := resource.ScopeSpans[0]
			encoded := spans.ProtoReflect().GetUnknown()
			spans.ProtoReflect().SetUnknown(nil)
			if err := (proto.UnmarshalOptions{Merge: true}).Unmarshal(encoded, spans); err != nil {
				return &failure{reason: err.Error()}
			}
		}
	}
	if err := b.client.UploadTraces(ctx, request); err != nil {
		return b.diagnose(err)
	}
	return nil
}

func (b *backend) close(ctx context.Context) error { return b.client.Stop(ctx) }

// diagnose sorts an error as the OTLP specification does. The clients' error
// types are private, so this goes by their text, and tests hold it to that.
func (b *backend) diagnose(err error) *failure {
	text := err.Error()
	f := &failure{reason: text, retry: true}
	var transportErr *url.Error
	rpc, isRPC := status.FromError(err)
	switch {
	case strings.HasPrefix(text, "OTLP partial success"):
		f.retry, f.partial = false, true
		if match := regexp.MustCompile(`\((\d+) spans rejected\)$`).FindStringSubmatch(text); match != nil {
			f.rejected, _ = strconv.Atoi(match[1])
		}
	case errors.Is(err, context.Canceled), isRPC && rpc.Code() == codes.Canceled:
		f.reason, f.hint = "it did not answer in time", b.protocolHint()
	case isRPC:
		f.retry, f.after = retryRPC(rpc)
		f.hint = b.protocolHint()
	case errors.As(err, &transportErr):
		f.reason, f.hint = transportErr.Err.Error(), b.protocolHint()
	case strings.HasPrefix(text, "retry-able"):
		f.reason, f.after = "it is overloaded or unavailable (HTTP 429, 502, 503 or 504)", retryAfter(err)
	default:
		f.retry = false
	}

	f.reason = strings.ReplaceAll(f.reason, b.target.URL, b.target.Address())
	// A backend's answer may repeat the credentials that it was sent.
	f.reason, _, _ = strings.Cut(f.reason, " (body: ")
	f.reason = record.Cut(f.reason, 300)
	return f
}

func (b *backend) protocolHint() string {
	if b.target.Protocol == ProtocolGRPC {
		return "check that a gRPC receiver listens there (usually on port 4317); for an HTTP one set OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf"
	}
	return "check that an HTTP receiver listens there (usually on port 4318); for a gRPC one set OTEL_EXPORTER_OTLP_PROTOCOL=grpc"
}

func retryRPC(s *status.Status) (retry bool, after time.Duration) {
	for _, detail := range s.Details() {
		if info, ok := detail.(*errdetails.RetryInfo); ok {
			return true, info.GetRetryDelay().AsDuration()
		}
	}
	switch s.Code() {
	case codes.DeadlineExceeded, codes.Aborted, codes.OutOfRange, codes.Unavailable, codes.DataLoss:
		return true, 0
	}
	return false, 0
}

// retryAfter reads the Retry-After header's value, which the HTTP client keeps in a private field.
func retryAfter(err error) time.Duration {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		err = joined.Unwrap()[0]
	}
	if v := reflect.Indirect(reflect.ValueOf(err)); v.Kind() == reflect.Struct {
		if throttle := v.FieldByName("throttle"); throttle.CanInt() {
			return time.Duration(throttle.Int())
		}
	}
	return 0
}
