"""Intervals, tests and change points, for the alerts, the page and the reports alike."""
