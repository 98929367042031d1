"""Health checks, alerts, traces and metrics.

`rounds` runs the `checks`, `faults` finds their causes, `incidents` keeps those, and `alerts` tells `destinations`.
`recording` takes each turn into `traces`, `usage` and `metrics`. `start_up`, `waiting` and `doctor` try the set-up.
"""
