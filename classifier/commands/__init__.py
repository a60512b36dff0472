"""What the larger commands do. Their flags are in `classifier.cli`."""
