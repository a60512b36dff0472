"""The formats other than OTLP, one file each."""
