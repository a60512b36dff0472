"""Whether a run may have lost spans in a gap of the input: to retention, an offset reset or lost state.

Spans are exported as they end, so a gap takes a run's first steps. The rest, with its root, can look whole.
"""

from itertools import accumulate

from classifier.model.run import Run
from classifier.model.spans import Trace

_EXPORT_SECONDS = 60
"""How long a span may take to reach Kafka, through an SDK's batches, a tail sampler and retries."""
_CLOCK_SECONDS = 2
_ORDINARY_PAUSE_NS = 250_000_000


def may_reach_back(run: Run, opened_at: float, lost_before: float) -> bool:
    """Whether a run whose trace's first message came at `opened_at` may have begun before `lost_before`."""
    if run.start_ns is None or run.end_ns is None:
        return False
    start, end = run.start_ns / 1e9, run.end_ns / 1e9
    if lost_before + _CLOCK_SECONDS < start < opened_at + _CLOCK_SECONDS:
        return False
    # The spans' own clock may be anything, as when old traces are published, so only their duration is used.
    return opened_at - (end - start) - _EXPORT_SECONDS <= lost_before


def shows_every_step(run: Run, trace: Trace, *, in_order: bool) -> bool:
    """Whether a run plainly lacks no step. If its messages came `in_order`, only its first steps are in doubt."""
    spans = {span.span_id: span for span in trace.spans}
    models = [spans[call.span_id] for call in run.model_calls if call.span_id in spans]
    if run.incomplete_reason or not models or run.start_ns is None or run.end_ns is None:
        return False
    own = [span.span_id for span in models if span.span_id != run.span_id]
    if len(set(own)) < len(own):
        return False  # A turn was restored from a later call's history.
    first_call, shortest = run.model_calls[0], min(span.end_ns - span.start_ns for span in models)
    # Google ADK and the Vercel AI SDK end a model's span after its tools' spans, so those can be lost without it.
    has_span = {call.span_id in spans and call.span_id not in own for call in run.calls}
    first_calls = [call for call in run.calls if call.turn == first_call.turn]
    shows_first_calls = first_calls and (True in has_span or first_calls[0].outcome in ("ok", "failed"))
    if len(run.model_calls) == 1:
        made_none = not run.calls and run.ending != "other_error"
    else:
        made_none = first_call.requested_tools is False and run.conversation.gap is None
    if len(has_span) > 1 or not (shows_first_calls or made_none):
        return False
    if any(call.position < first_call.position for call in run.calls):
        return False
    parts = (*run.calls, *run.model_calls, *run.retrievals)
    steps = sorted(
        (spans[part.span_id].start_ns, spans[part.span_id].end_ns) for part in parts if part.span_id in spans
    )
    ends = accumulate((end for _, end in steps), max)
    pauses = [max(0, start - end) for (start, _), end in zip([*steps[1:], (run.end_ns, 0)], ends, strict=True)]
    if not in_order and max(pauses) > max(shortest, _ORDINARY_PAUSE_NS):
        return False
    conversation = run.conversation
    if conversation.gap is None:
        # The first model call that is in sight was the answer to what the user had just said.
        return any(said.role == "user" and 0 < said.position < first_call.position for said in conversation.messages)
    # No model call would fit before the first that is in sight.
    return min(span.start_ns for span in models) - run.start_ns <= min(pauses) + shortest // 4
