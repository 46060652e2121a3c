# The same server on both engines. docs/config.md lists every key.
#   loopscope agent --config examples/loopscope.yml
#   curl localhost:3000/login localhost:3001/login
listen: 127.0.0.1:9464
alerts:
  lag_threshold: 100ms
  # webhook: http://localhost:8080/alerts
# otlp: {endpoint: "http://localhost:4318"}
# jaeger_url: http://localhost:16686
workloads:
  - name: builtin
    script: server.js
    env: {PORT: 3000}
    memory_limit: 512MiB
  - name: node
    command: [node, server.js]
    env: {PORT: 3001}
    restart: always
