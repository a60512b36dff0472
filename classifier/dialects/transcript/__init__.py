"""A whole run in one message. docs/inputs.md gives the format."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

from classifier.decode.fields import time_ns
from classifier.dialects.builder import Agent, Event, History, build_run
from classifier.dialects.content.exchange import read_usage
from classifier.dialects.content.values import read_label, read_value
from classifier.dialects.transcript.agents import Events
from classifier.model.attributes import REFERENCE, with_aliases
from classifier.model.missing import CONTEXT_MISSING, SPANS_MISSING
from classifier.model.run import NO_ATTRIBUTES, Evaluation, Run


def read_transcript(
    trace_id: str,
    transcript: dict[str, Any],
    ordinal: int = 0,
    aliases: Mapping[str, str] = NO_ATTRIBUTES,
    conversation_keys: Sequence[str] = (),
) -> Run:
    """`ordinal` tells apart several transcripts that share a trace id. Raises Rejected, naming the message."""
    span_id = hashlib.sha256(f"{trace_id}/{ordinal}".encode()).hexdigest()[:16]
    attributes = with_aliases({**_object(transcript.get("attributes")), **_reference(transcript)}, aliases)
    listed = Events(span_id)
    top = listed.add(transcript, Agent(read_label(attributes, "gen_ai.agent.name")))
    if (judge := transcript.get("judge")) is not None:
        listed.events.append(Event(Evaluation(name="judge", result=read_value(judge), span_id=span_id)))
    whole = transcript.get("complete") is not False
    gap = CONTEXT_MISSING if top.exchange.hidden_calls is None and top.summarised else top.exchange.hidden_calls
    history = History(gap=gap if whole else SPANS_MISSING)
    run = build_run(trace_id, span_id, listed.events, top.end, history, attributes, conversation_keys)

    if not whole:
        run.stop_cause, run.incomplete_reason = SPANS_MISSING, SPANS_MISSING.reason
    run.hidden_calls, run.offered_tools = listed.hidden_calls, lambda: top.exchange.tools
    run.start_ns, run.end_ns = time_ns(transcript.get("started_at")), time_ns(transcript.get("ended_at"))
    declared_format = _object(transcript.get("response_format"))
    if declared_format.get("type") in ("json_object", "json_schema") or attributes.get("gen_ai.output.type") == "json":
        run.output_type = "json"
    run.output_schema = _object(_object(declared_format.get("json_schema")).get("schema")) or None
    model = read_label(transcript, "model") or read_label(attributes, "gen_ai.request.model")
    for reply in run.model_calls:
        reply.model = reply.model or model
    run.model = model or next((reply.model for reply in top.exchange.model_calls if reply.model), None)
    if (usage := read_usage(transcript.get("usage"))) != (None, None):
        run.input_tokens, run.output_tokens = usage
    return run


def _object(value: Any) -> Mapping[str, Any]:
    return value if type(value) is dict else {}


def _reference(transcript: dict[str, Any]) -> dict[str, Any]:
    """What the judge expected, as the attributes that a span would carry. Any other shape is the harness's own."""
    given = _object(transcript.get("reference"))
    return {REFERENCE + key: value for key, value in given.items() if value is not None}
