"""Going over past messages again: a time range of the input topic, and the dead letters."""
