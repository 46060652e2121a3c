apiVersion: 1
providers:
  - name: loopscope
    type: file
    folder: loopscope
    options: {path: /etc/grafana/dashboards}
