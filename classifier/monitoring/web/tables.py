"""The rows of the page's tables, each in the order in which someone on call needs them."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, zip_longest

from classifier.model.bucket import Bucket
from classifier.model.reasons import CURED_BY_CONTENT, REASONS, Reason
from classifier.model.record import SEVERITIES
from classifier.monitoring.web.chart import FEW_RUNS
from classifier.monitoring.web.periods import Episode, Periods, excess, find_episodes, times_to_try
from classifier.monitoring.web.view import View
from classifier.stats.changes import compared_counts
from classifier.stats.proportions import ALPHA
from classifier.tally.codes import CODES
from classifier.tally.history import History
from classifier.tally.ledger import KeptRun
from classifier.tally.tally import Share, Totals
from classifier.tally.timeline import Origin, Series, Timeline, period_totals, totals

MAX_EXAMPLES_SHOWN = 12


@dataclass(frozen=True, slots=True)
class AgentRow:
    labels: dict[str, str]
    """Its agent, service and environment."""
    timelines: list[Timeline]
    periods: Periods
    episodes: dict[str, Episode]
    rises: list[str]
    """The buckets whose episodes go on, gravest first."""
    last_run: float


@dataclass(slots=True)
class ReasonRow:
    code: str
    reason: Reason
    runs_by_bucket: Counter[str] = field(default_factory=Counter)
    agents: list[tuple[AgentRow, dict[str, str]]] = field(default_factory=list)
    """Each agent that is affected, with its stacks' switches for content if those are the cure."""


def known_buckets(rubric: Sequence[Bucket], timelines: Sequence[Timeline]) -> dict[str, Bucket]:
    """The rubric's buckets, and those that only the records have, as when the workers run another rubric."""
    buckets, columns = (
        {bucket.id: bucket for bucket in rubric},
        set().union(*(each.columns.order for each in timelines)),
    )
    measured = [CODES.measurements[code] for code in columns if code in CODES.measurements]
    fix = "Give --rubric the workers' rubric to see it."
    for name, each in sorted(measured, key=lambda pair: (pair[1].severity is None, pair[0])):
        if name not in buckets:
            severity = next((known for known in SEVERITIES if known == each.severity), SEVERITIES[-1])
            shadow, title = bool(each.shadow), "Not in the rubric in force"
            buckets[name] = Bucket(name, None, "", severity, fix, shadow, "none", None, None, (), title)
    return buckets


def agent_rows(
    timelines: Sequence[Timeline],
    buckets: Mapping[str, Bucket],
    chosen: Bucket | None,
    boundary: float | None,
    usual: Callable[[Series], float],
) -> list[AgentRow]:
    """Every agent: those with a rise first, and then by recent rate. `boundary` is the reader's choice, if any."""
    by_agent: dict[tuple[str, ...], list[Timeline]] = defaultdict(list)
    for timeline in timelines:
        by_agent[timeline.origin[:3]].append(timeline)

    def row(agent: tuple[str, ...], own: list[Timeline]) -> AgentRow:
        series = Series(own, times_to_try(own, len(by_agent)))
        episodes = find_episodes(own, series, buckets)
        rises = sorted(episodes, key=lambda name: (rank(buckets[name]), -episodes[name].evidence))
        rises = [name for name in rises if episodes[name].end is None]
        change = episodes[rises[0]].start if rises else episodes[chosen.id].end if chosen and episodes else None
        periods = Periods.of(own, boundary if boundary is not None else change or usual(series))
        labels = dict(zip(Origin._fields, agent, strict=False))
        return AgentRow(labels, own, periods, episodes, rises, max(timeline.last_run for timeline in own))

    def order(row: AgentRow) -> tuple[float, ...]:
        rise = (rank(buckets[row.rises[0]]), -row.episodes[row.rises[0]].evidence) if row.rises else (math.inf, 0)
        recent = row.periods.recent.rate(chosen.id) if chosen else row.periods.recent.outcome("flagged")
        # The added runs keep 1 failure of 1 below 8 of 8.
        return *rise, -(recent.value or 0) * recent.whole / (recent.whole + 2)

    return sorted((row(*each) for each in sorted(by_agent.items())), key=order)


def rank(bucket: Bucket) -> int:
    return len(SEVERITIES) if bucket.shadow else SEVERITIES.index(bucket.severity)


def changes(
    agents: Sequence[AgentRow], buckets: Mapping[str, Bucket], since: float
) -> list[tuple[AgentRow, Bucket, Episode]]:
    """The episodes that go on, gravest first, and then those that ended since this time, latest first."""
    found = [(agent, buckets[name], each) for agent in agents for name, each in agent.episodes.items()]
    found.sort(key=lambda row: (-(row[2].end or math.inf), rank(row[1]), -row[2].evidence))
    return [row for row in found if (row[2].end or math.inf) >= since]


def against_others(
    agents: Sequence[AgentRow], everything: Sequence[Timeline], view: View, buckets: Mapping[str, Bucket], since: float
) -> list[tuple[AgentRow, Bucket, bool, Totals, Totals, Totals]] | None:
    """The buckets that fire more on the view's version, cohort or model than on the agent's others. None with no other.

    A row has whether it does, its own runs, and the others' in the same hours and before them. The same hours decide,
    unless they hold too few runs, as after a full rollout. A bucket that was chosen always has its row.
    """
    rows, compared_any = [], False
    for agent in agents:
        name = agent.timelines[0].origin[:3]
        others = [each for each in everything if each.origin[:3] == name and not view.includes(each.origin)]
        compared_any |= bool(others)
        start = max(since, min(each.times[0] for each in agent.timelines))
        own, every = totals(agent.timelines, start, math.inf), totals(others, -math.inf, math.inf)
        before, beside = period_totals(others, [-math.inf, start, agent.last_run + 1])
        for bucket in buckets.values() if others else ():
            rate, same_hours = own.rate(bucket.id), beside.rate(bucket.id)
            cleared = same_hours.whole >= FEW_RUNS and (same_hours.value or 0) > (rate.value or 0) / 2
            higher = bool(excess(rate, same_hours) or (not cleared and excess(rate, every.rate(bucket.id))))
            if higher or view.bucket == bucket.id:
                rows.append((agent, bucket, higher, own, beside, before))
    return sorted(rows, key=lambda row: (not row[2], rank(row[1]))) if compared_any else None


