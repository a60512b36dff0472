"""The shape of a trace so far, from ids and times alone."""

from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from classifier.assemble.state import Marker
from classifier.decode.otlp.protobuf import NO_SPAN, PARENT_IS_REMOTE, groups
from classifier.model.spans import Fragment


class TraceOutline:
    """Tells whether spans are plainly still to come. It leaves each fragment parsed, for `build_trace` to reuse."""

    __slots__ = ("_awaited", "_earlier_end_ns", "_present", "fragments", "stale_spans")

    def __init__(self, earlier: Marker | None) -> None:
        self.fragments = 0
        self.stale_spans = 0
        """Those that had ended when the trace's recorded runs did, and so belong to no later turn."""
        self._earlier_end_ns = (earlier.ended_ms + 1) * 1_000_000 if earlier else -1
        self._present = {b"", NO_SPAN, *(map(bytes.fromhex, earlier.run_ids) if earlier else ())}
        self._awaited: set[bytes] = set()

    @property
    def awaits_spans(self) -> bool:
        return bool(self._awaited)

    def add(self, fragment: Fragment, *, follow_logs: bool) -> None:
        """With `follow_logs`, a span that a log event names is awaited like a parent."""
        self.fragments += 1
        present, awaited = self._present, self._awaited
        if fragment.kind == "spans":
            fragment.parsed = TracesData.FromString(fragment.payload)
            for _, _, spans in groups(fragment.parsed):
                for span in spans[:]:  # A slice is quicker to walk than protobuf's own container.
                    present.add(span_id := span.span_id)
                    awaited.discard(span_id)
                    if span.end_time_unix_nano < self._earlier_end_ns:
                        self.stale_spans += 1
                    elif (parent := span.parent_span_id) not in present and not span.flags & PARENT_IS_REMOTE:
                        awaited.add(parent)
        elif fragment.kind == "logs" and follow_logs:
            fragment.parsed = LogsData.FromString(fragment.payload)
            named = {event.span_id for _, _, events in groups(fragment.parsed) for event in events}
            awaited |= named - present
