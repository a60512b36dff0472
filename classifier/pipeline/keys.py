"""Whether a message's key keeps its trace on one partition, and what can be trusted when it does not."""

from collections.abc import Sequence
from itertools import pairwise

from classifier.assemble.triage import Keying
from classifier.decode.otlp.ids import TRACE_ID_BYTES, id_from_text
from classifier.model.run import Run
from classifier.model.spans import Fragment, Trace

_LONGEST_KEY = 64
_ORDINARY_PAUSE_NS = 250_000_000


def keying_of(key: bytes | None, fragments: Sequence[Fragment]) -> Keying:
    """A trace id counts in any spelling. A batch of several traces has no such key, even if it bears one's id."""
    if len(fragments) == 1 and key == fragments[0].trace_id.encode():
        return "trace"
    trace_ids = {fragment.trace_id for fragment in fragments if fragment.kind != "transcript"}
    if not trace_ids:
        return "trace"
    if not key:
        return "none"
    spelt = id_from_text(key[:_LONGEST_KEY].decode("latin-1").strip('"'), TRACE_ID_BYTES)
    return "trace" if len(trace_ids) == 1 and trace_ids <= {spelt.hex(), key[:_LONGEST_KEY].hex()} else "other"


def shows_every_step(run: Run, trace: Trace) -> bool:
    """Whether a run that came in one message, with its root, plainly lacks no step.

    Spans are exported as they end, so a batch with the root has the run's last steps, and the doubt is over its first.
    """
    spans = {span.span_id: span for span in trace.spans}
    models = [spans[call.span_id] for call in run.model_calls if call.span_id in spans]
    if run.incomplete_reason or not models or run.start_ns is None:
        return False
    parts = (*run.calls, *run.model_calls, *run.retrievals)
    steps = sorted((spans[part.span_id].start_ns, spans[part.span_id].end_ns) for part in parts if part.span_id in spans)
    first, shortest = min(span.start_ns for span in models), min(span.end_ns - span.start_ns for span in models)
    pause = max(shortest, _ORDINARY_PAUSE_NS)
    if any(start - end > pause for (_, end), (start, _) in pairwise(steps)):
        return False
    if any(call.position < run.model_calls[0].position for call in run.calls):
        return False
    conversation = run.conversation()
    if conversation.gap is None:
        # The first model call that is in sight was the answer to what the user had just said.
        return any(said.role == "user" and said.position == 1 for said in conversation.messages)
    return first - run.start_ns <= shortest // 4
