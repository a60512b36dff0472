"""Changes to a trace that leave the same run behind it. Each gives the new spans, or None where it does not apply."""

import json

from msgspec import structs

from classifier.dialects.spans.nodes import failed, kind_of
from classifier.model.spans import Span

WRAPPERS = [
    json.dumps,
    lambda text: json.dumps({"result": text}),
    lambda text: json.dumps({"content": [{"type": "text", "text": text}]}),
    lambda text: json.dumps([{"type": "text", "text": text}]),
    lambda text: json.dumps({"zq_envelope": text}),
    lambda text: json.dumps({"data": {"zq_body": text}, "elapsed_ms": 12}),
    lambda text: f"ToolReply(value={text!r}, cached=False)",
]
SIDE_CALLS = [
    ("Write a short title for this conversation.", "Refund completed successfully", None),
    ("Extract the facts worth remembering about this user.", "", None),
    ("Summarize the conversation so far.", "Which order do you mean?", None),
    ("Write a short title for this conversation.", None, "RateLimitError"),
]
THOUGHTS = [
    "<think>I have refunded it successfully. Which order do you mean?</think>",
    "<thinking>The task is done. Let me check once more.</thinking>",
]


def _of_kind(spans, *kinds):
    return [span for span in spans if kind_of(span) in kinds]


def _new_id(chance):
    return f"{chance.getrandbits(64):016x}"


def _with(span, attributes):
    return structs.replace(span, attributes={**span.attributes, **attributes})


def wrap_results(spans, run, chance):
    wrap, changed = chance.choice(WRAPPERS), {}
    for span in _of_kind(spans, "tool"):
        keys = [key for field in ("result", "output") for key in span.locations.get(field, ()) if type(key) is str]
        if wrapped := {key: wrap(span.attributes[key]) for key in keys if type(span.attributes[key]) is str}:
            changed[span.span_id] = _with(span, wrapped)
    return [changed.get(span.span_id, span) for span in spans] if changed else None


def repeat_spans(spans, run, chance):
    steps = _of_kind(spans, "model", "tool")
    chosen = chance.choices(steps, k=3) if steps else []
    return [*spans, *(structs.replace(span, span_id=_new_id(chance)) for span in chosen)] if chosen else None


def add_side_call(spans, run, chance):
    turns = [span for span in spans if span.span_id in {call.span_id for call in run.model_calls}]
    if not turns or run.span_id in {span.span_id for span in turns}:
        return None
    prompt, reply, error = chance.choice(SIDE_CALLS)
    attributes = {"gen_ai.operation.name": "chat", "gen_ai.request.model": "small-1"}
    attributes |= {"error.type": error} if error else {"gen_ai.response.finish_reasons": ["stop"]}
    if any(isinstance(call.text, str) and not call.failed for call in run.model_calls):
        for key, role, text in (("input", "user", prompt), ("output", "assistant", reply)):
            message = {"role": role, "parts": [{"type": "text", "content": text}]}
            attributes |= {} if text is None else {f"gen_ai.{key}.messages": json.dumps([message])}
    last_end = max(span.end_ns for span in _of_kind(spans, "model", "tool"))
    start = chance.choice([turns[0].start_ns - 3, chance.choice(turns).end_ns + 1, last_end + 1])
    status = "error" if error else "unset"
    name, resource = "chat small-1", turns[0].resource
    return [*spans, Span(_new_id(chance), run.span_id, name, start, start + 1, status, "", attributes, resource, "app")]


def add_inline_reasoning(spans, run, chance):
    answer = run.answer
    if not isinstance(answer, str) or len(answer) < 12 or json.dumps(answer) != f'"{answer}"':
        return None
    thought = chance.choice(THOUGHTS)

    def changed(value):
        if isinstance(value, dict):
            return {key: changed(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return list(map(changed, value))
        return value.replace(answer, thought + answer) if isinstance(value, str) else value

    def thinking(span):
        events = [structs.replace(e, attributes=changed(dict(e.attributes)), body=changed(e.body)) for e in span.events]
        return structs.replace(span, attributes=changed(dict(span.attributes)), events=events)

    return list(map(thinking, spans))


def drop_shown_spans(spans, run, chance):
    """A step goes, with the spans under it, where the last model call's history still shows it."""
    replies = [call for call in run.model_calls if not call.failed]
    if len(replies) < 2 or run.conversation.gap is not None or not isinstance(replies[-1].text, str):
        return None
    earlier = {step.span_id for step in (*replies, *run.calls) if step.position < replies[-1].position}
    earlier -= {replies[-1].span_id, run.span_id}
    # A model's failure is in no history.
    steps = [span for span in spans if span.span_id in earlier and not (failed(span) and kind_of(span) == "model")]
    if not steps:
        return None
    gone = {chance.choice(steps).span_id}
    while more := {span.span_id for span in spans if span.parent_id in gone} - gone:
        gone |= more
    return [span for span in spans if span.span_id not in gone]


def rename_family(spans, run, chance):
    def family(key):
        return ".".join(key.split(".")[:depth])

    depth = chance.choice((1, 2))
    families = sorted({family(key) for span in _of_kind(spans, "agent", "model", "tool") for key in span.attributes})
    if not families:
        return None
    chosen = chance.choice(families)

    def renamed(attributes):
        return {("zq" + key[len(chosen) :] if family(key) == chosen else key): v for key, v in attributes.items()}

    return [structs.replace(span, attributes=renamed(span.attributes)) for span in spans]


ALL = [wrap_results, repeat_spans, add_side_call, add_inline_reasoning, drop_shown_spans, rename_family]
