# What Footnote's own checks cannot see, or cannot say. For the checks' alerts, set FOOTNOTE_ALERTMANAGER_URL.
groups:
  - name: footnote
    rules:
      - alert: FootnoteDown
        expr: absent(up{job="footnote"} == 1)
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: No replica of Footnote responds, so nobody gets answers.
          runbook: docs/runbook.md#footnotedown

      - alert: FootnoteTurnsFailing
        expr: |
          sum(increase(footnote_turns_total{outcome="failed"}[15m])) >= 3
          and sum(rate(footnote_turns_total{outcome="failed"}[15m])) / sum(rate(footnote_turns_total[15m])) > 0.1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: More than a tenth of the questions get an apology in place of an answer.
          runbook: docs/runbook.md#footnoteturnsfailing

      - alert: FootnoteSlow
        expr: |
          histogram_quantile(0.95, sum by (le) (rate(footnote_stage_seconds_bucket{stage="total"}[15m]))) > 20
          and on () sum(increase(footnote_stage_seconds_count{stage="total"}[15m])) >= 10
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: One answer in twenty takes more than 20 seconds.
          runbook: docs/runbook.md#footnoteslow

      - alert: FootnoteFallingBack
        expr: |
          sum by (part) (rate(footnote_fallbacks_total[30m])) / on () group_left sum(rate(footnote_turns_total[30m])) > 0.25
          unless on () footnote_incident_open
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "Over a quarter of the answers have to do without the {{ $labels.part }}, though the checks pass."
          runbook: docs/runbook.md#footnotefallingback

      - alert: FootnoteChecksStopped
        expr: time() - footnote_last_check_timestamp_seconds > 1200 # four intervals
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: A replica has finished no health check for 20 minutes.
          runbook: docs/runbook.md#footnotechecksstopped

      - alert: FootnoteAlertsUndelivered
        expr: sum by (destination) (increase(footnote_alert_failures_total[5m])) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Footnote cannot deliver its alerts by {{ $labels.destination }}."
          runbook: docs/runbook.md#footnotealertsundelivered
