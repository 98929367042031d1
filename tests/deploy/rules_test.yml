# For `promtool test rules`. Each alert fires on its fault, and none on a healthy service.
rule_files: [../../deploy/prometheus/rules.yml]
evaluation_interval: 1m

tests:
  - name: healthy
    interval: 1m
    input_series:
      - { series: 'up{job="footnote", instance="a"}', values: 1x60 }
      - { series: 'up{job="footnote", instance="b"}', values: 0x60 }
      - { series: 'footnote_turns_total{outcome="answer"}', values: 0+20x60 }
      - { series: 'footnote_turns_total{outcome="failed"}', values: 0+1x60 }
      - { series: 'footnote_fallbacks_total{part="model"}', values: 0+1x60 }
      - { series: 'footnote_stage_seconds_bucket{stage="total", le="20.0"}', values: 0+20x60 }
      - { series: 'footnote_stage_seconds_bucket{stage="total", le="+Inf"}', values: 0+20x60 }
      - { series: 'footnote_stage_seconds_count{stage="total"}', values: 0+20x60 }
      - { series: footnote_last_check_timestamp_seconds, values: 0+60x60 }
      - { series: 'footnote_alert_failures_total{destination="webhook"}', values: 3x60 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 50m, exp_samples: [] }

  - name: everything is wrong
    interval: 1m
    input_series:
      - { series: 'up{job="footnote", instance="a"}', values: 0x60 }
      - { series: 'footnote_turns_total{outcome="answer"}', values: 0+2x60 }
      - { series: 'footnote_turns_total{outcome="failed"}', values: 0+1x60 }
      - { series: 'footnote_fallbacks_total{part="model"}', values: 0+1x60 }
      - { series: 'footnote_stage_seconds_bucket{stage="total", le="20.0"}', values: 0+1x60 }
      - { series: 'footnote_stage_seconds_bucket{stage="total", le="30.0"}', values: 0+3x60 }
      - { series: 'footnote_stage_seconds_bucket{stage="total", le="+Inf"}', values: 0+3x60 }
      - { series: 'footnote_stage_seconds_count{stage="total"}', values: 0+3x60 }
      - { series: footnote_last_check_timestamp_seconds, values: 0x60 }
      - { series: 'footnote_alert_failures_total{destination="webhook"}', values: 0+2x60 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 50m
        exp_samples:
          - { labels: '{alertname="FootnoteDown"}', value: 1 }
          - { labels: '{alertname="FootnoteTurnsFailing"}', value: 1 }
          - { labels: '{alertname="FootnoteSlow"}', value: 1 }
          - { labels: '{alertname="FootnoteFallingBack"}', value: 1 }
          - { labels: '{alertname="FootnoteChecksStopped"}', value: 1 }
          - { labels: '{alertname="FootnoteAlertsUndelivered"}', value: 1 }

  - name: a fallback that Footnote has already reported is not reported again
    interval: 1m
    input_series:
      - { series: 'up{job="footnote", instance="a"}', values: 1x60 }
      - { series: 'footnote_turns_total{outcome="answer"}', values: 0+2x60 }
      - { series: 'footnote_fallbacks_total{part="model"}', values: 0+2x60 }
      - { series: 'footnote_incident_open{check="model", severity="warning"}', values: 1x60 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 50m, exp_samples: [] }
