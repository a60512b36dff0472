"""Counting records, for the counters, the page and the reports alike."""
