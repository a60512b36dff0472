"""The tests that a suggested rule is made of, as the rule language writes them and in plain words."""

import json
import re
from collections.abc import Collection
from typing import Any, Literal, NamedTuple
from unicodedata import normalize

from classifier.model.prose import plural

Owner = tuple[tuple[str, str], ...]
"""Which items of a list are meant, such as `(("tool", "refund"),)`. Empty for all."""
WRITES: Owner = (("kind", "write"),)

_VERBS = {"equals": "is", "mentions": "says", "says": "reads as", "not_equals": "differs from"}
_NOUNS = {"calls": "a tool", "sub_agents": "a sub-agent", "documents": "a document"}
_REVERSED = {"above": "below", "below": "above", "not_equals": "not_equals"}


class Slot(NamedTuple):
    """A place in a run, and the way in which it is tested."""

    items: str
    """The list that it is in. Empty for a field of the run."""
    owner: Owner
    path: str
    test: str
    """One of the language's, or one of the patterns that `Term` writes out."""


class Term(NamedTuple):
    slot: Slot
    values: tuple[Any, ...]
    """Alternatives."""
    runs: int
    """A bit for each run on which it is known to hold."""
    cost: float = 0
    """The log of the number of such terms that are tried, which its evidence must make up for."""
    negated: Literal["", "never", "called"] = ""
    """With `called`, no call of the tool meets the test, though there is one."""

    def condition(self) -> dict[str, Any]:
        items, owner, _, test = self.slot
        if test == "count":
            bound = "below" if self.negated else "at_least"
            return {items: {"count": {**({"where": dict(owner)} if owner else {}), bound: self.values[0]}}}
        if not items:
            return {"not": self._tests()} if self.negated else self._tests()
        called = {"any": dict(owner)} if self.negated == "called" else {}
        return {items: called | {"none" if self.negated else "any": dict(owner) | self._tests()}}

    def _tests(self) -> dict[str, Any]:
        path = self.slot.path
        value: Any = self.values[0] if len(self.values) == 1 else list(self.values)
        match self.slot.test:
            case "present":
                return {}
            case "equals":
                return {path: value}
            case "lacks":
                return {value: {"exists": False}}
            case "with" | "without" as test:
                return {path: {"any" if test == "with" else "none": {"tool": value}}}
            case "unseen":
                return {"argument_values": {"any": {"key": value, "seen_earlier": False}}}
            case "length":
                return {f"{path}.{value - 1}": {"exists": True}}
            case "copied":
                prompt = {"role": "system", "text": {"contains": {"field": f"outer.{value}"}}}
                return {value: {"exists": True}, "earlier_messages": {"any": prompt}}
            case "ungrounded":
                return {"argument_values": {"any": {"ungrounded": True}}}
            case "unquoted":
                return {value: {"exists": True}, "not": {"run.answer": {"mentions": {"field": value}}}}
            case "compared":
                relation, tool, other = value
                compared = {other: {"exists": True, _REVERSED[relation]: {"field": f"outer.{path}" if tool else path}}}
                earlier = {"earlier_calls": {"any": {"tool": tool, **compared}}}
                return {path: {"exists": True}, **(earlier if tool else compared)}
        return {path: {self.slot.test: value}}

    def sentence(self) -> str:
        items, owner, path, test = self.slot
        value = self.values[0]
        who = "a tool that writes" if owner == WRITES else f"`{owner[0][1]}`" if owner else _NOUNS.get(items, "")
        place, not_ = f"the `{path}` of {who}" if items else f"the {path}", "never " * bool(self.negated)
        verb = {"sub_agents": "started", "documents": "retrieved"}.get(items, "called")
        match test:
            case "present":
                return f"{who} is {not_}{verb}"
            case "count":
                return f"{who} is {verb} {'fewer than' if not_ else 'at least'} {plural(value, 'time')}"
            case "lacks":
                return f"{who} is called and has no `{value}`"
            case "with" | "without":
                return f"{who} is called {test} `{value}` {'before' if path == 'earlier_calls' else 'after'} it"
            case "unseen":
                return f"{who} is given a value for `{value}` that is in no earlier message or result"
            case "length":
                return f"{place} has {'fewer than' if not_ else 'at least'} {plural(value, 'item')}"
            case "copied":
                return f"the `{value}` of {who} is copied from the system prompt"
            case "ungrounded":
                return f"{who} is given an id or address that nobody gave the agent"
            case "unquoted":
                return f"the answer does not quote the `{value}` of {who}"
            case "compared":
                other = f"the `{value[2]}` of an earlier `{value[1]}`" if value[1] else f"its `{value[2]}`"
                return f"{place} {_VERBS.get(value[0], f'is {value[0]}')} {other}"
        shown = " or ".join(json.dumps(one, ensure_ascii=False) for one in self.values)
        said = "is empty" if test == "empty" else f"{_VERBS.get(test, 'is ' + test.replace('_', ' '))} {shown}"
        said = f"is {not_}{said[3:]}" if said.startswith("is ") else not_ + said
        return f"{who} is called and its `{path}` {said}" if self.negated == "called" else f"{place} {said}"

    def name(self) -> str:
        items, owner, path, test = self.slot
        value = self.values[0]
        if test == "compared":
            test, _, value = value
        parts = [
            owner[0][1] if owner else "" if items == "calls" and path else items,
            "" if test in ("with", "without") else path.removesuffix(".0"),
            "not" if self.negated else "",
            "" if test in ("equals", "mentions", "says") else "used" if test == "present" else test,
            "" if value is True else str(value),
        ]
        return "_".join(re.sub(r"^.*\.(?=\D)", "", part) for part in parts)


Rule = tuple[Term, ...]
"""All of its terms must hold."""


def condition_of(rule: Rule) -> dict[str, Any]:
    parts = [term.condition() for term in rule]
    merged = {key: value for part in parts for key, value in part.items()}
    return merged if len(merged) == len(parts) else {"all_of": parts}


def sentence_of(rule: Rule) -> str:
    text = ", and ".join(term.sentence() for term in rule)
    return f"{text[0].upper()}{text[1:]}."


def name_of(rule: Rule, taken: Collection[str]) -> str:
    """A bucket's id that is not taken."""
    text = normalize("NFKD", "_".join(map(Term.name, rule))).encode("ascii", "ignore").decode()
    words = re.findall(r"[a-z]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", text).lower())
    while len("_".join(words)) > 48:
        words.pop()
    name = "_".join(words if words and words[0].isalpha() else ["suggested", *words])
    return next(one for n in range(1, len(taken) + 2) if (one := name + f"_{n}" * (n > 1)) not in taken)
