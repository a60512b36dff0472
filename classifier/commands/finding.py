"""Finding the one trace that a user names, by its id, the start of its id, a record's id or a task id."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from classifier.decode.fields import TRACE_ID_BYTES, id_from_text
from classifier.files.spool import Placed
from classifier.model.attributes import TASK_ID, read_attribute
from classifier.model.errors import Rejected, UsageError
from classifier.model.prose import plural
from classifier.model.spans import Fragment, Trace
from classifier.pipeline.runs import RunReader
from classifier.rubric.values import clean_text

_RECORD_ID = re.compile(r"([0-9a-f]{32})-([0-9a-f]{16})")
_WHOLE_ID = re.compile(r"(?:0x|tr-)?([0-9a-f]{32}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})")
_BASE64_ID = re.compile(r"[\w+/-]{22}==")
_PART_OF_ID = re.compile(r"[0-9a-f]{4,31}")
_PLAIN = re.compile(r"[\w .:/-]*[a-z_][\w .:/-]*", re.ASCII | re.IGNORECASE)
"""Text that every encoding stores as it is. A number may be stored as one, and JSON escapes other characters."""
_MAX_LISTED = 10


class Piece(NamedTuple):
    """Fragments that are classified together. On a topic, a trace that paused or was split may have several."""

    fragments: Sequence[Fragment]
    incomplete_reason: str | None = None
    run_ids: Sequence[str] | None = None
    """The span ids of the runs that the worker gives a record for; None for all."""

    def trace(self, reader: RunReader) -> Trace:
        """Raises Rejected."""
        trace = reader.trace(self.fragments)
        trace.incomplete_reason = self.incomplete_reason or trace.incomplete_reason
        return trace


class Found(NamedTuple):
    where: str
    pieces: list[Piece]
    notes: Sequence[str] = ()


class Wanted:
    """What was typed for a trace."""

    def __init__(self, text: str, reader: RunReader) -> None:
        self.text, self._reader = text.strip(), reader
        self.trace_id: str | None = None
        """Set when it is a whole id."""
        self.span_id: str | None = None
        """Set when it is a record's id, which names one run."""
        lower = self.text.lower()
        if not lower:
            raise UsageError("TRACE_ID is empty. Give a record's `trace_id`, as `runs` lists them.")
        if found := _RECORD_ID.fullmatch(lower):
            self.trace_id, self.span_id = found.groups()
        elif found := _WHOLE_ID.fullmatch(lower):
            self.trace_id = found[1].replace("-", "")
        elif _BASE64_ID.fullmatch(self.text):
            self.trace_id = id_from_text(self.text, TRACE_ID_BYTES).hex()
        self._start = lower if _PART_OF_ID.fullmatch(lower) else None
        self._literal = self.text.encode() if _PLAIN.fullmatch(self.text) else b""

    def rank(self, fragments: Sequence[Fragment]) -> int:
        """How well a trace matches: 3 by its whole id, 2 by a task id, 1 by a part of its id, and 0 not at all."""
        trace_id = fragments[0].trace_id
        if trace_id == self.trace_id:
            return 3
        if self._names_task(fragments):
            return 2
        # Some viewers leave off an id's leading zeros.
        return 1 if self._start and (trace_id.startswith(self._start) or trace_id.lstrip("0") == self._start) else 0

    def _names_task(self, fragments: Sequence[Fragment]) -> bool:
        if not any(self._literal in fragment.payload for fragment in fragments):
            return False
        try:
            runs = self._reader.runs(self._reader.trace(fragments))[0]
        except Rejected:
            return False
        aliases = self._reader.settings.runs.attribute_aliases
        return any(clean_text(read_attribute(run.attributes, TASK_ID, aliases)) == self.text for run in runs)


def find_trace(wanted: Wanted, traces: Iterable[Placed]) -> Placed | None:
    """The best match among traces, or their parts. Raises UsageError when several match as well."""
    best, first, places = 1, None, dict[str, str]()
    for where, fragments in traces:
        rank = wanted.rank(fragments)
        if rank > best:
            best, first, places = rank, None, {}
        if rank == best:
            first = first or (where, list(fragments))
            places.setdefault(fragments[0].trace_id, where)
    if len(places) > 1:
        listed = [f"{trace_id}  in {where}" for trace_id, where in list(places.items())[:_MAX_LISTED]]
        listed += [f"and {len(places) - _MAX_LISTED:,} more"] * (len(places) > _MAX_LISTED)
        how = "is the task of" if best == 2 else "starts the id of"
        raise UsageError("\n  ".join([f"{wanted.text!r} {how} {plural(len(places), 'trace')}. Name one:", *listed]))
    return first
