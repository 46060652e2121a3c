apiVersion: 1
datasources:
  - name: Prometheus
    uid: loopscope-prometheus
    type: prometheus
    access: proxy
    url: http://prometheus:9090
    isDefault: true
    jsonData:
      # Prometheus's scrape_interval, from which Grafana works out its rate windows.
      timeInterval: 5s
      exemplarTraceIdDestinations:
        - {name: trace_id, datasourceUid: loopscope-jaeger}
  - name: Jaeger
    uid: loopscope-jaeger
    type: jaeger
    access: proxy
    url: http://jaeger:16686
