"""Messages, tool results, tool lists and stop reasons: one vocabulary for every source."""
