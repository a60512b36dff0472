"""Measuring runs against a loaded rubric."""
