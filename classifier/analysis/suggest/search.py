"""Searching the terms for rules, and testing each on runs that it was not found on.

A rule's score is its evidence, the log of the likelihood ratio for "these runs fail more than the rest", less the log
of the number of rules like it that were tried. So a positive score has paid for the search, and each further term must
pay for itself. Rules are taken one at a time, the purest first, and then each is chosen again with the others' runs set
aside, so that one rule stands for one cause. The whole search is then repeated without each fold of the tasks in turn.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations
from operator import and_, itemgetter, or_
from typing import NamedTuple

from classifier.analysis.suggest.index import places_of
from classifier.analysis.suggest.terms import Rule, Slot, Term
from classifier.stats import alerting
from classifier.stats.proportions import ALPHA, wilson

FOLDS = 4
MAX_RULES = 8
MIN_FAILURES = 5
_ODDS_RATIO, _RATED_ODDS_RATIO, _SURE_ODDS_RATIO = 4, 6, 2
"""The least by which a rule multiplies the odds of failing: of all runs, of those with a verdict, and beyond doubt."""
_PRECISE, _PRECISION_POWER = 0.65, 10
"""Under a judge, a rule is precise enough when it is this far above the failure rate of all runs, or at 100%."""
_BREADTH = 4
"""The score that a rule is given for each factor of e in its number of runs, when it is chosen again."""
_SEED_FAILURES = 3
"""One of several wordings may have this few."""
_TERM_COST = 1.0
"""What each further term costs beyond its own search, so that the shorter rule is preferred."""
_MIN_SCORE, _SLACK = -1.0, 4.0
"""The least score for the held-out test; and how far below 0 it may be while other causes count among the rest."""
_BEAM, _FINALISTS, _MAX_ALTERNATIVES = 5, 40, 8
_Scored = tuple[float, Rule]


@dataclass
class Labels:
    """Sets of runs, as bits."""

    every: int
    failed: int
    passed: int
    """A run that is in neither has no verdict."""
    agents: Sequence[int]
    folds: Sequence[int]
    groups: Sequence[int]
    """For each run, the number that it shares with those of its task or conversation."""
    thinning: float = 1.0
    """How many times more thinly the other runs were sampled than the failed ones."""

    def __post_init__(self) -> None:
        self.rated = self.failed | self.passed
        self.is_judged = bool(self.passed) and 2 * self.rated.bit_count() >= self.every.bit_count()
        """Whether most runs have a verdict, as under a judge."""
        self.correlation = self._correlation()

    def _correlation(self) -> float:
        """How alike the verdicts of two runs of one group are, from 0 to 1."""
        sizes, failures = (Counter(self.groups[n] for n in places_of(runs)) for runs in (self.every, self.failed))
        rate = failures.total() / sizes.total()
        pairs = sum(size * (size - 1) for size in sizes.values()) * rate * (1 - rate)
        products = sum(
            (failures[group] - size * rate) ** 2 - failures[group] * (1 - 2 * rate) - size * rate**2
            for group, size in sizes.items()
        )
        return min(1.0, max(0.0, products / pairs)) if pairs else 0.0

    def design_effect(self, runs: int) -> float:
        """How many of these runs are worth one independent run."""
        if self.correlation < 0.01 or not runs:
            return 1.0
        sizes = Counter(self.groups[n] for n in places_of(runs))
        return 1 + self.correlation * (sum(size * size for size in sizes.values()) / sizes.total() - 1)

    def share_failed(self, runs: int) -> float:
        return (runs & self.failed).bit_count() / (runs.bit_count() or 1)

    def background(self, runs: int, among: int) -> tuple[float, int]:
        """The failure rate and the number of the other runs of the same agents, weighted by the agents' part in `runs`.

        Otherwise any tool of an agent that fails more, or whose users complain more, would look like a cause.
        """
        expected, others = 0.0, 0
        for agent in self.agents:
            if own := agent & runs:
                rest = agent & among & ~runs
                expected += own.bit_count() * self.share_failed(rest or own)
                others += rest.bit_count()
        return expected / (runs.bit_count() or 1), others

    def hold_apart(self, fired: int, among: int, rules: int) -> bool:
        """Whether the held-out runs on which one of so many rules fired fail clearly more than the rest.

        Where some runs passed, that must be so among those with a verdict too: its runs may only be rated more often.
        """
        for scope, least in ((among, 1), (among & self.rated, _SURE_ODDS_RATIO))[: 2 if self.passed else 1]:
            effect, rate = self.design_effect(fired & scope), self.background(fired & scope, scope)[0]
            failures, runs = (fired & scope & self.failed).bit_count() / effect, (fired & scope).bit_count() / effect
            if failures < _SEED_FAILURES or not _has_odds(wilson(failures, runs, ALPHA / rules)[0], rate, least):
                return False
        return True


class Finding(NamedTuple):
    rule: Rule
    runs: int
    held_out: int
    """The runs on which it fired when it was found without their fold."""
    among: int
    """The runs that are left once the other rules' are set aside."""


