global:
  scrape_interval: 30s
  evaluation_interval: 30s

rule_files: [rules.yml]

scrape_configs:
  - job_name: footnote # the rules expect this name
    dns_sd_configs:
      - { names: [footnote], type: A, port: 3000 } # each replica by itself

# To have the rules' alerts delivered:
# alerting:
#   alertmanagers:
#     - static_configs: [{ targets: ["alertmanager:9093"] }]
