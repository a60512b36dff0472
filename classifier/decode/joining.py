"""Gathering the fragments of a message that was decoded a part at a time."""

from io import BytesIO

from classifier.config.settings.limits import LimitSettings
from classifier.decode.rejections import too_many_traces
from classifier.model.spans import Fragment

MAX_TRACES = 50_000


class Joined:
    """One fragment for each trace and kind. Exports end to end are one export, so payloads are simply joined."""

    def __init__(self, message_bytes: int, limits: LimitSettings) -> None:
        self._room = limits.max_message_bytes + message_bytes // 8
        self._joined: dict[object, tuple[Fragment, BytesIO]] = {}

    def add(self, part: Fragment) -> None:
        """The part is used up. Raises Rejected when the message has grown too much in being split by trace."""
        key = len(self._joined) if part.kind == "transcript" else (part.trace_id, part.kind)
        whole, payload = self._joined.setdefault(key, (part, BytesIO()))
        self._room -= payload.write(part.payload)
        if whole is not part:
            whole.span_count += part.span_count
            whole.has_root |= part.has_root
            whole.service_name = (part.has_root and part.service_name) or whole.service_name or part.service_name
        part.payload, part.parsed = b"", None
        if self._room < 0 or len(self._joined) > MAX_TRACES:
            raise too_many_traces()

    def fragments(self) -> list[Fragment]:
        for whole, payload in self._joined.values():
            whole.payload = payload.getvalue()
        return [whole for whole, _ in self._joined.values()]
