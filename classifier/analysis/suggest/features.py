"""What the rule language can say of one run. The verdict, ids, times and people's names are left out."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import islice, pairwise
from typing import Any

from classifier.analysis.suggest.terms import WRITES, Owner
from classifier.model.missing import Missing
from classifier.model.run import ToolCall
from classifier.rubric.facts.context import Facts
from classifier.rubric.language.fields import FIELDS
from classifier.rubric.language.operators import OPERATORS
from classifier.rubric.values import leaves, numbers, words

NUMBER = "number"
"""Stands for a slot's test until its bounds are chosen."""
_MAX_CALLS, _MAX_LEAVES, _MAX_DEPTH, _MAX_PHRASES, _MAX_COMPARED, _TEXT_AT_EACH_END = 60, 40, 4, 2500, 30, 400
_FEW_LABELS = 6
_CALL, _RUN, _ARGUMENT = FIELDS["call"], FIELDS["run"], FIELDS["argument"]
_SAYS = {name: OPERATORS["says"](name) for name in ("refusal", "failure", "question")}

_KEYS = {
    "verdict": "verdict reward rating thumbs feedback correct",
    "id": "id ids uuid guid key token ref reference sku zip postcode phone",
    "time": "time date datetime timestamp at year dob created updated",
    "person": """username firstname lastname surname customer user author owner assignee recipient sender contact guest
        passenger patient person people employee member client manager attendee participant organizer organiser invitee
        payee payer beneficiary holder requester reviewer approver reporter applicant student teacher doctor nurse
        traveler traveller buyer""",
    "any_name": "name to from by for with who query search value result",
    "code": "code status error type reason",
}
"""What a value may be, by the last word of its key."""
_KIND_OF_KEY = {word: kind for kind, text in _KEYS.items() for word in text.split()}
_CALENDAR = """january february march april june july august september october november december monday tuesday
    wednesday thursday friday saturday sunday"""
_KEY_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_MAILBOX = re.compile(r"(?<![\w.+-])([\w.+-]{1,64})@\w")
_INSIDE_A_SENTENCE = re.compile(r"(?<=[\w,:] )[^\W\d_]{2,}")
_FULL_NAME = re.compile(r"[^\W\d_]+(?:[ .'-]+[^\W\d_]+){0,3}")
_DECIMAL = re.compile(r"-?(0|[1-9]\d{0,8})(\.\d+)?")
_ID_OR_TIME = re.compile(r"\d{3}|\d[-/:]\d|^[A-Z#]-?\d|@|^\$")
_HTTP_ERROR = re.compile(r"[45]\d\d")
_Fields = dict[str, Any]


class Names:
    """The words that may be people's names, gathered over all runs."""

    def __init__(self) -> None:
        self.people = set(_CALENDAR.split())
        """From email addresses, and from the values of keys such as `customer`."""
        self._spellings: Counter[str] = Counter()

    def read_prose(self, text: str) -> None:
        self._spellings.update(_INSIDE_A_SENTENCE.findall(text))

    def read_values(self, path: str, values: Collection[Any]) -> bool:
        """Whether a field holds full names: it has many values, and most are words with capitals. A status has few."""
        full = [one for one in values if type(one) is str and " " in one and one.istitle()]
        if are_names := len(full) > max(_FEW_LABELS, len(values) / 2) and kind_of_key(path) != "code":
            self.read_prose(f"a {' '.join(full)}")
        return are_names

    def proper_nouns(self) -> set[str]:
        """Words that mostly have a capital inside a sentence."""
        seen = self._spellings
        return {word.casefold() for word, times in seen.items() if word.istitle() and times > seen[word.lower()]}


