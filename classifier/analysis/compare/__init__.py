"""`compare` and `gate`: two arms side by side, and the release decision."""