def runs_of(rule: Rule) -> int:
    return reduce(and_, (term.runs for term in rule))


def _cost(rule: Rule) -> float:
    return sum(term.cost + _TERM_COST for term in rule) - _TERM_COST


def _share(having: int, runs: int) -> float:
    return (having & runs).bit_count() / (runs.bit_count() or 1)


def _union(sets: Iterable[int]) -> int:
    return reduce(or_, sets, 0)


def _evidence(failures: float, runs: float, all_failures: float, all_runs: float) -> float:
    if failures * all_runs <= all_failures * runs:
        return 0.0
    return alerting.evidence(failures, runs, all_failures - failures, all_runs - runs)


def _has_odds(rate: float, other: float, ratio: float) -> bool:
    return rate > other and rate * (1 - other) >= ratio * other * (1 - rate)


def _best(scored: Iterable[_Scored], count: int) -> list[Rule]:
    """The highest scores, passing over a rule that has nearly the runs of a better one."""
    best: dict[int, Rule] = {}
    for _, rule in sorted(scored, key=itemgetter(0), reverse=True):
        runs = runs_of(rule)
        if all((runs ^ other).bit_count() > 0.03 * runs.bit_count() for other in best):
            best[runs] = rule
            if len(best) == count:
                break
    return list(best.values())


def _without_others(rules: Sequence[Rule], rule: Rule, among: int) -> int:
    """The runs that are left for one rule once the others have theirs. Those that two share go to the earlier."""
    place = rules.index(rule)
    earlier, later = _union(map(runs_of, rules[:place])), _union(map(runs_of, rules[place + 1 :]))
    return among & ~earlier & ~(later & ~runs_of(rule))


