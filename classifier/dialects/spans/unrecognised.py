"""Telling spans that look like an agent's from ordinary traffic, where no convention says what they are."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Final, Literal

from classifier.dialects.spans.nodes import kind_of
from classifier.model.spans import Span

Likeness = Literal["model", "tool"]

AGENT_WORDS: Final = (
    *("gen_ai", "genai", "llm", "prompt", "completion", "inference", "tokens", "finish_reason", "stop_reason"),
    *("tool", "function_call", "invoke_agent", "invoke_workflow", "create_agent", "agent."),
)
"""Every span that is read as an agent's, or taken for one here, has one of these in a name or has a convention's
kind. The case may differ."""

MAX_SCOPES: Final = 5
_MODEL = re.compile(
    r"(?:^|[._ /-])(?:gen_?ai|llm|completions?|(?:finish|stop)_reasons?|(?:input|output|prompt|total)_tokens)"
    r"(?:$|[._ /-])|(?:^|\.)prompt$"
)
_TOOL = re.compile(r"(?:^|[._ ])(?:tool[._]?(?:name|calls?|input|args|arguments|result|use)|function_call)(?:$|[._ ])")


@lru_cache(maxsize=8192)
def _likeness_of(name: str) -> Likeness | None:
    name = name.lower()
    return "tool" if _TOOL.search(name) else "model" if _MODEL.search(name) else None


def likeness(span: Span) -> Likeness | None:
    """What a span of no known kind looks like, by the names of its attributes and events."""
    names = (*span.attributes, *(event.name for event in span.events))
    found = {_likeness_of(name[:120]) for name in names}
    return "model" if "model" in found else "tool" if "tool" in found else None


def _is_unknown_step(span: Span) -> bool:
    return kind_of(span) == "other" and "kind" not in span.locations and likeness(span) is not None


def why_no_run(spans: Sequence[Span]) -> str:
    """For a trace with no span of an agent or a model."""
    if any(map(_is_unknown_step, spans)):
        return "unrecognised_spans"
    return "no_model_span" if any(kind_of(span) == "tool" for span in spans) else "no_agent_span"


def agent_like_scopes(spans: Sequence[Span]) -> tuple[str, ...]:
    scopes = {span.scope for span in spans if kind_of(span) in ("model", "tool") or _is_unknown_step(span)}
    return tuple(sorted(scopes)[:MAX_SCOPES])
