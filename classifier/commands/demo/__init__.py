"""Scripted agents, the real service, and what it makes of them."""
