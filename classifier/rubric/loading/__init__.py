"""Reading and checking rubric files."""
