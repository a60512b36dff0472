"""The types that every stage shares: spans, the run, the record, buckets and missing values."""
