"""What a successor needs to know of a partition. Both are stored as arrays: add fields only at the end."""

import msgspec


class Marker(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """A trace that was closed."""

    trace_id: str
    closed_at: float
    run_ids: tuple[str, ...]
    """The top span ids of the runs that were recorded."""
    ended_ms: int
    """The latest end of those runs, by their spans' own clock."""
    whole: bool
    """False when spans were known to be missing."""
    outside: tuple[str, ...] = ()
    """Spans above or beside those runs, such as the request that started them. Another run may hang from one."""


class Opened(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """A trace that was open at a commit."""

    trace_id: str
    first_offset: int
    opened_at: float
    earlier: Marker | None
    ended: tuple[str, ...] = ()
    """Spans that came earlier under its id, with a root and no run."""
