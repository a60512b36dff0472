"""`explain`: one trace, found in files or on the input topic, with its steps and why each bucket says what it does."""
