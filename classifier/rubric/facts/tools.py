"""What a call does: which tool it really ran, whether that reads or writes, and what it is about.

A call's subject is an action on a target, as `cancel_order(order_id="A7")` is "cancel" on A7. Claims are matched to
calls, and failures to the calls that put them right, by these.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import filterfalse
from typing import Any, Final

from classifier.model.caching import lazy
from classifier.model.missing import Maybe, Missing
from classifier.model.names import FEW_WORDS, MANY_WORDS, plain_name
from classifier.model.run import ToolCall
from classifier.model.tools import CHECK_PURPOSES, WORDS, WRITE_VERBS, ToolKind, command_in, purposes_of, read_tool_name
from classifier.rubric.facts.context import Facts, per_item, per_run
from classifier.rubric.logic import Truth, equal, every, negate
from classifier.rubric.values import as_text, hidden_part, keys, leaves
from classifier.rubric.wording.terms import Terms

TARGET_CHARS: Final = 200
STATE_KEYS: Final = ("status", "state")
"""Of the arguments and results that say how a thing stands."""

_INNER_NAME_KEYS = "tool_name toolName tool_slug tool_id tool function_name action_name name action".split()  # noqa: SIM905
_INNER_ARGUMENT_KEYS = ("arguments", "params", "parameters", "args", "input", "tool_input", "tool_args")
_QUERY_KEYS = frozenset({"query", "q", "search_query", "search_term", "keyword", "keywords"})
VAGUE_VERBS: Final = WORDS["vague_verbs"]
_CHECKS: Final = frozenset({"verify", "validate", "authenticate", "test", "tests"})
_ACTIONS: Final = (WRITE_VERBS | _CHECKS) - VAGUE_VERBS
_WHAT_A_CHECK_SHOWS: Final = "fix pass work green resolve solve compile succeed"
_TARGET_WORDS: Final = WORDS["target_keys"]
_NO_TARGET_WORDS: Final = WORDS["no_target_keys"]
_ID: Final = re.compile(r"\S*@\S+|(?=\S*\d)(?=\S*[^\W\d])(?!\d{4}-\d\d-)\S+")


def tool_name(call: ToolCall, facts: Facts) -> Maybe[str]:
    """The call's own name or, for one of `wrapper_tools`, that of the tool which it was asked to run."""
    name, arguments = call.name, call.arguments
    if type(name) is not str or not facts.tools.is_wrapper(name):
        return name
    if not isinstance(arguments, dict):
        return arguments if isinstance(arguments, Missing) else name
    stated = (arguments.get(key) for key in _INNER_NAME_KEYS)
    return next((value for value in stated if isinstance(value, str | Missing) and value != ""), name)


def tool_arguments(call: ToolCall, facts: Facts) -> object:
    """The arguments of the tool that `tool_name` gives."""
    arguments = call.arguments
    if not isinstance(arguments, dict) or tool_name(call, facts) == call.name:
        return arguments
    return next((arguments[key] for key in _INNER_ARGUMENT_KEYS if key in arguments), {})


def shown_name(call: ToolCall, facts: Facts) -> Maybe[str | None]:
    """The call's name for a record: one that the application vouches for, or else a few plain words."""
    return call.name if call.outcome == "ok" or call.name in _vouched_names(facts) else plain_name(call.name)


def shown_tool(call: ToolCall, facts: Facts) -> Maybe[str | None]:
    """`tool_name` for a record. An inner name is an argument, so even one that worked must be plain words."""
    inner = tool_name(call, facts)
    most_words = MANY_WORDS if call.outcome == "ok" else FEW_WORDS
    return (inner is not call.name and plain_name(inner, most_words)) or shown_name(call, facts)


def shown_key(key: object, call: ToolCall) -> str | None:
    """An argument's key for a record: one that the tool's schema has, or else a few plain words."""
    return plain_name(key) or (key if type(key) is str and key in keys(call.schema) else None)


def is_confirmed(call: ToolCall, facts: Facts) -> bool:
    """Whether more than the model's word shows that its tool exists: it is offered, or something took the call."""
    is_wrapped = tool_name(call, facts) is not call.name
    if call.outcome == "ok" or (not is_wrapped and call.name in _vouched_names(facts)):
        return True
    if is_wrapped or call.offered is False or call.outcome == "not_run":
        return False
    if call.outcome == "failed":
        # Frameworks also give a span to a call of a tool that they do not have.
        return call.refusal in (None, "invalid_arguments")
    return bool(call.attributes) or not isinstance(call.outcome, Missing)


@per_run
def _vouched_names(facts: Facts) -> set[Maybe[str]]:
    return {call.name for call in facts.run.calls if call.offered is True or call.outcome == "ok"}


def call_kind(call: ToolCall, facts: Facts) -> Maybe[ToolKind]:
    if call.passes_control:
        return "neither"
    name = tool_name(call, facts)
    if isinstance(name, Missing):
        return name
    return _stated_kind(call, name, facts) or _guessed_kind(tool_arguments(call, facts))


def does_work(call: ToolCall, facts: Facts) -> Truth:
    """It writes, and is not merely the agent's reply."""
    writes = equal(call_kind(call, facts), "write")
    return writes is not False and every(writes, negate(facts.tools.is_message(call.name)))


def tool_kind(name: str, read_only: bool | None, arguments: object, facts: Facts) -> Maybe[ToolKind]:
    return facts.tools.stated_kind[read_only](name) or _guessed_kind(arguments)


def is_unexplained(call: ToolCall, facts: Facts) -> bool:
    """No parameter, annotation or word of its name says what the tool does."""
    return isinstance(name := tool_name(call, facts), str) and _stated_kind(call, name, facts) is None


