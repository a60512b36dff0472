"""What describes a run, as against what happened in it: its attributes, labels and declared output format."""

from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import Any

from classifier.dialects.content.messages import label
from classifier.dialects.content.values import read_value
from classifier.dialects.spans.agents import AgentSpans
from classifier.dialects.spans.turns import INPUT_TOKENS, MODEL_NAMES, OUTPUT_TOKENS, Turn, first_of, token_count
from classifier.model.run import Run
from classifier.model.spans import Span

MAX_ANCESTORS = 64
_CONVERSATION_KEYS = [
    "gen_ai.conversation.id",
    "session.id",
    "traceloop.association.properties.thread_id",
    "gcp.vertex.agent.session_id",
    "ai.settings.context.sessionId",
    "ai.telemetry.metadata.sessionId",
]


def with_aliases(attributes: Mapping[str, Any], aliases: Mapping[str, str]) -> Mapping[str, Any]:
    found = {ours: attributes[theirs] for ours, theirs in aliases.items() if theirs in attributes}
    return {**attributes, **found} if found else attributes


def read_attributes(lane: AgentSpans, first: Span) -> dict[str, Any]:
    """The top span's, over those of the spans that stand for the same agent, its ancestors and its resource."""
    above: list[Span] = []
    node = lane.tops[0].parent if lane.tops else None
    while node is not None and len(above) < MAX_ANCESTORS:
        above.append(node.span)
        node = node.parent
    attributes = dict(first.resource)
    for span in reversed([*lane.spans, *above]):
        attributes.update(span.attributes)
    return attributes


def set_labels(run: Run, lane: AgentSpans, turns: Sequence[Turn]) -> None:
    attributes = run.attributes
    spans = [*lane.spans, *(turns[0].step.spans if turns else ())]
    run.environment = _label(attributes, "deployment.environment.name", "deployment.environment")
    run.service_name = _label(attributes, "service.name")
    run.version = _label(attributes, "gen_ai.agent.version", "service.version")
    run.agent_name = _label(attributes, "gen_ai.agent.name") or lane.name
    run.model = next((turn.call.model for turn in turns if turn.call.model), None) or _label(attributes, *MODEL_NAMES)
    run.conversation_id = _label(attributes, *_CONVERSATION_KEYS) or label(first_of(spans, _CONVERSATION_KEYS))
    run.input_tokens = _total(run, "input_tokens", lane, INPUT_TOKENS)
    run.output_tokens = _total(run, "output_tokens", lane, OUTPUT_TOKENS)
    _set_output_format(run, [*lane.spans, *(turns[-1].step.spans if turns else ())])


def _label(attributes: Mapping[str, Any], *keys: str) -> str | None:
    for key in filter(attributes.__contains__, keys):
        value = attributes[key]
        if type(value) is str and value:
            return value
        if type(value) in (int, float) and abs(value) < 2**64:
            return str(value)
    return None


def _total(run: Run, field: str, lane: AgentSpans, keys: list[str]) -> int | None:
    """A sum with a part missing is no total, so the agent's own figure stands in."""
    counts = list(map(attrgetter(field), run.model_calls))
    if None in counts:
        counts = [
            count for count, call in zip(counts, run.model_calls, strict=True) if not (count is None and call.failed)
        ]
    whole = counts and None not in counts and run.incomplete_reason is None
    return sum(counts) if whole else token_count(lane.spans, keys)


def _set_output_format(run: Run, spans: list[Span]) -> None:
    schema = read_value(first_of(spans, ("ai.schema", "gen_ai.request.structured_output_schema")))
    declared = first_of(spans, ("gen_ai.output.type",)) in ("json", "json_object", "json_schema")
    parameters = first_of(spans, ("llm.invocation_parameters",))
    if type(parameters) is str and '"response_format"' in parameters and type(parsed := read_value(parameters)) is dict:
        wanted = parsed.get("response_format")
        if type(wanted) is dict and wanted.get("type") in ("json_object", "json_schema"):
            declared, named = True, wanted.get("json_schema")
            schema = named.get("schema") if type(named) is dict else None
    run.output_schema = schema if type(schema) is dict else None
    run.output_type = "json" if declared or run.output_schema else None