class Search:
    def __init__(self, terms: list[Term], alternatives: dict[Slot, list[Term]], labels: Labels) -> None:
        self._terms, self._alternatives, self._labels = terms, alternatives, labels
        self._tools = [term.runs for term in terms if term.slot.test == "present"]

    def findings(self, among: int) -> list[Finding]:
        rules = self._rules(among)
        while rules:
            scores = [self._score(rule, _without_others(rules, rule, among)) for rule in rules]
            if min(scores) >= _MIN_SCORE:
                break
            del rules[scores.index(min(scores))]
        held_out = [0] * len(rules)
        for fold in self._labels.folds if rules else ():
            seen = among & ~fold
            found = [runs_of(rule) for rule in self._rules(seen)]
            for number, runs in enumerate(map(runs_of, rules)):
                # One rule may have come out in parts.
                parts = [one for one in found if 2 * (one & runs & seen).bit_count() > (one & seen).bit_count()]
                held_out[number] |= _union(parts) & fold & among
        findings = [
            Finding(self._plainest(rule, rules), runs_of(rule) & among, fired, _without_others(rules, rule, among))
            for rule, fired in zip(rules, held_out, strict=True)
        ]
        findings = [one for one in findings if self._labels.hold_apart(one.held_out, one.among, len(rules))]
        # Where few failures are reported, only the best rule shows what share a true cause reaches.
        best = max((self._labels.share_failed(one.runs) for one in findings), default=0)
        return [one for one in findings if self._labels.share_failed(one.runs) >= best / 3]

    def _plainest(self, rule: Rule, rules: list[Rule]) -> Rule:
        """Puts a plainer term in the place of a count that only stands for it, as "under 5 calls" may for a tool.

        It may lose runs that another of the rules has, and gains none.
        """
        runs = runs_of(rule)
        shared = runs & _union(runs_of(other) for other in rules if other is not rule)
        for place, term in enumerate(rule):
            if term.slot.test == "count":
                options = ((*rule[:place], other, *rule[place + 1 :]) for other in self._terms)
                rule = next(one for one in options if runs_of(one) | shared == runs)
        return rule

    def _rules(self, among: int) -> list[Rule]:
        rules: list[Rule] = []
        tried: list[Rule] = []
        left = among
        while len(rules) < MAX_RULES:
            tried += (finalists := self._finalists(left))
            share = self._labels.share_failed
            scores = {rule: self._merit(rule, left) * (share(runs_of(rule) & left) or 1) for rule in finalists}
            if max(scores.values(), default=0) <= 0:
                break
            rules.append(max(scores, key=scores.__getitem__))
            left &= ~runs_of(rules[-1])
        for place, rule in reversed(list(enumerate(rules))):
            rules[place] = self._chosen_again(rule, tried, _without_others(rules, rule, among))
        rules = list(dict.fromkeys(rules))
        for pair in combinations(rules[:], 2):
            if all(rule in rules for rule in pair):
                self._join(rules, *pair, tried, among)
        return rules

    def _join(self, rules: list[Rule], first: Rule, second: Rule, tried: list[Rule], among: int) -> None:
        """Puts one rule in the place of two that turn out to be parts of it."""
        left = _without_others(rules, first, among) | _without_others(rules, second, among)
        parts = runs_of(first), runs_of(second)
        covering = (
            rule
            for rule in (*tried, *self._widened(first, left))
            if all(5 * (part & runs_of(rule)).bit_count() > 4 * part.bit_count() for part in parts)
        )
        both = (first[0]._replace(runs=_union(parts), cost=_cost(first) + _cost(second)),)
        best = max([*covering, both], key=lambda rule: self._merit(rule, left) - (rule is both))
        if best is not both and self._merit(best, left) > 0:
            rules[rules.index(first)] = self._chosen_again(best, tried, left)
            rules.remove(second)

    def _merit(self, rule: Rule, among: int, bonus: float = 0) -> float:
        return (self._score(rule, among) + _SLACK + bonus) * self._weight(rule, among)

    def _chosen_again(self, rule: Rule, tried: list[Rule], left: int) -> Rule:
        """The best rule like this one. Of equals the broader wins, since sparse feedback misses parts of a cause."""
        breadth = 0 if self._labels.is_judged else _BREADTH

        def merit(one: Rule) -> float:
            return self._merit(one, left, breadth * math.log((runs_of(one) & left).bit_count() / size or 1))

        size = (runs_of(rule) & left).bit_count() or 1
        likely = _best(((self._rough_score(one, left), one) for one in tried if runs_of(one) & runs_of(rule)), 10)
        return max([rule, *likely, *self._widened(rule, left), *self._varied(rule, left)], key=merit)

    def _score(self, rule: Rule, among: int) -> float:
        labels, runs = self._labels, runs_of(rule) & among
        failures, size = (runs & labels.failed).bit_count(), runs.bit_count()
        rate, others = labels.background(runs, among)
        if failures < MIN_FAILURES or not _has_odds(failures / size, rate, _ODDS_RATIO):
            return -math.inf
        if not _has_odds(failures / size, labels.share_failed(among), _SURE_ODDS_RATIO):
            return -math.inf  # it is nearly all runs, and the rest happen to be clean
        # Its runs may only be rated more often than others.
        if passes := (runs & labels.passed).bit_count():
            rated = among & labels.rated
            if failures < passes * labels.thinning or not _has_odds(
                failures / (failures + passes), labels.background(runs & rated, rated)[0], _RATED_ODDS_RATIO
            ):
                return -math.inf
        evidence = _evidence(failures, size, failures + rate * others, size + others)
        # That its other runs are seldom thumbed up is evidence too.
        unrated, unfailed = (among & ~labels.rated).bit_count(), (among & ~labels.failed).bit_count()
        evidence += min(evidence / 2, _evidence(size - failures - passes, size - failures, unrated, unfailed))
        return evidence / labels.design_effect(runs) - _cost(rule)

    def _weight(self, rule: Rule, among: int) -> float:
        """Counts against a rule that surely fires on runs that passed. Only under a judge, since a rule that avoided
        the few stray thumbs up would lose a part of its cause."""
        labels, runs = self._labels, runs_of(rule) & among & self._labels.rated
        if not runs or not labels.is_judged:
            return 1.0
        at_best = wilson((runs & labels.failed).bit_count(), runs.bit_count(), 0.1)[1]
        enough = min(1, _PRECISE + labels.share_failed(labels.rated))
        return math.pow(min(1, at_best / enough), _PRECISION_POWER)

    def _rough_score(self, rule: Rule, among: int) -> float:
        """A quicker `_score`, which takes the runs as independent, and as those of one agent."""
        runs, failed = runs_of(rule) & among, among & self._labels.failed
        evidence = _evidence((runs & failed).bit_count(), runs.bit_count(), failed.bit_count(), among.bit_count())
        return evidence - _cost(rule)

    def _finalists(self, among: int) -> list[Rule]:
        """A beam search over rules of up to three terms."""
        failed = among & self._labels.failed
        terms = [term for term in self._terms if (term.runs & failed).bit_count() >= _SEED_FAILURES]
        singles = self._narrowed((), terms, among)
        seeds = _best(singles, _BEAM)
        unworded = [(score, rule) for score, rule in singles if rule[0].slot.test != "mentions" and rule not in seeds]
        seeds += _best(unworded, _BEAM)
        pairs = [pair for seed in seeds for pair in self._narrowed(seed, terms, among)]
        triples = [triple for seed in _best(pairs, 2) for triple in self._narrowed(seed, terms, among)]
        finalists = _best(singles, _FINALISTS // 2) + _best(pairs + triples, _FINALISTS // 2)
        narrow = [one for one in singles if one[1][0].slot in self._alternatives and not one[1][0].negated]
        purest = _best(((s * self._labels.share_failed(r[0].runs & among), r) for s, r in narrow if s > 0), 2)
        widened = [*_best(narrow, 3), *purest, *_best(pairs, 2)]
        return finalists + [wider for rule in widened for wider in self._widened(rule, among)]

    def _varied(self, rule: Rule, among: int) -> Iterable[Rule]:
        """The rule without each of its terms, and with a better one in that term's place."""
        for place in range(len(rule)) if len(rule) > 1 else ():
            yield (rest := rule[:place] + rule[place + 1 :])
            yield from _best(self._narrowed(rest, self._terms, among), 2)

    def _narrowed(self, rule: Rule, terms: list[Term], among: int) -> list[_Scored]:
        """The rule with one more term, wherever that term pays for itself."""
        runs, cost = among & runs_of(rule) if rule else among, _cost(rule) + _TERM_COST
        failed = runs & self._labels.failed
        totals = (among & self._labels.failed).bit_count(), among.bit_count()
        floor = self._rough_score(rule, among) + cost if rule else -math.inf
        at_best: dict[int, float] = {}
        found = []
        for term in terms:
            failures = (term.runs & failed).bit_count()
            if failures not in at_best:
                at_best[failures] = _evidence(failures, failures, *totals) if failures >= _SEED_FAILURES else -math.inf
            if at_best[failures] - term.cost > floor:
                evidence = _evidence(failures, (term.runs & runs).bit_count(), *totals)
                if evidence and evidence - term.cost > floor:
                    found.append((evidence - term.cost - cost, (*rule, term)))
        return found

    def _widened(self, rule: Rule, among: int) -> Iterable[Rule]:
        """The rule with other values or wordings beside one term's, for as long as each pays for itself."""
        for place, term in enumerate(rule):
            scope = reduce(and_, (other.runs for other in rule if other is not term), among)
            failed = scope & self._labels.failed
            choices = [] if term.negated else self._alternatives.get(term.slot, [])
            choices = [one for one in choices if (one.runs & failed).bit_count() > 1]
            while len(term.values) < _MAX_ALTERNATIVES and (wider := self._with_another(term, choices, scope, among)):
                term = wider
            if term is not rule[place]:
                yield (*rule[:place], term, *rule[place + 1 :])

    def _with_another(self, term: Term, choices: list[Term], scope: int, among: int) -> Term | None:
        failed, runs, outside = self._labels.failed & among, term.runs & scope, scope & ~term.runs
        failures, size, totals = (runs & failed).bit_count(), runs.bit_count(), (failed.bit_count(), among.bit_count())
        before, gains, failed = _evidence(failures, size, *totals), [], failed & outside
        for other in choices:
            if (more := (other.runs & failed).bit_count()) > 1:
                added = (other.runs & outside).bit_count()
                # Chance seldom gives a common value the rule's own rate of failure, so it costs less than a rare one.
                price = math.log(len(self._alternatives[term.slot]) + 1) * max(0.6, 1 - added / 50)
                gain = _evidence(failures + more, size + added, *totals) - before - price
                if gain > 0 and 2 * more * size >= failures * added:
                    gains.append((gain, price, other))
        for _, price, other in sorted(gains, key=itemgetter(0), reverse=True):
            if term.slot.owner or self._alike(runs, other.runs & outside):
                return Term(term.slot, (*term.values, *other.values), term.runs | other.runs, term.cost + price)
        return None

    def _alike(self, runs: int, others: int) -> bool:
        """Whether two sets of runs call much the same tools, so that two wordings may well have one cause."""
        return all(abs(_share(tool, runs) - _share(tool, others)) < 0.6 for tool in self._tools)
