"""What describes a run, as against what happened in it: its attributes, labels, output format and weight."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Final

from classifier.dialects.content.values import label, read_label, read_value
from classifier.dialects.conventions.lookup import Conventions, read_first, read_name_at
from classifier.dialects.spans.agents import AgentSpans
from classifier.dialects.spans.turns import Turn, token_count
from classifier.model.run import Run
from classifier.model.spans import Span

MAX_ANCESTORS = 64

_OT_ENTRY: Final = re.compile(r"(?:^|,)\s*ot=([^,]*)")
_THRESHOLD: Final = re.compile(r"(?:^|;)th:([0-9a-f]{1,14})\s*(?:;|$)")
_THRESHOLD_DIGITS: Final = 14
_LARGEST: Final = 2**56


def read_attributes(agent: AgentSpans, first: Span) -> dict[str, Any]:
    """The top span's, over those of the spans that stand for the same agent, its ancestors and its resource."""
    above: list[Span] = []
    node = agent.tops[0].parent if agent.tops else None
    while node is not None and len(above) < MAX_ANCESTORS:
        above.append(node.span)
        node = node.parent
    attributes = dict(first.resource)
    for span in reversed([*agent.spans, *above]):
        attributes.update(span.attributes)
    return attributes


def describe(run: Run, agent: AgentSpans, turns: Sequence[Turn], conventions: Conventions) -> None:
    """Fill in what the run's attributes leave open from its spans."""
    run.agent_name = run.agent_name or agent.name
    if not agent.tops:  # the steps of a run that lost its top may still name their agent
        steps = (span for step in (*agent.models, *agent.tools) for span in step.spans)
        run.agent_name = run.agent_name or next(
            filter(None, (label(s.attributes.get("gen_ai.agent.name")) for s in steps)), None
        )
    run.model = next((turn.call.model for turn in turns if turn.call.model), None)
    run.model = run.model or read_label(run.attributes, *conventions.model_keys)
    if run.input_tokens is None or run.incomplete_reason:
        run.input_tokens = token_count(agent.spans, "input_tokens")
    if run.output_tokens is None or run.incomplete_reason:
        run.output_tokens = token_count(agent.spans, "output_tokens")
    _set_output_format(run, [*agent.spans, *(turns[-1].step.spans if turns else ())])


def conversation_id(
    attributes: Mapping[str, Any], agent: AgentSpans, turns: Sequence[Turn], conventions: Conventions
) -> str | None:
    stated = read_label(attributes, *conventions.conversation_keys)
    return stated or read_name_at([*agent.spans, *(turns[0].step.spans if turns else ())], "conversation_id")


def _set_output_format(run: Run, spans: list[Span]) -> None:
    schema = read_value(read_first(spans, "output_schema"))
    declared = read_first(spans, "output_type") in ("json", "json_object", "json_schema")
    parameters = read_first(spans, "parameters")
    if type(parameters) is str and '"response_format"' in parameters and type(parsed := read_value(parameters)) is dict:
        wanted = parsed.get("response_format")
        if type(wanted) is dict and wanted.get("type") in ("json_object", "json_schema"):
            declared, named = True, wanted.get("json_schema")
            schema = named.get("schema") if type(named) is dict else None
    run.output_schema = schema if type(schema) is dict else None
    run.output_type = "json" if declared or run.output_schema else None


def sampling_weight(stated: Any, trace_states: Iterable[str]) -> float:
    """From an attribute's value if that is a weight, else from the first tracestate that has a threshold, else 1.

    OpenTelemetry's `th` is the share of traces that a sampler rejects, as a fraction in hexadecimal.
    """
    try:
        if type(stated) in (int, float, str) and 1 <= float(stated) <= _LARGEST:
            return float(stated)
    except (ValueError, OverflowError):
        pass
    for state in filter(None, trace_states):
        if (entry := _OT_ENTRY.search(state)) and (threshold := _THRESHOLD.search(entry[1])):
            return round(_LARGEST / (_LARGEST - int(threshold[1].ljust(_THRESHOLD_DIGITS, "0"), 16)), 6)
    return 1.0
