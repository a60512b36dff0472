"""Walking folders, framing messages and spooling them by trace."""
