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
        tests = self.written()[0]
        if not items:
            return {"not": tests} if self.negated else tests
        called = {"any": dict(owner)} if self.negated == "called" else {}
        return {items: called | {"none" if self.negated else "any": dict(owner) | tests}}

    def written(self) -> tuple[dict[str, Any], str]:
        """The tests that an item must meet, in the rule language, and the whole term in plain words."""
        items, owner, path, test = self.slot
        value, exists = self.values[0], {"exists": True}
        who = "a tool that writes" if owner == WRITES else f"`{owner[0][1]}`" if owner else _NOUNS.get(items, "")
        place, not_ = f"the `{path}` of {who}" if items else f"the {path}", "never " * bool(self.negated)
        verb = {"sub_agents": "started", "documents": "retrieved"}.get(items, "called")
        bound = "fewer than" if self.negated else "at least"
        tests: dict[str, Any]
        match test:
            case "present":
                return {}, f"{who} is {not_}{verb}"
            case "count":
                return {}, f"{who} is {verb} {bound} {plural(value, 'time')}"
            case "length":
                return {f"{path}.{value - 1}": exists}, f"{place} has {bound} {plural(value, 'item')}"
            case "lacks":
                return {value: {"exists": False}}, f"{who} is called and has no `{value}`"
            case "with" | "without":
                tests = {path: {"any" if test == "with" else "none": {"tool": value}}}
                return tests, f"{who} is called {test} `{value}` {'before' if path == 'earlier_calls' else 'after'} it"
            case "unseen":
                tests = {"argument_values": {"any": {"key": value, "seen_earlier": False}}}
                return tests, f"{who} is given a value for `{value}` that is in no earlier message or result"
            case "ungrounded":
                tests = {"argument_values": {"any": {"ungrounded": True}}}
                return tests, f"{who} is given an id or address that nobody gave the agent"
            case "copied":
                prompt = {"role": "system", "text": {"contains": {"field": f"outer.{value}"}}}
                tests = {value: exists, "earlier_messages": {"any": prompt}}
                return tests, f"the `{value}` of {who} is copied from the system prompt"
            case "unquoted":
                tests = {value: exists, "not": {"run.answer": {"mentions": {"field": value}}}}
                return tests, f"the answer does not quote the `{value}` of {who}"
            case "compared":
                relation, tool, other = value
                compared = {other: exists | {_REVERSED[relation]: {"field": f"outer.{path}" if tool else path}}}
                tests = {path: exists, **({"earlier_calls": {"any": {"tool": tool, **compared}}} if tool else compared)}
                theirs = f"the `{other}` of an earlier `{tool}`" if tool else f"its `{other}`"
                return tests, f"{place} {_VERBS.get(relation, f'is {relation}')} {theirs}"
        value = value if len(self.values) == 1 else list(self.values)
        shown = " or ".join(json.dumps(one, ensure_ascii=False) for one in self.values)
        said = "is empty" if test == "empty" else f"{_VERBS.get(test, 'is ' + test.replace('_', ' '))} {shown}"
        said = f"is {not_}{said[3:]}" if said.startswith("is ") else not_ + said
        sentence = f"{who} is called and its `{path}` {said}" if self.negated == "called" else f"{place} {said}"
        return {path: value if test == "equals" else {test: value}}, sentence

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
    text = ", and ".join(term.written()[1] for term in rule)
    return f"{text[0].upper()}{text[1:]}."


def name_of(rule: Rule, taken: Collection[str]) -> str:
    """A bucket's id that is not taken."""
    text = normalize("NFKD", "_".join(map(Term.name, rule))).encode("ascii", "ignore").decode()
    words = re.findall(r"[a-z]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", text).lower())
    while len("_".join(words)) > 48:
        words.pop()
    name = "_".join(words if words and words[0].isalpha() else ["suggested", *words])
    return next(one for n in range(1, len(taken) + 2) if (one := name + f"_{n}" * (n > 1)) not in taken)
