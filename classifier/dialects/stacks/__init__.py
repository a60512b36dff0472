"""The stacks in force, made from conventions. Each YAML file here is one: where it keeps its values, and its traits."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from typing import Any

from msgspec import Struct

from classifier.dialects.content.errors import Error, Interruption
from classifier.dialects.content.printed import is_printed
from classifier.dialects.content.stops import read_finish_reason
from classifier.dialects.content.values import NOT_JSON, is_marker, parse
from classifier.dialects.content.words import glob
from classifier.dialects.conventions.lookup import Conventions, filtered, read, value_at
from classifier.dialects.conventions.spec import Convention, EndingRule, Match, SpanKind, Traits
from classifier.dialects.spans.nodes import Node, failed, raised
from classifier.model.missing import ENDING_UNKNOWN, Maybe
from classifier.model.run import Ending
from classifier.model.spans import Span, Trace

SPANS_TRIED = 8
_FINISH_REASONS = "gen_ai.response.finish_reasons"


class Stack(Struct, frozen=True, eq=False):
    name: str
    content_switch: str
    scopes: tuple[str, ...] = ()
    traits: Traits = Traits.model_construct()

    def kind(self, node: Node) -> SpanKind:
        for rule in self.traits.kinds:
            if (not rule.kind or node.kind in rule.kind) and _fits(rule, node):
                if kept := rule.keeps_only:
                    node.span.locations = {name: at for name, at in node.span.locations.items() if name in kept}
                    node.span.stated_kind = None
                return rule.then
        return node.kind

    def interruption(self, span: Span, result: Any) -> Interruption | None:
        """What a tool span of the last turn, with this result, was stopped by."""
        for rule in self.traits.calls:
            if rule.result == "none":
                fits = result is None
            else:
                fits = rule.result is None or filtered(rule.result, result) is not None
            if fits and _fits(rule, Node(span, "tool", self)):
                return rule.then
        return None

    def ending(self, top: Node, last_model: Node) -> Maybe[Ending] | None:
        for rule in self.traits.endings:
            fits = _fits(rule, top) and _fits(rule.last_model, last_model) and _is_at_limit(rule, top)
            if fits and (not rule.unexecuted or _is_unexecuted(last_model)):
                return ENDING_UNKNOWN if rule.then == "unknown" else rule.then
        return None

    def tool_error(self, span: Span) -> Error | None:
        """The error of a tool span whose result is prose, in a stack that writes every real result as JSON."""
        result = read(span, "result") if self.traits.results_are_json else None
        if type(result) is not str or " " not in result or result[0] == '"' or is_marker(result) or is_printed(result):
            return None
        return Error(None, result) if parse(result) is NOT_JSON else None


UNKNOWN = Stack(
    name="unknown stack",
    content_switch="record gen_ai.input.messages and gen_ai.output.messages; most instrumentations do when "
    "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT is set",
)
TRANSCRIPT = Stack(name="transcript", content_switch="include each message's content, and the `tools` list")


class Stacks:
    """Those with traits come first, since a framework may be used with the instrumentation of a model's client."""

    def __init__(self, conventions: Conventions) -> None:
        shipped = [one for one in conventions.shipped if one.traits]
        own = [_over_shipped(one, shipped) for one in conventions.own if one.traits]
        plain = [one for one in reversed(conventions.shipped) if one.content_switch and not one.traits]
        described = [*own, *shipped, *plain]
        self.all = tuple(
            Stack(one.name, one.content_switch or UNKNOWN.content_switch, one.scopes, one.traits or UNKNOWN.traits)
            for one in described
        )
        pairs = list(zip(described, self.all, strict=True))
        self._by_scope = {scope: stack for one, stack in reversed(pairs) for scope in one.scopes}
        self._signs = [(_needed_key(sign), sign, stack) for one, stack in pairs for sign in _signs(one)]
        self._keys = frozenset(key for key, _, _ in self._signs)

    def by_scope(self, spans: Sequence[Span]) -> dict[str, Stack]:
        """The stack behind each instrumentation scope of a trace."""
        found, others = {}, defaultdict(list)
        for span in spans:
            if stack := self._by_scope.get(span.scope):
                found[span.scope] = stack
            else:
                others[span.scope].append(span)
        for scope, own in others.items():
            found[scope] = self._recognise(own[:SPANS_TRIED])
        return found

    def first(self, found: Iterable[Stack]) -> Stack:
        """Of one trace's stacks, the one to name: a framework before the instrumentation of a model's client."""
        return next(filter(set(found).__contains__, self.all), UNKNOWN)

    def _recognise(self, spans: Sequence[Span]) -> Stack:
        present = {None}.union(*(self._keys.intersection(span.attributes) for span in spans))
        nodes = [Node(span, "other", UNKNOWN) for span in spans]
        signs = ((sign, stack) for key, sign, stack in self._signs if key in present)
        return next((stack for sign, stack in signs for node in nodes if _fits(sign, node)), UNKNOWN)