def bucket_rows(
    buckets: Mapping[str, Bucket], periods: Periods, agents: Sequence[AgentRow], own_periods: bool
) -> list[tuple[Bucket, Periods, bool]]:
    """Each bucket with its periods and whether it is rising. With `own_periods` a rise is divided at its start.

    Rising buckets come first, then those that fired lately by severity and rate, then the least covered.
    """
    rising = {name: agent.episodes[name] for agent in agents for name in agent.rises}
    own = {name: Periods(each.start or 0, each.before, each.during) for name, each in rising.items() if own_periods}

    def order(row: tuple[Bucket, Periods, bool]) -> tuple[float, ...]:
        bucket, its, is_rising = row
        if (recent := its.recent.rate(bucket.id)).part or is_rising:
            return not is_rising, rank(bucket), -(recent.value or 0)
        return 2, not its.earlier.rate(bucket.id).part, its.recent.measurements[bucket.id].coverage or 0

    return sorted(((bucket, own.get(name, periods), name in rising) for name, bucket in buckets.items()), key=order)


def reason_rows(
    agents: Sequence[AgentRow], buckets: Mapping[str, Bucket], switches: Mapping[str, str]
) -> list[ReasonRow]:
    """Why recent measurements were unavailable, commonest first. `switches` are by stack, and "" is for any other."""
    found: dict[str, ReasonRow] = {}
    for agent in agents:
        recent = agent.periods.recent
        stacks = recent.by_name("stack") or [""]
        for _, name, _, code in recent.keys("measured", None, "unavailable"):
            if name in buckets:
                reason = REASONS.get(code, Reason("A reason that your rubric gives"))
                row = found.setdefault(code, ReasonRow(code, reason))
                row.runs_by_bucket[name] += recent.count([("measured", name, "unavailable", code)])
                if not row.agents or row.agents[-1][0] is not agent:
                    own = {stack: switches.get(stack, switches[""]) for stack in stacks if code in CURED_BY_CONTENT}
                    row.agents.append((agent, own))
    return sorted(found.values(), key=lambda row: -row.runs_by_bucket.total())


def release_rows(timelines: Sequence[Timeline], label: str, boundary: float) -> list[tuple[str, Periods]]:
    """Each value of the label, newest first. A single value gives no rows."""
    by_value: dict[str, list[Timeline]] = defaultdict(list)
    for timeline in sorted(timelines, key=lambda timeline: (-timeline.times[0], timeline.origin)):
        by_value[getattr(timeline.origin, label)].append(timeline)
    rows = [(value, Periods.of(own, boundary)) for value, own in by_value.items() if len(by_value) > 1]
    return sorted(rows, key=lambda row: not row[1].recent.runs)


def sub_agent_rows(periods: Periods, bucket: Bucket | None) -> list[tuple[str, Share, Share, list[tuple[str, int]]]]:
    """Each one's failed turns, recent and earlier, and the recent runs of each bucket that it is to blame for."""
    recent, earlier, no_turns = periods.recent.sub_agents(), periods.earlier.sub_agents(), Share.of(0, 0)
    blamed: dict[str, Counter[str]] = defaultdict(Counter)
    for key in periods.recent.keys("agent_findings", bucket and bucket.id):
        blamed[key[2]][key[1]] = periods.recent.count([key])
    names = sorted({*recent, *earlier, *blamed})
    rows = [
        (name, recent.get(name, no_turns), earlier.get(name, no_turns), blamed[name].most_common()) for name in names
    ]
    return sorted(rows, key=lambda row: (-blamed[row[0]].total(), -row[1].part))


def feedback_rows(whole: Totals, buckets: Mapping[str, Bucket]) -> list[tuple[Bucket, Share, Share, float, bool]]:
    """Failing feedback where each bucket fired and elsewhere, their ratio, and whether that is beyond chance."""
    rows, everything = [], whole.failing_feedback()
    for name in sorted(buckets):
        verdicts = whole.by_name("bucket_feedback", name)
        if judged := verdicts["fail"] + verdicts["pass"]:
            fired = Share.of(verdicts["fail"], judged)
            others = Share.of(everything.part - fired.part, everything.whole - judged)
            is_sure = compared_counts(fired.part, fired.whole, others.part, others.whole).p_value() < ALPHA
            ratio = (fired.value or 0) / others.value if others.value else math.inf if fired.part else 0
            rows.append((buckets[name], fired, others, ratio, is_sure))
    return sorted(rows, key=lambda row: (not row[4], -row[3], -row[1].part))


def examples(history: History, agents: Sequence[AgentRow], bucket: str, since: float) -> list[KeptRun]:
    """Each agent's latest example, then each one's second, and so on, so that a busy agent hides no other's."""
    origins = ([each.origin for each in agent.timelines] for agent in agents)
    latest = (history.examples(own, since, bucket, MAX_EXAMPLES_SHOWN) for own in origins)
    by_turns = chain(*zip_longest(*islice(filter(None, latest), MAX_EXAMPLES_SHOWN)))
    return list(filter(None, by_turns))[:MAX_EXAMPLES_SHOWN]
