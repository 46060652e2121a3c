// Command otelsdk sends the spans of N one-callback ticks through the
// OpenTelemetry Go SDK, with the attributes and links that loopscope gives them.
package main

import (
	"context"
	"log"
	"os"
	"strconv"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

func main() {
	ticks, err := strconv.Atoi(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	exporter, err := otlptracehttp.New(ctx)
	if err != nil {
		log.Fatal(err)
	}
	// It blocks so that it drops nothing, and its batches are about as large as ours.
	provider := sdk.NewTracerProvider(sdk.WithBatcher(exporter, sdk.WithBlocking(), sdk.WithMaxQueueSize(16384), sdk.WithMaxExportBatchSize(4096)))
	tracer := provider.Tracer("peer")

	var scheduler trace.SpanContext
	for n := range ticks {
		inTick, tick := tracer.Start(ctx, "tick", trace.WithAttributes(
			attribute.Int("eventloop.tick", n), attribute.Float64("eventloop.busy_ms", 0.001), attribute.Bool("eventloop.stall", false)))
		for _, name := range []string{"timers", "pending", "idle_prepare", "poll", "check", "close"} {
			label := attribute.String("eventloop.phase", name)
			inPhase, phase := tracer.Start(inTick, name, trace.WithAttributes(label))
			switch name {
			case "poll":
				_, wait := tracer.Start(inPhase, "poll.wait", trace.WithAttributes(label,
					attribute.Float64("eventloop.poll.timeout_ms", 0), attribute.Int("eventloop.poll.events", 0)))
				wait.End()
			case "check":
				_, callback := tracer.Start(inPhase, "immediate step", trace.WithLinks(trace.Link{SpanContext: scheduler}), trace.WithAttributes(label,
					attribute.String("eventloop.callback.kind", "immediate"), attribute.String("code.function.name", "step"),
					attribute.String("code.file.path", "/srv/app/immediate-chain.js"), attribute.Int("code.line.number", 3),
					attribute.String("eventloop.scheduled_at", "/srv/app/immediate-chain.js:3")))
				scheduler = callback.SpanContext()
				callback.End()
			}
			phase.End()
		}
		tick.End()
	}
	if err := provider.Shutdown(ctx); err != nil {
		log.Fatal(err)
	}
}
