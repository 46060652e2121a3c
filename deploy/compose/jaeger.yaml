service:
  extensions: [jaeger_storage, jaeger_query]
  pipelines:
    traces: {receivers: [otlp], exporters: [jaeger_storage_exporter]}
  telemetry:
    metrics: {level: none}

receivers:
  otlp:
    protocols:
      grpc: {endpoint: "0.0.0.0:4317"}
      http: {endpoint: "0.0.0.0:4318"}

exporters:
  jaeger_storage_exporter: {trace_storage: memory}

extensions:
  jaeger_storage:
    backends:
      # A trace is one tick: about ten spans of a kilobyte each.
      memory: {memory: {max_traces: 50000}}
  jaeger_query:
    storage: {traces: memory}
    enable_tracing: false
    http: {endpoint: "0.0.0.0:16686"}
    grpc: {endpoint: "0.0.0.0:16685"}
