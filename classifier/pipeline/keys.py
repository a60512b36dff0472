"""Whether a message's key keeps its trace on one partition, and what can be trusted when it does not."""

from collections.abc import Sequence
from itertools import pairwise

from classifier.assemble.triage import Keying
from classifier.config.settings.assembly import AssemblySettings
from classifier.decode.otlp.ids import TRACE_ID_BYTES, id_from_text
from classifier.model.run import Run
from classifier.model.spans import Fragment, Trace

_LONGEST_KEY = 64
_MAX_DISTRUSTED = 1000
_ORDINARY_PAUSE_NS = 250_000_000


class KeyCheck:
    """A trace id counts in any spelling.

    Some producers key a batch by its first span's trace. One of their batches may happen to hold only that trace,
    whose other spans went elsewhere, so a service that was seen to do this is distrusted for a while.
    """

    def __init__(self, settings: AssemblySettings) -> None:
        self._settings = settings
        self._distrusted_until: dict[str | None, float] = {}

    def keying(self, key: bytes | None, fragments: Sequence[Fragment], time: float) -> Keying:
        if len(fragments) == 1 and key == fragments[0].trace_id.encode() and not self._distrusted_until:
            return "trace"
        traced = [fragment for fragment in fragments if fragment.kind != "transcript"]
        if not traced or self._settings.whole_traces or (key and self._settings.trust_keys):
            return "trace"
        if not key:
            return "none"
        named = id_from_text(key[:_LONGEST_KEY].decode("latin-1").strip('"'), TRACE_ID_BYTES).hex(), key[:17].hex()
        own = [fragment for fragment in traced if fragment.trace_id in named]
        if own and len(own) < len(traced) and len(self._distrusted_until) < _MAX_DISTRUSTED:
            self._distrusted_until[own[0].service_name] = time + self._settings.idle_seconds
        return (
            "trace"
            if len(own) == len(traced) and self._distrusted_until.get(own[0].service_name, 0) < time
            else "other"
        )


def shows_every_step(run: Run, trace: Trace) -> bool:
    """Whether a run that came in one message, with its root, plainly lacks no step.

    Spans are exported as they end, so a batch with the root has the run's last steps, and the doubt is over its first.
    """
    spans = {span.span_id: span for span in trace.spans}
    models = [spans[call.span_id] for call in run.model_calls if call.span_id in spans]
    if run.incomplete_reason or not models or run.start_ns is None:
        return False
    own = [span.span_id for span in models if span.span_id != run.span_id]
    if len(set(own)) < len(own):
        return False  # A turn was restored from a later call's history, so its spans may be on another partition.
    parts = (*run.calls, *run.model_calls, *run.retrievals)
    steps = sorted(
        (spans[part.span_id].start_ns, spans[part.span_id].end_ns) for part in parts if part.span_id in spans
    )
    first, shortest = min(span.start_ns for span in models), min(span.end_ns - span.start_ns for span in models)
    pause = max(shortest, _ORDINARY_PAUSE_NS)
    if any(start - end > pause for (_, end), (start, _) in pairwise(steps)):
        return False
    if any(call.position < run.model_calls[0].position for call in run.calls):
        return False
    conversation = run.conversation
    if conversation.gap is None:
        # The first model call that is in sight was the answer to what the user had just said.
        return any(
            said.role == "user" and 0 < said.position < run.model_calls[0].position for said in conversation.messages
        )
    return first - run.start_ns <= shortest // 4