class RunFeatures:
    """`values` has what each slot holds in this run. `known` names the parts of the run that are wholly in sight."""

    def __init__(self, facts: Facts, names: Names) -> None:
        self.values: defaultdict[tuple[Any, ...], set[Any]] = defaultdict(set)
        self._facts, self._names, self._room = facts, names, _MAX_PHRASES
        self.known = {"calls", "content", "order"} if facts.calls_gap is None else set()
        if facts.run.conversation.gap is not None:
            self.known.discard("order")
        self._prompt = ""
        for message in facts.run.conversation.messages:
            if message.role == "user" and isinstance(message.text, str):
                names.read_prose(_ends(message.text))
            elif message.role == "system" and isinstance(message.text, str):
                self._prompt += message.text
        self._read_ending()
        self._read_calls()
        for agent in _RUN["sub_agents"].get(None, facts)[0]:
            if isinstance(agent.name, str):
                owner = (("name", agent.name),)
                self.values["sub_agents", owner, "", "present"].add(True)
                self._read_value("sub_agents", owner, "outcome", agent.outcome)
                self._read_text("sub_agents", owner, "answer", agent.answer)
                self._read_text("sub_agents", owner, "task", agent.task)
        documents = _RUN["documents"].get(None, facts)[0]
        self.values["documents", (), "", "count"].add(len(documents))
        for document in documents[:_MAX_LEAVES]:
            for path, value in _fields({"score": document.score, "metadata": document.metadata}, ""):
                self._read_value("documents", (), path, value)
            self._read_text("documents", (), "text", document.text)

    def _read_ending(self) -> None:
        answer = self._facts.run.answer
        self._read_value("", (), "ending", _RUN["ending"].get(None, self._facts))
        self._answer = (answer.casefold(), numbers(answer)) if isinstance(answer, str) else None
        if not isinstance(answer, Missing):
            self.known.add("answer")
        if isinstance(answer, str):
            self._names.read_prose(_ends(answer))
            self._read_text("", (), "answer", answer)
            said = (name for name, says in _SAYS.items() if says(answer, self._facts) is True)
            self.values["", (), "answer", "says"].update(said)

    def _read_calls(self) -> None:
        facts, values = self._facts, self.values
        by_tool: defaultdict[str, list[ToolCall]] = defaultdict(list)
        for call in facts.run.calls:
            if isinstance(tool := _CALL["tool"].get(call, facts), str) and facts.tools.is_judge(call.name) is False:
                by_tool[tool].append(call)
        values["calls", (), "", "count"].add(len(facts.run.calls))
        writes = sum(_CALL["kind"].get(call, facts) == "write" for call in facts.run.calls)
        values["calls", WRITES, "", "count"].add(writes)
        history = {call.name for call in facts.run.conversation.earlier_calls if isinstance(call.name, str)}
        read: list[tuple[str, int, _Fields]] = []
        for tool, calls in islice(by_tool.items(), _MAX_CALLS):
            owner, first, last = (("tool", tool),), calls[0].turn, calls[-1].turn
            values["calls", owner, "", "present"].add(True)
            values["calls", owner, "", "count"].add(len(calls))
            own = [(tool, call.turn, self._read_call(owner, call)) for call in calls[-_MAX_CALLS // len(by_tool) :]]
            read += own
            # `lacks` and `without` hold what every call of the tool has. Their terms are about the other runs.
            values["calls", owner, "", "lacks"] = set.intersection(*(set(fields) for *_, fields in own))
            for test, turn in (("without", first), ("with", last)):
                before = {other for other, theirs in by_tool.items() if theirs[0].turn < turn}
                values["calls", owner, "earlier_calls", test] = history | before
            after = {other for other, theirs in by_tool.items() if theirs[-1].turn > last}
            values["calls", owner, "later_calls", "without"] = after
        self._compare(read)

    def _read_call(self, owner: Owner, call: ToolCall) -> _Fields:
        """Returns the values of its arguments and its result, by path."""
        facts, values, fields = self._facts, self.values, {}
        if len(facts.run.agent_turns) > 1 and call.agent_name:
            values["calls", owner, "agent", "equals"].add(call.agent_name)
        if call.outcome != "ok":
            self._read_value("calls", owner, "outcome", call.outcome)
            self._read_value("calls", owner, "error_type", call.error_type)
            self._read_text("calls", owner, "error_message", call.error_message)
        for part, content in (("arguments", call.arguments), ("result", call.result)):
            for path, value in islice(_fields(content, part), _MAX_LEAVES):
                if isinstance(value, Missing):
                    self.known.discard("content")
                elif type(value) is list and value:
                    values["calls", owner, path, "length"].add(len(value))
                elif value is not None:
                    fields[path] = value = self._read_value("calls", owner, path, value)
                    if part == "arguments" and type(value) is str:
                        self._read_text("calls", owner, path, value if " " in value else None)
                        self._read_text("calls", (), "arguments", value.partition("@")[2])
                        if len(value) > 3 and value in self._prompt:
                            values["calls", owner, "", "copied"].add(path)
                    elif part == "result" and self._is_unquoted(path, value):
                        values["calls", owner, "", "unquoted"].add(path)
        for key, text in leaves(call.result)[: 3 * _MAX_LEAVES]:
            if type(text) is str and kind_of_key(key) not in ("verdict", "id", "time", "person"):
                self._read_text("calls", owner, "result", text)
        for argument in _CALL["argument_values"].get(call, facts)[0][:_MAX_LEAVES]:
            is_short = type(argument.value) in (str, int, float) and len(str(argument.value)) <= 80
            if is_short and _is_field(argument.key) and _ARGUMENT["seen_earlier"].get(argument, facts) is False:
                values["calls", owner, "", "unseen"].add(argument.key)
                if _ARGUMENT["ungrounded"].get(argument, facts) is True:
                    values["calls", (), "", "ungrounded"].add(True)
        return fields

    def _compare(self, calls: list[tuple[str, int, _Fields]]) -> None:
        """Each argument against the numbers, and the values of its name, in its own result and in earlier ones."""
        results = [
            (tool, turn, fields, path, path.rpartition(".")[2], value)
            for tool, turn, fields in calls
            for path, value in fields.items()
            if path[0] == "r" and (type(value) is str or _is_amount(path, value))
        ]
        for tool, turn, fields in calls:
            for path, value in fields.items():
                key, is_amount = path.rpartition(".")[2], _is_amount(path, value)
                if path[0] != "a" or not (is_amount or type(value) is str):
                    continue
                found = (
                    ("above" if value > theirs else "below", "" if held is fields else other, other_path)
                    if is_amount
                    else ("not_equals", "" if held is fields else other, other_path)
                    for other, other_turn, held, other_path, other_key, theirs in results
                    if (other_key == key if type(theirs) is str else is_amount)
                    and is_amount is (type(theirs) is not str)
                    and theirs != value
                    and (other_turn < turn or held is fields)
                )
                self.values["calls", (("tool", tool),), path, "compared"].update(islice(found, _MAX_COMPARED))

    def _is_unquoted(self, path: str, value: Any) -> bool:
        """Whether the answer lacks a number or a code that a tool returned."""
        if self._answer is None:
            return False
        if type(value) is str:
            return len(value) <= 40 and bool(_ID_OR_TIME.search(value)) and value.casefold() not in self._answer[0]
        return _is_amount(path, value) and abs(round(value, 9)) not in self._answer[1]

    def _read_value(self, items: str, owner: Owner, path: str, value: Any) -> Any:
        """Returns the value, as a number if it is one's text."""
        kind = kind_of_key(path)
        if type(value) is str:
            if "@" in value:
                for mailbox in _MAILBOX.findall(_ends(value)):
                    self._names.people.update(re.findall(r"[^\W\d_]{2,}", mailbox.casefold()))
            elif kind == "person" and _FULL_NAME.fullmatch(value[:100]):
                self._names.people.update(words(value))
            elif kind == "any_name" and value.istitle() and len(value) <= 40:
                self._names.read_prose(f"a {value}")
            elif kind in ("plain", "code") and _DECIMAL.fullmatch(value):
                value = float(value)
        if kind == "verdict":
            pass
        elif value in ("", [], {}):
            self.values[items, owner, path, "empty"].add(True)
        elif type(value) is bool or (type(value) is str and _is_label(value, kind)):
            self.values[items, owner, path, "equals"].add(value)
        elif _is_amount(path, value):
            self.values[items, owner, path, NUMBER].add(value if kind == "code" else _rounded(value))
        return value

    def _read_text(self, items: str, owner: Owner, path: str, text: Any) -> None:
        if isinstance(text, str) and self._room > 0:
            phrases = _phrases(_ends(text))
            self._room -= len(phrases)
            self.values[items, owner, path, "mentions"].update(phrases)


def _fields(value: Any, path: str, depth: int = 0) -> Iterator[tuple[str, Any]]:
    """The scalars and lists that a rule can name by a path. Of a list's items that is only the first."""
    if type(value) not in (dict, list) or not value:
        yield path, value
    elif depth < _MAX_DEPTH:
        if type(value) is list:
            yield path, value
        for key, inner in islice(value.items(), _MAX_LEAVES) if type(value) is dict else [("0", value[0])]:
            if _is_field(key):
                yield from _fields(inner, f"{path}.{key}" if path else key, depth + 1)


@lru_cache(maxsize=4096)
def _is_field(key: Any) -> bool:
    """Whether a key names a field, where a map's key may be an id, a date or an address."""
    return type(key) is str and 0 < len(key) <= 60 and "." not in key and not _ID_OR_TIME.search(key)


@lru_cache(maxsize=4096)
def kind_of_key(path: str) -> str:
    """One of the kinds in `_KEYS`, or `plain`."""
    parts = [word.lower() for word in _KEY_WORD.findall(path.removesuffix(".0").rpartition(".")[2])] or [""]
    if parts[0] in ("time", "date"):
        return "time"
    if len(parts) > 1 and parts[-1] in ("number", "no"):
        return "id"
    if parts[-1] == "name" and (parts[0] in ("first", "last", "full") or _KIND_OF_KEY.get(parts[0]) == "person"):
        return "person"
    return _KIND_OF_KEY.get(parts[-1].removesuffix("s") if path.endswith("s.0") else parts[-1], "plain")


def _is_amount(path: str, value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 1e9 and kind_of_key(path) in ("plain", "code", "any_name")


def _rounded(number: float) -> float:
    """One of a few values, on the same side as the number of every bound that has two digits."""
    bound = float(f"{number:.2g}")
    return bound + abs(bound) / 1000 * ((number > bound) - (number < bound))


def _is_label(text: str, kind: str) -> bool:
    """Whether it may be one of a few fixed values, as a status or an error's code is."""
    if len(text) > 40 or text.count(" ") > 2 or kind in ("id", "time", "person"):
        return False
    is_worded = not _ID_OR_TIME.search(text) and not any(map(str.isdigit, text.split()))
    return is_worded or (kind == "code" and text.replace("-", "_").isidentifier())


def _ends(text: str) -> str:
    if len(text) <= 2 * _TEXT_AT_EACH_END:
        return text
    head, tail = text[:_TEXT_AT_EACH_END].rsplit(" ", 1)[0], text[-_TEXT_AT_EACH_END:].split(" ", 1)[-1]
    return f"{head} 0 {tail}"  # no phrase has a digit, so none spans the cut


@lru_cache(maxsize=4096)
def _phrases(text: str) -> frozenset[str]:
    """Each pair of words, and each word but the shortest. None has a digit, but for an HTTP error's code."""
    kept = [
        word if word.isalpha() or not any(map(str.isdigit, word)) or _HTTP_ERROR.fullmatch(word) else ""
        for word in words(text)
    ]
    alone = (word for word in kept if len(word) > 3 or not word.isascii() or word.isdigit())
    return frozenset([*alone, *(f"{one} {other}" for one, other in pairwise(kept) if one and other)])
