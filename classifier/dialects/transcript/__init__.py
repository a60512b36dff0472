"""A whole run in one message. docs/inputs.md gives the format."""

import hashlib
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from classifier.decode.times import time_ns
from classifier.dialects.content.exchange import read_usage
from classifier.dialects.content.labels import read_label, set_labels
from classifier.dialects.content.values import read_value
from classifier.dialects.transcript.agents import Steps, read_agent
from classifier.model.attributes import REFERENCE, with_aliases
from classifier.model.missing import CONTEXT_MISSING, SPANS_MISSING
from classifier.model.run import NO_ATTRIBUTES, Conversation, Evaluation, Run


def read_transcript(
    trace_id: str,
    transcript: dict[str, Any],
    ordinal: int = 0,
    aliases: Mapping[str, str] = NO_ATTRIBUTES,
    conversation_keys: Sequence[str] = (),
) -> Run:
    """`ordinal` tells apart several transcripts that share a trace id. Raises Rejected, naming the message."""
    span_id = hashlib.sha256(f"{trace_id}/{ordinal}".encode()).hexdigest()[:16]
    top, steps = read_agent(transcript, span_id), Steps(span_id)
    steps.add(top)
    end = top.end

    whole = transcript.get("complete") is not False
    gap = CONTEXT_MISSING if top.gap is None and top.summarised else top.gap
    judge = transcript.get("judge")
    verdict = Evaluation(position=steps.position + 1, name="judge", result=read_value(judge), span_id=span_id)
    attributes = with_aliases({**_object(transcript.get("attributes")), **_reference(transcript)}, aliases)
    declared_format = _object(transcript.get("response_format"))
    wants_json = declared_format.get("type") in ("json_object", "json_schema")
    model = read_label(transcript, "model") or read_label(attributes, "gen_ai.request.model")
    for reply in steps.model_calls:
        reply.model = reply.model or model
    input_tokens, output_tokens = read_usage(transcript.get("usage"))
    if input_tokens is None and output_tokens is None:
        input_tokens = _total([reply.input_tokens for reply in steps.model_calls])
        output_tokens = _total([reply.output_tokens for reply in steps.model_calls])
    run = Run(
        trace_id=trace_id,
        span_id=span_id,
        ending=end.ending,
        answer=end.answer,
        calls=steps.calls,
        model_calls=steps.model_calls,
        sub_agents=steps.sub_agents,
        evaluations=() if judge is None else (verdict,),
        conversation=partial(Conversation, messages=top.exchange.messages, gap=gap if whole else SPANS_MISSING),
        offered_tools=lambda: top.exchange.tools,
        stopped_on_tool=end.stopped_on_tool,
        stop_cause=end.cause if whole else SPANS_MISSING,
        output_type="json" if wants_json or attributes.get("gen_ai.output.type") == "json" else None,
        output_schema=_object(_object(declared_format.get("json_schema")).get("schema")) or None,
        incomplete_reason=None if whole else SPANS_MISSING.reason,
        hidden_calls=steps.hidden_calls,
        attributes=attributes,
        model=model or next((reply.model for reply in top.exchange.model_calls if reply.model), None),
        start_ns=time_ns(transcript.get("started_at")),
        end_ns=time_ns(transcript.get("ended_at")),
        input_tokens=input_tokens,
        output_tokens=output_tokens,
    )
    set_labels(run, conversation_keys)
    return run


def _object(value: Any) -> Mapping[str, Any]:
    return value if type(value) is dict else {}


def _reference(transcript: dict[str, Any]) -> dict[str, Any]:
    """What the judge expected, as the attributes that a span would carry. Any other shape is the harness's own."""
    given = _object(transcript.get("reference"))
    return {REFERENCE + key: value for key, value in given.items() if value is not None}


def _total(counts: Sequence[int | None]) -> int | None:
    """A sum that leaves some replies out would understate."""
    return sum(count or 0 for count in counts) if counts and None not in counts else None
