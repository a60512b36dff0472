"""From records to decisions: read and count runs, compare two arms, gate a release, and render each."""
