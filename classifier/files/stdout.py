"""Standard output."""

import sys
from contextlib import suppress

from classifier.model.errors import UsageError


def write(data: str | bytes) -> None:
    """Text goes as UTF-8, whatever the locale."""
    try:
        sys.stdout.buffer.write(data.encode() if isinstance(data, str) else data)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        # Otherwise Python tries the same write again as it exits.
        with suppress(OSError):
            sys.stdout.close()
        raise UsageError(f"cannot write the output: {error.strerror}. Send it elsewhere.") from None
