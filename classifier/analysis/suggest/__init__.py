"""Finding short rules that set some runs apart: unexplained failures from the rest, or a candidate's from a baseline's.

`features` says what the rule language could say of a run, `index` keeps the runs of each such term, and `search` joins
terms into rules. The engine then measures each rule on the runs themselves, and `cases` writes its cases.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from hashlib import blake2b
from typing import Any, NamedTuple

from classifier.analysis.suggest.cases import Cases
from classifier.analysis.suggest.index import MAX_VALUES, Index, bits_of, places_of
from classifier.analysis.suggest.search import FOLDS, Finding, Labels, Search
from classifier.analysis.suggest.terms import name_of
from classifier.model.run import Run
from classifier.model.spans import Trace
from classifier.rubric import Rubric
from classifier.rubric.facts.context import Facts
from classifier.tally.entries import CountedRun

MAX_TARGETS, MAX_OTHERS = 2000, 6000
ReadRuns = Callable[[str, Collection[str]], Iterable[tuple[Trace, list[Run]]]]
"""Takes a label for the progress bar, and reads some traces again."""


class Member(NamedTuple):
    """What is kept of a run until its trace is read again."""

    order: bytes
    trace_id: str
    span_id: str | None
    passed: bool
    agent: tuple[Any, ...]
    task: str | None
    conversation: str | None


class Side:
    """The runs that rules should fire on, or the others. It keeps a sample, whatever order they come in."""

    def __init__(self, limit: int, read: ReadRuns) -> None:
        self.total, self.read, self._limit = 0, read, limit
        self._members: list[Member] = []

    def add(self, run: CountedRun, passed: bool = False) -> None:
        agent = run.labels.get("service_name"), run.labels.get("agent")
        member = Member(_shuffled(run.id), run.trace_id or "", run.span_id, passed, agent, run.task, run.conversation)
        self.total += 1
        self._members.append(member)
        if len(self._members) > 2 * self._limit:
            self._members = self.sample()

    def sample(self) -> list[Member]:
        return sorted(self._members, key=lambda one: one.order)[: self._limit]


class Suggestion(NamedTuple):
    finding: Finding
    cases: list[dict[str, Any]] | None
    """None if a case cannot show what the rule sees."""


class Sample:
    """The runs that are searched. The targets have the low bits of each set, which makes counting them quick."""

    def __init__(self, targets: Side, others: Side, rubric: Rubric, against: bool) -> None:
        self.targets, self.others, self.against, self._rubric = targets, others, against, rubric
        self.members = targets.sample()
        self._target_count = len(self.members)
        self.members += others.sample()
        self._index = Index(len(self.members))
        self._wanted = set(range(len(self.members)))
        for number, (place, facts) in enumerate(self._facts("Reading the runs")):
            # Where runs are very large, some are passed over all along, so that no part of the input is left out.
            if self._index.held > MAX_VALUES * (0.2 + 0.8 * number / len(self.members)):
                self._wanted.remove(place)
            else:
                self._index.add(place, facts)
        self.labels = self._labels()
        self._terms, self._alternatives = self._index.terms()
        self.terms_tried = len(self._terms)

    def suggestions(self) -> dict[str, Suggestion]:
        """The rules that hold on runs held out, by the ids that their buckets will have."""
        # Against a baseline the answer is searched last, since a new model's manner of speech would cover every run.
        stages = [[term for term in self._terms if term.slot.path != "answer"]] * self.against + [self._terms]
        found, left = list[Finding](), self.labels.every
        for terms in stages:
            for finding in Search(terms, self._alternatives, self.labels).findings(left):
                found.append(finding)
                left &= ~finding.runs
        named: dict[str, Suggestion] = {}
        for one in self._measured(found) if found else ():
            named[name_of(one.finding.rule, [*named, *(bucket.id for bucket in self._rubric.buckets)])] = one
        return named

    def having(self, runs: int, count: int) -> list[Member]:
        return [self.members[place] for place in places_of(runs)[:count]]

    def _facts(self, activity: str) -> Iterator[tuple[int, Facts]]:
        """Each run with its place. A source that holds both sides is read once."""
        places: defaultdict[ReadRuns, defaultdict[tuple[str, str | None], list[int]]]
        places = defaultdict(lambda: defaultdict(list))
        for place in sorted(self._wanted):
            one, side = self.members[place], self.targets if place < self._target_count else self.others
            places[side.read][one.trace_id, one.span_id].append(place)
        for read, own in places.items():
            for run in (run for _, runs in read(activity, {trace_id for trace_id, _ in own}) for run in runs):
                for place in own.get((run.trace_id, run.span_id), ()):
                    yield place, Facts(run, self._rubric.parameters_for(run), self._rubric.wording, {})

    def _labels(self) -> Labels:
        every, groups = bits_of(self._wanted, len(self.members)), _groups(self.members)
        failed = every & (1 << self._target_count) - 1
        passed = every & self._split(one.passed for one in self.members).get(True, 0)
        # An agent that is all on one side, as a renamed candidate is, has no runs of its own to be compared with.
        agents = [runs for runs in self._split(one.agent for one in self.members).values() if runs & failed != runs]
        agents = [runs for runs in agents if runs & failed or not self.against]
        order = {group: number for number, group in enumerate(sorted(set(groups), key=_shuffled))}
        folds = self._split(order[group] % FOLDS for group in groups)
        thinning = self.others.total / (every & ~failed).bit_count() * failed.bit_count() / self.targets.total
        numbers = [order[group] for group in groups]
        return Labels(every, failed, passed, [*agents, every & ~sum(agents)], [*folds.values()], numbers, thinning)

    def _split(self, keys: Iterable[Any]) -> Mapping[Any, int]:
        places = defaultdict(list)
        for place, key in enumerate(keys):
            places[key].append(place)
        return {key: bits_of(own, len(self.members)) for key, own in places.items()}

    def _measured(self, found: list[Finding]) -> Iterator[Suggestion]:
        """Runs each rule through the engine, since the index has only the ends of long texts and lists."""
        labels, trials = self.labels, [Cases(one.rule, self._rubric) for one in found]
        firing: list[list[int]] = [[] for _ in found]
        nearest = [self._nearest_misses(one) for one in found]
        for place, facts in self._facts("Measuring the rules"):
            for cases, places, near in zip(trials, firing, nearest, strict=True):
                if (fires := cases.fires(facts)) is True:
                    places.append(place)
                if (fires is True and labels.failed >> place & 1) or (fires is False and near >> place & 1):
                    cases.offer(facts.run, fires is True)
        for one, cases, places in zip(found, trials, firing, strict=True):
            runs = bits_of(places, len(self.members))
            one = one._replace(runs=runs, held_out=one.held_out & (runs | ~one.runs) | runs & one.among & ~one.runs)
            if labels.hold_apart(one.held_out, one.among, len(found)):
                yield Suggestion(one, cases.written())

    def _nearest_misses(self, finding: Finding) -> int:
        """The other runs that meet a term of the rule or call its tool, and better still passed."""
        labels, rule = self.labels, finding.rule
        quiet = labels.every & ~labels.failed & ~finding.runs
        for near in (*(term.runs for term in rule), *(self._index.calling(term.slot) for term in rule), labels.passed):
            quiet = quiet & near or quiet
        return quiet


def _shuffled(value: object) -> bytes:
    """An order that is random, but the same for the same runs however they are read."""
    return blake2b(repr(value).encode(), digest_size=8).digest()


def _groups(members: list[Member]) -> list[object]:
    """For each run, a key that it shares with every run that a trace, a task or a conversation links it to."""
    parents: dict[object, object] = {}

    def root(key: object) -> object:
        while (parent := parents.get(key, key)) != key:
            parents[key] = key = parents.get(parent, parent)
        return key

    for one in members:
        for link in (("task", one.task), ("conversation", one.conversation)):
            if link[1] is not None:
                parents[root(one.trace_id)] = root(link)
    return [root(one.trace_id) for one in members]
