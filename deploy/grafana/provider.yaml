apiVersion: 1
providers:
  - { name: Footnote, type: file, options: { path: /etc/grafana/dashboards } }
