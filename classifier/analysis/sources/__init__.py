"""From files, topics and saved baselines to runs with their feedback."""
