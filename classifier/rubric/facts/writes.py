"""Writes that worked, and should not have been made: to an id from nowhere, or for a second time."""

import re
from typing import Final

from classifier.model.missing import CONTEXT_MISSING, Missing, missing
from classifier.model.run import ToolCall
from classifier.model.tools import WORDS, read_tool_name
from classifier.rubric.facts.calls import ArgumentValue
from classifier.rubric.facts.context import Facts, Items, per_item, per_run
from classifier.rubric.facts.grounding import told, written_at
from classifier.rubric.facts.recovery import acts_on_a_file
from classifier.rubric.facts.tools import call_kind, is_unexplained, request_key, subject, tool_arguments, tool_name
from classifier.rubric.facts.turns import all_calls, turn_of
from classifier.rubric.logic import Truth, equal, every, first_gap, negate, some
from classifier.rubric.patterns import searcher
from classifier.rubric.values import as_text, hidden_part, leaves, mentions

TOOL_KIND_UNKNOWN: Final = missing("tool_kind_unknown")

_ID_WORDS: Final = frozenset({"id", "ids", "uuid", "sku", "iban", "pnr"})
_CODE_WORDS: Final = frozenset({"number", "no", "ref", "reference", "key", "code"})
_CREATING_VERBS: Final = frozenset({"create", "register", "insert", "upsert", "put", "save", "make", "provision"})
_EMAIL: Final = re.compile(r"(?:^|[,;<]) ?([^\s@,;<]{1,64}@[^\s@,;]{1,200}\.[A-Za-z]+)(?=$|[,;>])")
_PREFIXED_ID: Final = re.compile(r"[a-z]{2,5}_(?=.*[A-Z])(?=.*[a-z])[A-Za-z\d]{8,}")
_ASKS_FOR_SEVERAL: Final = searcher(
    (r"(?i)\b(?:twice|(?:two|three|\d) (?:times|copies)|(?:add|print) (?:two|three|[2-9]x?) [a-z])",)
)
_CHANGED_NOTHING: Final = searcher((r"(?i)already|no changes?\b|unchanged|deduplicated",))
_CODE: Final = re.compile(r"#?[A-Z][A-Z\d]*-?[A-Z\d]{3,}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}")
_ID: Final = re.compile(r"(?=.*\d)(?!\d{4}-\d\d-\d\d|\d\d?:\d\d)(?:\S{1,100}|\+?[\d ()-]{7,20})")


@per_item
def is_sure_write(call: ToolCall, facts: Facts) -> Truth:
    """Whether it changes something. Unknown where nothing says what its tool does, and it is only presumed to."""
    name = read_tool_name(tool_name(call, facts))
    if name.runs_programs or (works := equal(call_kind(call, facts), "write")) is False:
        return False
    if facts.tools.is_message(call.name) is True:  # the agent's reply, unless it names someone else
        return any(key.partition("_")[0] in WORDS["address_keys"] for key, _ in leaves(call.arguments))
    return TOOL_KIND_UNKNOWN if works is True and not name.writes and is_unexplained(call, facts) else works


@per_run
def possible_writes(facts: Facts) -> Items:
    calls, may_write = facts.run.calls, facts.tools.may_write
    found = [call for call in calls if may_write[call.read_only](call.name) and is_sure_write(call, facts) is not False]
    return found, facts.calls_gap


def is_ungrounded(argument: ArgumentValue, facts: Facts) -> Truth:
    """Whether it is an id or an address that neither the user, the prompt nor a tool had given."""
    call, key, value = argument.call, argument.key, argument.value
    if isinstance(value, Missing):
        return value
    text = str(value).strip() if type(value) in (str, int) else ""
    if "@" in text and WORDS["content_keys"].isdisjoint(read_tool_name(key).words[-1:]) and "\n" not in text:
        return some(_is_from_nowhere(address, call, facts) for address in _EMAIL.findall(text[:2000]))
    return _is_reference(key, text, call, facts) and _is_from_nowhere(text, call, facts)


def _is_from_nowhere(text: str, call: ToolCall, facts: Facts) -> Truth:
    given = told(text, written_at(call, facts), facts)
    if given is True or _made_here(facts).get(text, call.position) < call.position:
        return False
    if not isinstance(call.schema, Missing) and mentions(as_text(call.schema), text) >= 0:
        return False
    # A sub-agent's own instructions are not among the run's messages.
    return negate(some((given,), CONTEXT_MISSING if call.agent else None))


def _is_reference(key: str, text: str, call: ToolCall, facts: Facts) -> bool:
    """Whether the value points at something that must exist already."""
    words = read_tool_name(key).words
    if not words or not _ID.fullmatch(text):
        return False
    # With a vaguer key, the value must look like a code, and be that of what the tool acts on.
    owners = {"confirmation", "tracking", *read_tool_name(tool_name(call, facts)).words}
    is_code = owners.issuperset(set(words) - _CODE_WORDS) and bool(_CODE.fullmatch(text))
    is_code = is_code and ("-" in text or text[-5:].isdigit() or (len(words) > 1 and words[-1] in _CODE_WORDS))
    is_code = is_code or (words[-1] == "number" and words[0] in owners & WORDS["numbered"])
    telling = set(words) - WORDS["address_qualifiers"]
    is_address = bool(telling) and telling <= WORDS["address_keys"]
    is_id = words[-1] in _ID_WORDS or is_address or is_code or bool(_PREFIXED_ID.fullmatch(text))
    return is_id and not _names_a_new_thing(key, call, facts)


