package otlp

import (
	"context"
	"fmt"
	"os"

	"go.opentelemetry.io/collector/pdata/ptrace"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// traceFile writes each request as one line of OTLP JSON, as the Collector's file exporter does.
type traceFile struct{ file *os.File }

func newTraceFile(path string) (*traceFile, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666)
	if err != nil {
		return nil, fmt.Errorf("cannot write the trace file: %w", err)
	}
	return &traceFile{file}, nil
}

func (f *traceFile) send(_ context.Context, request []*tracepb.ResourceSpans) *failure {
	if err := f.write(request); err != nil {
		return &failure{reason: err.Error()}
	}
	return nil
}

func (f *traceFile) write(request []*tracepb.ResourceSpans) error {
	encoded, err := proto.Marshal(&tracepb.TracesData{ResourceSpans: request})
	if err != nil {
		return err
	}
	traces, err := (&ptrace.ProtoUnmarshaler{}).UnmarshalTraces(encoded)
	if err != nil {
		return err
	}
	line, err := (&ptrace.JSONMarshaler{}).MarshalTraces(traces)
	if err != nil {
		return err
	}
	_, err = f.file.Write(append(line, '\n'))
	return err
}

func (f *traceFile) close(context.Context) error { return f.file.Close() }
