"""Pieces of PromQL and of Prometheus's templates."""

import json
import re
from collections.abc import Iterable
from typing import Any

RuleEntry = dict[str, Any]
"""One entry of a rule group, as the file holds it."""


def one_of(label: str, values: Iterable[str]) -> str:
    """A matcher for exactly these values, whatever characters they hold."""
    first, *others = values
    if not others:
        return f"{label}={json.dumps(first, ensure_ascii=False)}"
    pattern = "|".join(re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", value) for value in (first, *others))
    return f"{label}=~{json.dumps(pattern, ensure_ascii=False)}"


def literal(text: str) -> str:
    """A label or annotation that comes out of Prometheus's template expansion as this text."""
    return text.replace("{{", '{{ "{{" }}')


def counted(selector: str, window: str, by: str) -> str:
    """What counters gained in the window, summed. `increase()` alone misses the value at which a series is first
    seen, so that is added for each series that the window before did not have."""
    return (
        f"sum by ({by}) (\n"
        f"  increase({selector}[{window}])\n"
        f"  or label_replace(\n"
        f"    min_over_time({selector}[{window}])\n"
        f"      unless last_over_time({selector}[{window}] offset {window}),\n"
        f'    "first_seen", "true", "", "")\n'
        f")"
    )


def wilson_bound(k: str, n: str, sign: str) -> str:
    """The lower ("-") or upper ("+") Wilson bound at z = 3 for k of n. It has no value where n is 0."""
    return f"({k} + 4.5\n  {sign} 3 * sqrt({k} * ({n} - {k}) / ({n} > 0) + 2.25))\n/ ({n} + 9)"