def _names_a_new_thing(key: str, call: ToolCall, facts: Facts) -> bool:
    """Whether the argument is the id that the call gives to what it creates, as `order_id` is for `create_order`."""
    words, tool = set(read_tool_name(key).words), read_tool_name(tool_name(call, facts))
    nouns = words - _ID_WORDS - _CODE_WORDS
    is_a_record = nouns == {"client"} or (nouns == {"request"} and tool.verb in WORDS["deciding_verbs"])
    if not is_a_record and not nouns.difference(tool.words).isdisjoint(WORDS["own_id_keys"]):
        return True
    if tool.verb == "add":
        return not nouns
    return tool.verb in _CREATING_VERBS and nouns <= {tool.words[-1], tool.words[-1].removesuffix("s")}


@per_run
def _made_here(facts: Facts) -> dict[str, int]:
    """The ids that the agent's own calls gave to new things, each with the position of the first."""
    return {
        str(value): call.position
        for call in reversed(all_calls(facts)[0])
        for key, value in leaves(call.arguments)
        if key.lower().endswith("id") and call.outcome != "failed" and _names_a_new_thing(key, call, facts)
    }


def repeats_write(call: ToolCall, facts: Facts) -> Truth:
    """Whether the same write had already worked in this turn, and no write between may have undone it."""
    return some((_repeated_writes(facts).get(call.position, False),), facts.calls_gap)


def repeating_writes(facts: Facts) -> Items:
    """The calls for which `repeats_write` may be true or unknown."""
    if facts.calls_gap is not None:
        return facts.run.calls, facts.calls_gap
    calls = possible_writes(facts)[0]
    return [call for call in calls if call.position in _repeated_writes(facts)] if len(calls) > 1 else (), None


@per_run
def _repeated_writes(facts: Facts) -> dict[int, Truth]:
    found: dict[int, Truth] = {}
    calls = [call for call in possible_writes(facts)[0] if equal(call.outcome, "ok") is not False]
    names = [call.name for call in calls]
    if len(set(names)) == len(names) and not any(isinstance(name, Missing) for name in names):
        return found
    standing: dict[object, tuple[ToolCall, Truth]] = {}
    """By request, the write that is still in force."""
    by_target: dict[str, list[object]] = {}
    seen: dict[object, Missing | None] = {}
    """The tools that have written in each turn, each with what is hidden of any of its calls."""
    undone_at: dict[str, ToolCall] = {}
    """By noun, the last call that took such a thing away, perhaps by an id that the first write returned."""
    for call in calls:
        name, request = tool_name(call, facts), (call.user_turn, request_key(call, facts))
        tool = call.user_turn, None if isinstance(name, Missing) else name
        hidden = first_gap(hidden_part([name, call.arguments]), call.partly_hidden)
        counts = every(equal(call.outcome, "ok"), is_sure_write(call, facts), negate(_is_meant_to_repeat(call, facts)))
        unnamed = name if isinstance(name, Missing) and seen else seen.get((call.user_turn, None))
        words, earlier = read_tool_name(name), standing.get(request)
        undoers = (undone_at[word] for word in words.words if word in undone_at)
        if earlier and any(one.position > earlier[0].position and one.name != call.name for one in undoers):
            earlier = None
        if words.verb in WORDS["undoing_verbs"]:
            undone_at.update(dict.fromkeys(words.words[1:], call))
        if earlier is not None and hidden is None:
            undone = first_gap(*seen.values())  # a write that is out of sight may have come between
            found[call.position] = every(counts, earlier[1], undone is None or undone, not _is_harmless(call, facts))
        elif (doubt := first_gap(unnamed, seen.get(tool), hidden if tool in seen else None)) is not None:
            found[call.position] = every(counts, doubt)
        seen[tool] = first_gap(seen.get(tool), hidden)
        about = subject(call, facts)
        target = "" if isinstance(about, Missing) else next(iter(about.targets.values()), "")
        for other in by_target.pop(target, ()):
            if other != request and _may_undo(call, standing.get(other), facts):
                standing.pop(other, None)
            elif other != request and len(kept := by_target.setdefault(target, [])) < 16:
                kept.append(other)
        by_target.setdefault(target, []).append(request)
        standing[request] = call, counts
    return found


def _may_undo(call: ToolCall, earlier: tuple[ToolCall, Truth] | None, facts: Facts) -> bool:
    """Whether a write to the same target may have made an earlier one necessary again. A second charge does not."""
    if earlier is None or tool_name(call, facts) != tool_name(earlier[0], facts):
        return True
    return read_tool_name(tool_name(call, facts)).verb in ("set", "update", "write", "edit", "change", "save", "put")


def _is_harmless(call: ToolCall, facts: Facts) -> bool:
    """Whether the user asked for several, or the repeat changed nothing, or a program may have changed its file."""
    request, result = turn_of(call, facts).request, call.result
    if acts_on_a_file(subject(call, facts)) and _ran_a_program(facts):
        return True
    if type(request) is str and _ASKS_FOR_SEVERAL(request[:2000]):
        return True
    return hidden_part(result) is None and len(said := as_text(result)) < 200 and _CHANGED_NOTHING(said)


@per_run
def _ran_a_program(facts: Facts) -> bool:
    return any(read_tool_name(call.name).runs_programs for call in facts.run.calls)


def _is_meant_to_repeat(call: ToolCall, facts: Facts) -> Truth:
    """Whether it is one of `repeatable_tools`, such as a click, or has an idempotency key."""
    arguments = tool_arguments(call, facts)
    has_key = type(arguments) is dict and any("idempoten" in str(key).lower() for key in arguments)
    return has_key or facts.tools.is_repeatable(tool_name(call, facts))
