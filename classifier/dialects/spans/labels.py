"""What describes a run, as against what happened in it: its attributes, labels and declared output format."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from classifier.dialects.content.labels import read_label, set_labels
from classifier.dialects.content.values import label, read_value
from classifier.dialects.conventions.lookup import Conventions, read_first, read_name_at
from classifier.dialects.spans.agents import AgentSpans
from classifier.dialects.spans.turns import Turn, token_count
from classifier.model.run import Run
from classifier.model.spans import Span

MAX_ANCESTORS = 64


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
    set_labels(run, conventions.conversation_keys)
    spans = [*agent.spans, *(turns[0].step.spans if turns else ())]
    run.agent_name = run.agent_name or agent.name
    if not agent.tops:  # the steps of a run that lost its top may still name their agent
        steps = (span for step in (*agent.models, *agent.tools) for span in step.spans)
        run.agent_name = run.agent_name or next(
            filter(None, (label(s.attributes.get("gen_ai.agent.name")) for s in steps)), None
        )
    run.model = next((turn.call.model for turn in turns if turn.call.model), None)
    run.model = run.model or read_label(run.attributes, *conventions.model_keys)
    run.conversation_id = run.conversation_id or read_name_at(spans, "conversation_id")
    run.input_tokens = _total(run, "input_tokens", agent)
    run.output_tokens = _total(run, "output_tokens", agent)
    _set_output_format(run, [*agent.spans, *(turns[-1].step.spans if turns else ())])


def _total(run: Run, field: str, agent: AgentSpans) -> int | None:
    """A sum with a part missing is no total, so the agent's own figure stands in."""
    counts = list(map(attrgetter(field), run.model_calls))
    if None in counts:
        counts = [
            count for count, call in zip(counts, run.model_calls, strict=True) if not (count is None and call.failed)
        ]
    whole = counts and None not in counts and run.incomplete_reason is None
    return sum(counts) if whole else token_count(agent.spans, field)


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
