"""Facts about one tool call and its arguments."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from classifier.model.missing import Maybe, Missing
from classifier.model.run import ToolCall
from classifier.rubric.facts.context import Facts, Items, per_run
from classifier.rubric.facts.json_schemas import breaks_schema
from classifier.rubric.logic import Truth, equal, every, negate, some
from classifier.rubric.patterns import name_matcher, regex, searcher, utf8
from classifier.rubric.values import SCALARS, as_text, leaves

SCHEMA_CHECK_STEPS = 2000
"""What one check costs of a rule's budget, which bounds how many schemas one run can have compiled."""
_METHOD_KEYS = ("api_name", "api", "method", "method_name", "endpoint", "operation", "function", "action")

_CONSTANT = r"(?:[A-QS-Z]|R[^E])[A-Z0-9_ ,*+/-]*"  # REDACTED is a placeholder wherever it stands
_SOURCE_CODE = "|".join(
    (
        # An index, a type argument or a variable: act[HIDDEN_SIZE], List<PERSON>, ${PII_KEY}. \n is no letter.
        rf"(?:(?:^|[^\\])[A-Za-z]|[\])$])[\[<{{]{_CONSTANT}[\]>}}]",
        rf"[A-Za-z]\d+\[{_CONSTANT}\]",
        # A constant for a size or a setting, or in arithmetic: zeros([HIDDEN_DIM]), [HIDDEN * 2].
        r"[\[<{][A-Z0-9_]*_(?:SIZES?|DIMS?|LAYERS?|UNITS|STATES?|WIDTH|COUNT|LEN|FIELDS|KEYS|FILES|COLUMNS|CLASS)\b",
        r"[\[{][A-Z][A-Z0-9_]*(?: ?[*+/]|, ?[A-Z0-9])",
        # A line that writes, finds or tests placeholders.
        r"(?m:^.*(?:\b(?:sub|replace|replaceAll|gsub|expect|assert\w*)\(|\b(?:assert|grep|rg|sed) |[=!]= ?['\"]).*$)",
        r"(?m:^[\s+-]*(?:return f?['\"`]|(?:\w+ )*(?i:\w*(?:redact|mask|placeholder)\w*)(?:: \w+)? = ['\"`]).*$)",
    )
)


class ArgumentValue(Struct):
    call: ToolCall
    key: str
    value: Any


def argument_values(call: ToolCall, facts: Facts) -> Items:
    if isinstance(call.arguments, Missing):
        return (), call.arguments
    return [ArgumentValue(call, key, value) for key, value in leaves(call.arguments)], None


@per_run
def placeholder_calls(facts: Facts) -> Items:
    """The calls that may have a redaction placeholder in their name or arguments. Nested ones are not looked into."""
    in_name, in_text, found = facts.tools.has_placeholder, facts.tools.find_placeholder, []
    for call in facts.run.calls:
        if type(call.arguments) is not dict or in_name(call.name):
            found.append(call)
            continue
        for value in call.arguments.values():
            if in_text(value) if type(value) is str else type(value) not in SCALARS or in_text(as_text(value)):
                found.append(call)
                break
    return found, facts.calls_gap


def arguments_break_schema(call: ToolCall, facts: Facts) -> Truth:
    if isinstance(call.schema, Missing):
        return call.schema
    if call.schema is None:
        return False
    facts.spend(SCHEMA_CHECK_STEPS)
    return breaks_schema({} if call.arguments is None else call.arguments, call.schema)


def outside_allowed_values(call: ToolCall, facts: Facts) -> Truth:
    allowed = facts.parameters.allowed_values
    if not allowed:
        return False
    if isinstance(call.name, Missing):
        return call.name
    prefix = f"{call.name}."
    return some(
        negate(some(equal(value, one) for one in choices))
        for key, choices in allowed.items()
        if key.startswith(prefix)
        for value in _values_at(call.arguments, key.removeprefix(prefix).split("."))
    )


def _values_at(value: Any, path: list[str]) -> Iterator[Any]:
    """The values at a path. Each item of a list counts by itself; an argument left out or null has no value."""
    if isinstance(value, list):
        for item in value:
            yield from _values_at(item, path)
    elif isinstance(value, dict) and path:
        yield from _values_at(value.get(path[0]), path[1:])
    elif isinstance(value, Missing) or (value is not None and not path):
        yield value


def rejected_method(call: ToolCall, facts: Facts) -> Maybe[str | None]:
    """The API or method name that the call's error says does not exist."""
    message, patterns = call.error_message, facts.parameters.unknown_method_patterns
    if isinstance(message, Missing):
        return message
    if not searcher(patterns)(message):
        return None
    for pattern in patterns:
        found = regex(pattern).search(utf8(message))
        name: bytes | None = next(filter(None, found.groups()), None) if found else None
        if name:
            return name.decode(errors="replace")
    arguments = call.arguments
    if isinstance(arguments, Missing):
        return arguments
    stated = (arguments.get(key) for key in _METHOD_KEYS) if isinstance(arguments, dict) else ()
    return next((value for value in stated if isinstance(value, str | Missing)), call.name)


def required_checks_passed(facts: Facts) -> Truth:
    def passed(check: str) -> Truth:
        is_it = name_matcher((check,))
        return some((every(is_it(call.name), equal(call.outcome, "ok")) for call in facts.run.calls), facts.calls_gap)

    return every(*map(passed, facts.parameters.required_checks))


def is_source_code(argument: ArgumentValue, facts: Facts) -> Truth:
    """Whether it holds a redaction placeholder only as source code that looks like one."""
    value = argument.value
    if not isinstance(value, str):
        return value if isinstance(value, Missing) else False
    found = facts.tools.find_placeholder
    return found(value) and not found(regex(_SOURCE_CODE).sub(b" ", utf8(value)).decode(errors="replace"))