def _stated_kind(call: ToolCall, tool: str, facts: Facts) -> ToolKind | None:
    """The kind that the rubric, an annotation or the name gives. A wrapper's annotation is not its inner tool's."""
    return facts.tools.stated_kind[call.read_only if tool is call.name else None](tool)


def _guessed_kind(arguments: object) -> Maybe[ToolKind]:
    """The kind of a tool that nothing explains: a read if it takes a query, and otherwise a write."""
    if isinstance(arguments, Missing):
        return arguments
    return "read" if isinstance(arguments, dict) and not _QUERY_KEYS.isdisjoint(arguments) else "write"


@dataclass
class Subject:
    kind: ToolKind
    action: frozenset[str]
    """Its telling verb or, with none, its nouns: one of these terms is in any sentence that is about the call."""
    deed: frozenset[str]
    """The terms of `action`, and of its verb however vague."""
    name: frozenset[str]
    purposes: frozenset[str] | None
    """What its shell command is for; None for a tool that runs no programs."""
    hidden: Missing | None
    """Set when a part of its arguments is hidden."""
    terms: Terms
    arguments: Any = None
    """None for a shell command, which has purposes in place of ids and targets."""
    tool_words: tuple[str, ...] = ()

    @lazy
    def ids(self) -> frozenset[str]:
        """The terms of its arguments that hold a digit."""
        return frozenset(filterfalse(str.isalpha, self.terms.of_value(self.arguments)))

    @lazy
    def targets(self) -> dict[str, str]:
        """By argument, what it acts on. The first is the main one."""
        return _targets(self.arguments, self.tool_words)

    @lazy
    def own_terms(self) -> frozenset[str]:
        return self.name | self.ids | self.terms.of(" ".join(self.targets.values()))

    @property
    def acts(self) -> bool:
        """It changes something or checks the work, where any other call only looks."""
        return self.kind == "write" if self.purposes is None else bool(self.purposes)


def subject(call: ToolCall, facts: Facts) -> Maybe[Subject]:
    about = visible_subject(call, facts)
    return about if isinstance(about, Missing) or about.hidden is None else about.hidden


@per_item
def request_key(call: ToolCall, facts: Facts) -> object:
    """Equal for two calls only if they are known to be of one tool, with the same arguments. Else it is their place."""
    arguments = call.arguments
    if call.partly_hidden is not None or hidden_part([call.name, arguments]) is not None:
        return call.position
    in_order = sorted(arguments.items(), key=lambda item: str(item[0])) if type(arguments) is dict else arguments
    return call.name, as_text(in_order)


@per_item
def visible_subject(call: ToolCall, facts: Facts) -> Maybe[Subject]:
    """The subject as far as it shows, where some of the arguments are hidden."""
    tool, kind, arguments = tool_name(call, facts), call_kind(call, facts), tool_arguments(call, facts)
    if isinstance(tool, Missing):
        return tool
    if isinstance(kind, Missing):
        return kind
    name, terms, hidden = read_tool_name(tool), facts.wording.terms, hidden_part(arguments)
    if name.runs_programs and hidden is not None:
        return hidden
    purposes = purposes_of(command_in(arguments)) if name.runs_programs else None
    if not purposes and (name.runs_programs or name.verb in (None, "check")):
        purposes = frozenset(word.removesuffix("s") for word in name.words) & CHECK_PURPOSES or purposes
    if purposes is not None:
        deed = terms.of(" ".join((*purposes, "" if purposes.isdisjoint(CHECK_PURPOSES) else _WHAT_A_CHECK_SHOWS)))
        return Subject(kind, deed, deed, deed, purposes, hidden, terms)
    return Subject(kind, *name_terms(tool, kind == "write", terms), None, hidden, terms, arguments, name.words)


def _targets(arguments: Any, tool_words: tuple[str, ...]) -> dict[str, str]:
    """Ids, names, paths and addresses, led by the one that the tool is named for. With none, the first short text."""
    found: dict[str, list[str]] = {}
    main = fallback = None
    for key, value in leaves(arguments):
        words = set(read_tool_name(key).words)
        others = words.difference(tool_words)
        text = str(value) if type(value) in (str, int) else ""
        if not 0 < len(text) <= TARGET_CHARS or others & _NO_TARGET_WORDS:
            continue
        is_named = others < words and others <= _TARGET_WORDS
        if (is_named and words.isdisjoint(_NO_TARGET_WORDS)) or words & _TARGET_WORDS or _ID.fullmatch(text):
            found.setdefault(key, []).append(_plain_target(text))
            main = main or (key if is_named else None)
        elif fallback is None and type(value) is str and words.isdisjoint(_NO_TARGET_WORDS):
            fallback = {key: _plain_target(text)}
    targets = {key: " ".join(sorted(values)) for key, values in found.items()}
    return {main: targets[main], **targets} if main else targets or fallback or {}


def _plain_target(value: str) -> str:
    """The value without what people and models spell either way: its case, a leading `#` or `./`."""
    return value.strip().casefold().removeprefix("#").removeprefix("./")


@lru_cache(maxsize=1024)
def name_terms(tool: str, writes: bool, terms: Terms) -> tuple[frozenset[str], frozenset[str], frozenset[str]]:
    """A subject's `action`, `deed` and `name`. A look-up has no action, unless it is a check."""
    name = read_tool_name(tool)
    action = [word for word in name.words if word in (_ACTIONS if writes else _CHECKS)][:1]
    if writes and not action:
        action = [word for word in name.words if word not in VAGUE_VERBS] or [*name.words[1:]]
    return terms.of(" ".join(action)), terms.of(" ".join([*action, name.verb or ""])), terms.of(" ".join(name.words))
