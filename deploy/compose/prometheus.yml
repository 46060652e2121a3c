global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files: [rules/loopscope.yml]

alerting:
  alertmanagers:
    - static_configs: [{targets: ["alertmanager:9093"]}]

scrape_configs:
  - job_name: loopscope
    static_configs: [{targets: ["loopscope:9464"]}]
