"""Telling spans that look like an agent's from ordinary traffic, where no convention says what they are."""

import re
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Final, Literal

from classifier.dialects.conventions import executions
from classifier.dialects.conventions.lookup import read
from classifier.dialects.spans.agents import AgentSpans, Step
from classifier.dialects.spans.nodes import kind_of
from classifier.dialects.spans.span_tree import descend
from classifier.dialects.spans.turns import Turn
from classifier.dialects.stacks import UNKNOWN
from classifier.model.spans import Span

Likeness = Literal["model", "tool"]

AGENT_WORDS: Final = (
    *("gen_ai", "genai", "llm", "prompt", "completion", "inference", "tokens", "finish_reason", "stop_reason"),
    *("tool", "function_call", "invoke_agent", "invoke_workflow", "create_agent", "agent."),
    *("usage_details", "token_usage", "tokenusage", "model.parameters", "model_parameters"),
)
"""Every span that is read as an agent's, or taken for one here, has one of these in a name or has a convention's
kind. The case may differ."""

MAX_SCOPES: Final = 5
_MODEL = re.compile(
    r"(?:^|[._ /-])(?:gen_?ai|llm|completions?|(?:finish|stop)_reasons?|(?:input|output|prompt|total)_?tokens"
    r"|usage_details|token_?usage|model[._]parameters|prompt_templates?)"
    r"(?:$|[._ /-])|(?:^|\.)prompt$"
)
_STEP = re.compile(
    r"(?:(?:finish|stop)_?reasons?|(?:output|completion)_tokens|(?:in|out)put[._]messages"
    r"|tool[._]?(?:name|call[._]id))$"
)
_TOOL = re.compile(
    r"(?:^|[._ ])(?:tool[._]?(?:name|calls?|input|args|arguments|result|use)|function_call|agent[._]tools)(?:$|[._ ])"
)
_AGENT = re.compile(r"(?<!user)(?<!user[_. -])agent", re.IGNORECASE)
_MESSAGE = re.compile(r"""["']role["']: ?["'](?:system|user|assistant)["']""")
_CHARS_SEARCHED: Final = 4000
_FRAMEWORK_KINDS: Final = ("chain", "workflow", "agent")
"""An agent's span gives no run when its stack says that it is a mere step."""


@lru_cache(maxsize=8192)
def _likeness_of(name: str) -> Likeness | None:
    name = name.lower()
    return "tool" if _TOOL.search(name) else "model" if _MODEL.search(name) else None


def likeness(span: Span) -> Likeness | None:
    """What a span of no known kind looks like, by the names of its attributes and events."""
    names = (*span.attributes, *(name for event in span.events for name in (event.name, *event.attributes)))
    found = {_likeness_of(name[:120]) for name in names}
    return "model" if "model" in found else "tool" if "tool" in found else None


def _is_unknown_step(span: Span) -> bool:
    return kind_of(span) == "other" and span.stated_kind is None and likeness(span) is not None


def adopt_tool_spans(agent: AgentSpans, turns: list[Turn]) -> None:
    """A span of no known kind that is named after a tool that a reply asked for is that tool's span."""
    if not agent.unknown:
        return
    untraced = {request.name for turn in turns for request in turn.requests}
    untraced -= {executions.name(step.spans[0]) for step in agent.tools}
    outer = agent.unknown[:64]
    named = {node: name for node in agent.unknown if (name := _last_word(node.span.name)) in untraced}
    adopted = {node: name for node, name in named.items() if node.parent not in outer}
    for node, name in adopted.items():
        node.span.locations = {**node.span.locations, "tool_name": [partial(_given, name)]}
        agent.tools.append(Step(node, [node.span]))
    if adopted:
        agent.unknown = [node for node in agent.unknown if node not in adopted]
        agent.tools.sort(key=lambda step: step.spans[0].start_ns)


def _last_word(span_name: str) -> str:
    """A decorator names its span after the function, as in `Calling shop.refund`."""
    return span_name.rpartition(" ")[2].rpartition(".")[2]


def _given(name: str, _span: Span) -> str:
    return name


def has_unread_steps(agent: AgentSpans) -> bool:
    """Whether some span looks like a model call or a tool call, and neither it nor any span under it was read."""
    may_be_unknown = (node for node in agent.unknown if node.stack is UNKNOWN or not (agent.models or agent.children))
    read_scopes = {step.spans[0].scope for step in agent.models}
    suspects = (node for node in may_be_unknown if _is_a_step(node.span, node.span.scope in read_scopes))
    return any(all(inner.kind == "other" for inner in descend([node])) for node in suspects)


def _is_a_step(span: Span, models_are_read: bool) -> bool:
    """Whether its attributes' names are a model's or a tool's. An id that is copied onto every span is not enough.

    Beside model spans that are read, a span with only a count of tokens is their instrumentation's bookkeeping.
    """
    return any(_names_a_step(name) and not (models_are_read and name.endswith("_tokens")) for name in span.attributes)


@lru_cache(maxsize=8192)
def _names_a_step(name: str) -> bool:
    return _STEP.search(name[-120:].lower()) is not None


def why_no_run(spans: Sequence[Span], *, is_judging: bool = False) -> str:
    """For a trace with no span of an agent or a model. A judge's or a guardrail's steps speak of agents too."""
    if any(map(_is_unknown_step, spans)):
        return "unrecognised_spans"
    ids, kinds = {None, *(span.span_id for span in spans)}, list(map(kind_of, spans))
    by_kind = list(zip(spans, kinds, strict=True))
    if "tool" in kinds or any(kind == "chain" and span.parent_id not in ids for span, kind in by_kind):
        return "no_model_span"
    if is_judging or "evaluator" in kinds or "guardrail" in kinds:
        return "no_agent_span"
    is_agents = any(kind in _FRAMEWORK_KINDS and _suggests_an_agent(span) for span, kind in by_kind)
    return "no_model_span" if is_agents else "no_agent_span"


def _suggests_an_agent(step: Span) -> bool:
    """Whether it is named for an agent or passes messages. Frameworks also trace plain functions."""
    values = (read(step, "input"), read(step, "output"))
    has_messages = any(type(value) is str and _MESSAGE.search(value, 0, _CHARS_SEARCHED) for value in values)
    return has_messages or _AGENT.search(step.name) is not None


def agent_like_scopes(spans: Sequence[Span]) -> tuple[str, ...]:
    kinds = ("model", "tool", *_FRAMEWORK_KINDS)
    scopes = {span.scope for span in spans if kind_of(span) in kinds or _is_unknown_step(span)}
    return tuple(sorted(scopes)[:MAX_SCOPES])
