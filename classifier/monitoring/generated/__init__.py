"""The Prometheus rules and the Grafana dashboard that are generated from a rubric."""
