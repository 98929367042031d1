"""Health checks, alerts, traces and metrics."""
