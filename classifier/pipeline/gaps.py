"""Whether a run may have lost spans in a gap of the input: to retention, an offset reset or lost state.

Spans are exported as they end, so a gap takes a run's first steps. The rest, with its root, can look whole.
"""

from collections.abc import Container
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
    parts = (*run.calls, *run.model_calls, *run.retrievals)
    steps = sorted((span.start_ns, span.end_ns) for part in parts if (span := spans.get(part.span_id or "")))
    if run.incomplete_reason or not steps or run.start_ns is None or run.end_ns is None:
        return False
    if run.model_calls and not _shows_first_turn(run, spans.keys()):
        return False
    if not run.model_calls and any(call.span_id == run.span_id for call in run.calls):
        return False  # They are known only from the top span's messages.
    models = [(span.start_ns, span.end_ns) for call in run.model_calls if (span := spans.get(call.span_id or ""))]
    shortest = min(end - start for start, end in models or steps)
    ends = accumulate((end for _, end in steps), max)
    pauses = [max(0, start - end) for (start, _), end in zip([*steps[1:], (run.end_ns, 0)], ends, strict=True)]
    if not in_order and max(pauses) > max(shortest, _ORDINARY_PAUSE_NS):
        return False
    # No turn would fit before the first that is in sight. A history that starts there excuses a slower start.
    is_vouched_for = run.model_calls and run.conversation.gap is None
    room = max(shortest, _ORDINARY_PAUSE_NS) if is_vouched_for else shortest // 4
    return min(models or steps)[0] - run.start_ns <= min(pauses) + room


def _shows_first_turn(run: Run, span_ids: Container[str]) -> bool:
    """Whether the first model call in sight can be the run's first, and has the tool calls that it made."""
    first, conversation = run.model_calls[0], run.conversation
    own = [call.span_id for call in run.model_calls if call.span_id in span_ids and call.span_id != run.span_id]
    if len(set(own)) < len(own) or any(call.position < first.position for call in run.calls):
        return False  # A turn was restored from a later call's history.
    if conversation.gap is None and not any(
        said.role == "user" and 0 < said.position < first.position for said in conversation.messages
    ):
        return False
    # Google ADK and the Vercel AI SDK end a model's span after its tools' spans, so those can be lost without it.
    has_span = {call.span_id in span_ids and call.span_id not in own for call in run.calls}
    if len(has_span) > 1:
        return False
    if made := [call for call in run.calls if call.turn == first.turn]:
        return True in has_span or made[0].outcome in ("ok", "failed")
    if len(run.model_calls) == 1:
        return not run.calls and run.ending != "other_error"
    return first.requested_tools is False and conversation.gap is None
