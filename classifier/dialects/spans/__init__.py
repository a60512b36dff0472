"""Reading a run from its spans."""