stacks_of = lru_cache(maxsize=8)(Stacks)


def identify_stack(trace: Trace, conventions: Conventions) -> Stack:
    stacks = stacks_of(conventions)
    return TRANSCRIPT if trace.transcripts and not trace.spans else stacks.first(stacks.by_scope(trace.spans).values())


def content_switches(conventions: Conventions) -> dict[str, str]:
    """By a stack's name, and under "" for any other."""
    stacks = reversed((*stacks_of(conventions).all, TRANSCRIPT))
    return {stack.name: stack.content_switch for stack in stacks} | {"": UNKNOWN.content_switch}


def _over_shipped(own: Convention, shipped: Sequence[Convention]) -> Convention:
    """A user's traits for a scope that we know add to ours: their rules come first, and their flags win."""
    known = next((one for one in shipped if not set(one.scopes).isdisjoint(own.scopes)), None)
    if not (known and known.traits and own.traits):
        return own
    stated = {name: getattr(own.traits, name) for name in own.traits.model_fields_set}
    rules = {name: value + getattr(known.traits, name) for name, value in stated.items() if type(value) is tuple}
    traits = known.traits.model_copy(update=stated | rules)
    return own.model_copy(update={"traits": traits, "content_switch": own.content_switch or known.content_switch})


def _signs(convention: Convention) -> Sequence[Match]:
    """What tells its spans when they come without their scope."""
    if convention.traits and (convention.traits.recognised_by or convention.scopes):
        return convention.traits.recognised_by
    keys = convention.when or [where.attribute for kinds in convention.kinds for where in kinds.source]
    by_name = [Match(named=convention.span_names)] if convention.traits and convention.span_names else []
    return [*by_name, *(Match.model_validate({"has": key}) for key in keys if key)]


def _needed_key(match: Match) -> str | None:
    keys = (one.attribute for one in match.has if not one.event and "*" not in (one.attribute or "*"))
    return next(keys, None)


def _fits(match: Match, node: Node) -> bool:
    """Whether every condition that the match gives holds. The cheap ones are tried first."""
    span = node.span
    return not (
        (match.kind and node.kind not in match.kind)
        or (match.named and not glob(match.named)(span.name))
        or (match.scope and span.scope not in match.scope)
        or (match.status and span.status not in match.status)
        or (match.has and None in [value_at(location, span) for location in match.has])
        or (match.failed is not None and failed(span) != match.failed)
        or (match.dropped_attributes is not None and bool(span.dropped_attributes) != match.dropped_attributes)
        or (match.error_type and not ((error := raised(span)) and error.type in match.error_type))
        or (match.parent and not (node.parent and _fits(match.parent, node.parent)))
        or (match.child and not any(map(partial(_fits, match.child), node.children)))
        or (match.unless and any(_fits(exception, node) for exception in match.unless))
    )


def _is_unexecuted(model: Node) -> bool:
    """Whether it asked for tools, and no tool ran under or beside it since."""
    if model.parent is None or read_finish_reason(model.span.attributes.get(_FINISH_REASONS)) != "tool_calls":
        return False
    nearby = (*model.children, *model.parent.children)
    return not any(node.kind == "tool" and node.span.start_ns >= model.span.start_ns for node in nearby)


def _is_at_limit(rule: EndingRule, top: Node) -> bool:
    """Whether the top span's model calls are as many as the rule asks for, if it does."""
    location = rule.model_calls_over or rule.model_calls_reach
    if location is None:
        return True
    limit = str(value_at(location, top.span))
    calls = sum(child.kind == "model" and not failed(child.span) for child in top.children)
    return limit.isdecimal() and len(limit) < 16 and calls >= int(limit) + (rule.model_calls_over is not None)
