"""Metrics, the page, and the generated alerts and dashboard."""
