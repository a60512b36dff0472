"""Testing a rubric on real traces: for verdicts that rest on missing evidence, and for buckets that say little."""
