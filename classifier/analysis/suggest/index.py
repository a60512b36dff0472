"""Every term that holds on enough runs, with those runs as the bits of an integer."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from heapq import nlargest
from itertools import pairwise
from typing import Any

from classifier.analysis.suggest.features import NUMBER, Names, RunFeatures, kind_of_key
from classifier.analysis.suggest.terms import WRITES, Slot, Term
from classifier.rubric.facts.context import Facts
from classifier.rubric.values import words

MIN_RUNS = 4
MAX_VALUES = 15_000_000
"""The most values that are held, with a slot counted as `_SLOT_SIZE` of them. It bounds memory, as do these:"""
_MAX_DISTINCT, _MAX_PHRASES, _QUANTILES, _GAPS = 600_000, 40_000, 40, 3
_FEW_NUMBERS, _SLOT_SIZE = 12, 60
_ROUND = [0, *(step * 10**power for power in range(9) for step in (1, 2, 3, 5)), 0.1, 0.2, 0.3, 0.5, 0.8, 25, 250]
_COMMON, _USUAL = 0.05, 0.3
"""The share of all runs, or of those that call its tool, on which a term must hold for its absence to be tried."""
_PREFERENCE = (
    "present", "equals", "empty", "without", "ungrounded", "unseen", "copied", "lacks", "round", "count",
    "compared", "with", "bound", "unquoted", "says", "mentions",
)  # fmt: skip
"""The kinds of term. Of two that hold on the same runs, the earlier is kept."""


def bits_of(places: Iterable[int], size: int) -> int:
    digits = bytearray(b"0") * (size + 1)
    for place in places:
        digits[size - place] = 49
    return int(digits, 2)


def places_of(bits: int) -> list[int]:
    return [place for place, digit in enumerate(bin(bits)[:1:-1]) if digit == "1"]


class Index:
    def __init__(self, size: int) -> None:
        self.size, self.held = size, 0
        self._names = Names()
        self._places: defaultdict[tuple[Any, ...], defaultdict[Any, list[int]]] = defaultdict(lambda: defaultdict(list))
        self._known: defaultdict[str, list[int]] = defaultdict(list)
        self._next_pruning = _MAX_DISTINCT

    def add(self, place: int, facts: Facts) -> None:
        facts.budget = 2**62  # the features have their own limits
        features = RunFeatures(facts, self._names)
        for part in features.known:
            self._known[part].append(place)
        for slot, values in features.values.items():
            self.held += len(values) + _SLOT_SIZE * (slot not in self._places)
            places = self._places[slot]
            for value in values:
                places[value].append(place)
        if self.held > self._next_pruning:
            self._next_pruning += _MAX_DISTINCT // 2
            self._drop_rare_values()

    def _drop_rare_values(self) -> None:
        least = 1
        tables = [places for slot, places in self._places.items() if slot[-1] != NUMBER]
        while sum(map(len, tables)) > _MAX_DISTINCT:
            least += 1
            for places in tables:
                for rare in [value for value, runs in places.items() if len(runs) < least]:
                    del places[rare]

    def terms(self) -> tuple[list[Term], dict[Slot, list[Term]]]:
        """The different terms, each with its cost; and by slot, the values that may be alternatives."""
        self._bits = {part: bits_of(self._known[part], self.size) for part in ("calls", "content", "order", "answer")}
        found = [pair for pair in self._candidates() if pair[1].runs.bit_count() >= MIN_RUNS]
        found += [(kind, opposite) for kind, term in found for opposite in self._opposites(term)]
        found.sort(key=_preference)
        kept: dict[int, tuple[tuple[Any, ...], Term]] = {}
        alternatives: defaultdict[Slot, dict[int, Term]] = defaultdict(dict)
        for kind, term in found:
            # Each kind has the same share of the chance of a false finding, so a rare kind of term costs less.
            kept.setdefault(term.runs, ((kind, term.negated, term.slot.path == "answer"), term))
            if kind in ("equals", "mentions") and not term.negated:
                alternatives[term.slot].setdefault(term.runs, term)
        sizes = Counter(kind for kind, _ in kept.values())
        for kind, negated, of_answer in sizes:  # an absence costs more than the same thing's presence
            sizes[kind, negated, of_answer] += sizes[kind, "", of_answer] * bool(negated)
        terms = [term._replace(cost=math.log(len(sizes) * sizes[kind])) for kind, term in kept.values()]
        return terms, {slot: list(values.values()) for slot, values in alternatives.items()}

    def _candidates(self) -> Iterator[tuple[str, Term]]:
        names, people = self._names, self._names.people
        of_names = {key for key, of in self._places.items() if key[3] == "equals" and names.read_values(key[2], of)}
        proper = people | names.proper_nouns()
        self._add_any_tool()
        phrases = (len(runs) for slot, of in self._places.items() if slot[-1] == "mentions" for runs in of.values())
        counts = sorted(phrases)
        least = {"mentions": max(MIN_RUNS, counts[-_MAX_PHRASES]) if len(counts) > _MAX_PHRASES else MIN_RUNS}
        for key, places in self._places.items():
            slot = Slot(*key)
            if key in of_names or not people.isdisjoint(slot.path.casefold().split(".")[1:]):
                continue
            if slot.test in (NUMBER, "count", "length"):
                yield from self._bounds(slot, places)
                continue
            banned = proper if slot.test == "mentions" or kind_of_key(slot.path) == "any_name" else people
            if slot.test not in ("mentions", "equals") or slot.path == "agent":
                banned = set()
            scope = self._called(slot) if slot.test in ("without", "lacks") else None
            for value, runs in places.items():
                if len(runs) >= least.get(slot.test, MIN_RUNS) and banned.isdisjoint(_stems(value)):
                    bits = bits_of(runs, self.size)
                    yield slot.test, Term(slot, (value,), bits if scope is None else scope & ~bits)

    def _add_any_tool(self) -> None:
        """A phrase in the results or errors of several tools is also tried with no tool named."""
        for path in ("result", "error_message"):
            slots = [of for slot, of in self._places.items() if (slot[0], *slot[2:]) == ("calls", path, "mentions")]
            for phrase, tools in Counter(phrase for places in slots for phrase in places).items():
                if tools > 1:
                    runs = [run for places in slots for run in places.get(phrase, ())]
                    self._places["calls", (), path, "mentions"][phrase] = runs

    def calling(self, slot: Slot) -> int:
        """The runs that call the slot's tool."""
        places = self._places.get((slot.items, slot.owner, "", "present"))
        return bits_of(places[True], self.size) if places else 0

    def _called(self, slot: Slot) -> int:
        """The runs that call the slot's tool, and that would show what such a call lacks."""
        needs = "content" if slot.test == "lacks" else "order" if slot.path == "earlier_calls" else "calls"
        return self.calling(slot) & self._bits[needs]

    def _bounds(self, slot: Slot, places: dict[float, list[int]]) -> Iterator[tuple[str, Term]]:
        """Tries round numbers and, to two digits, the quantiles and the middles of the widest gaps between values."""
        if slot.test == NUMBER and len(places) <= _FEW_NUMBERS and kind_of_key(slot.path) == "code":
            for number, runs in places.items():
                yield "equals", Term(slot._replace(test="equals"), (_plain(number),), bits_of(runs, self.size))
        ordered = sorted(value for value, runs in places.items() for _ in runs)
        cuts = {float(f"{ordered[len(ordered) * n // _QUANTILES]:.2g}"): "bound" for n in range(_QUANTILES)}
        gaps = nlargest(_GAPS, pairwise(dict.fromkeys(ordered[MIN_RUNS:-MIN_RUNS])), key=lambda gap: gap[1] - gap[0])
        cuts |= {float(f"{sum(gap) / 2:.2g}"): "round" for gap in gaps if slot.test == NUMBER}
        cuts |= {cut: "round" for cut in _ROUND if ordered[0] <= cut <= ordered[-1]}
        for sign, strict, loose in ((1, "above", "at_least"), (-1, "below", "at_most")):
            pending, bits = sorted(places, key=lambda value: sign * value), 0
            for cut in sorted(cuts, key=lambda value: -sign * value):
                for test in (strict, loose):
                    runs = []
                    while pending and (sign * pending[-1] > sign * cut or (test == loose and pending[-1] == cut)):
                        runs += places[pending.pop()]
                    bits |= bits_of(runs, self.size) if runs else 0
                    value = _plain(cut)
                    if slot.test == NUMBER:
                        yield cuts[cut], Term(slot._replace(test=test), (value,), bits)
                    elif test == "at_least" and value >= 1 and value == int(value):
                        yield "count", Term(slot, (value,), bits)

    def _opposites(self, term: Term) -> Iterator[Term]:
        items, owner, path, test = term.slot
        size, scopes = term.runs.bit_count(), dict[Any, int]()
        if test in ("present", "count"):
            scopes["never"] = self._bits["calls"]
        elif size >= _COMMON * self.size and (items, path) == ("", "answer"):
            scopes["never"] = self._bits["answer"]
        elif size >= _COMMON * self.size and items and (test == "equals" or items == "documents"):
            scopes["never"] = self._bits["content"]
        if items == "calls" and owner and test in ("equals", "mentions", "length"):
            called = self.calling(term.slot) & self._bits["content"]
            scopes |= {"called": called} if size >= _USUAL * called.bit_count() else {}
        for negated, scope in scopes.items():
            if (runs := scope & ~term.runs).bit_count() >= MIN_RUNS:
                yield term._replace(runs=runs, negated=negated)


def _plain(number: float) -> float:
    return int(number) if number == int(number) else number


def _stems(value: Any) -> list[str]:
    return [word.partition("'")[0] for word in words(str(value))]


def _preference(pair: tuple[str, Term]) -> tuple[Any, ...]:
    """A sort key for terms. A named tool's fields come before the answer, and long words before short ones."""
    kind, (slot, (value,), _, _, negated) = pair
    length = len(value) - 4.5 * value.count(" ") if kind == "mentions" else 0
    order = bool(negated) and kind != "present", _PREFERENCE.index(kind), slot.owner in ((), WRITES)
    less_plain = slot.test in ("at_least", "at_most") or slot.path in ("later_calls", "metadata.score")
    return *order, less_plain, -length, repr((slot, value, negated))
