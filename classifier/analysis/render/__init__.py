"""One document, as text, Markdown or HTML. Whatever came from a record stays text in all three."""
