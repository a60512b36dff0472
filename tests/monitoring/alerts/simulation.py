"""False pages and time to detect under the default alerts: `python -m tests.monitoring.alerts.simulation`.

This is the generated rules' test on arrays, a value each five minutes. test_simulation.py holds it to the real PromQL.
"""

from dataclasses import dataclass

import numpy as np

from classifier.stats import alerting
from tests.monitoring.promtool import DEFAULT_WINDOWS as WINDOWS

QUICK, HOUR = WINDOWS.quick // WINDOWS.step, WINDOWS.short // WINDOWS.step
DAY, WEEK = 24 * HOUR, WINDOWS.baseline // WINDOWS.step
PAGING_RATES = (0.0002, 0.0005, 0.001, 0.001, 0.002, 0.005, 0.005, 0.01, 0.02, 0.05)
OTHER_FAILURES, UNAVAILABLE = 0.05, 0.1
PENDING = {"runs": 0, "bucket": 2, "coverage": 1}
"""The steps for which each signal's alert waits."""


@dataclass
class Traffic:
    """Conversations start at random, nine times as often by day as by night. Their turns are runs, two minutes apart,
    and geometric in number. All the turns of one end alike, and a fifth more of them fail by day."""

    runs_a_day: float
    turns: float = 1

    def draw(self, chance, steps, rates, change=None):
        """The runs in each step, and for each rate the runs that failed so. `change` is a step and the first rate's
        value from then on."""
        cycle = np.sin(2 * np.pi * (np.arange(steps) / DAY + chance.random()))
        swing = 0 if change else 0.8  # a detection time is for the stated traffic, not for that of the night
        step = np.repeat(np.arange(steps), chance.poisson(self.runs_a_day / DAY / self.turns * (1 + swing * cycle)))
        luck = chance.random(len(step))
        if change:
            kind = (luck >= np.where(step >= change[0], change[1], rates[0])).astype(int)
        else:
            kind = np.searchsorted(np.cumsum(rates), luck / (1 + 0.2 * cycle)[step])
        if self.turns > 1:
            sizes = chance.geometric(1 / self.turns, len(step))
            turn = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
            step = (np.repeat(step + chance.random(len(step)), sizes) + turn * 120 / WINDOWS.step.seconds).astype(int)
            kind = np.repeat(kind, sizes)
        kept = (step > 0) & (step < steps)
        counts = np.bincount(kind[kept] * steps + step[kept], minlength=(len(rates) + 1) * steps).reshape(-1, steps)
        return counts.sum(0), counts[:-1]


def _ago(values, steps):
    return np.concatenate([np.zeros(steps), values])[: len(values)]


def _sum(values, steps):
    total = np.cumsum(values, dtype=float)
    return total - _ago(total, steps)


def _log_likelihood(failures, runs):
    return sum(part * np.log(np.maximum(part, 1e-9) / runs) for part in (failures, runs - failures))


def _dispersion(runs, steps):
    """Over the week before each step, and the number of readings that it rests on."""
    now, total = np.arange(len(runs)), _sum(runs, steps)
    known = (now >= 3 * steps - 1) & (now % QUICK == 0)
    expected = (total + 4 * _ago(total, steps) + _ago(total, 2 * steps)) * known
    seen = (total - 2 * _ago(total, steps) + _ago(total, 2 * steps)) ** 2
    seen = np.minimum(seen, alerting.LARGEST_DISPERSION * expected)
    return _sum(seen, WEEK) / np.maximum(_sum(expected, WEEK), 1), _sum(known, WEEK)


class Rules:
    """The rules over one agent's runs. The hourly group is evaluated `phase` steps into each hour, or with None at
    every step, as promtool does."""

    def __init__(self, runs, phase=None):
        now = np.arange(len(runs))
        self._evaluated = now if phase is None else np.maximum((now - phase) // HOUR * HOUR + phase, 0)
        brief, readings = _dispersion(runs, QUICK)
        doubt = np.minimum(alerting.DOUBT_READINGS / np.maximum(readings, 1), alerting.LARGEST_DOUBT)
        long = alerting.LONG_SLOPE * _dispersion(runs, HOUR)[0] - alerting.LONG_OFFSET
        burst = np.clip(np.maximum(1 + alerting.BRIEF_SLOPE * np.log(brief + doubt), long), 1, alerting.LARGEST_BURST)
        burst = _ago(np.where(readings > 0, burst, 0)[self._evaluated], HOUR)
        self.burst = np.where(burst > 0, burst, alerting.UNKNOWN_BURST)
        self._runs = self._windows(runs)

    def _windows(self, counts):
        """Each window's counts and its baseline's."""
        on_the_hour = self._evaluated // HOUR * HOUR
        *shorter, long = (window // WINDOWS.step for window in WINDOWS.all)
        recent = [*(_sum(counts, steps) for steps in shorter), _ago(_sum(counts, long)[on_the_hour], 1)]
        week = _sum(counts, WEEK)[on_the_hour]
        return np.array(recent), np.array([_ago(week, steps) for steps in (*shorter, long)])

    def rises(self, failures, signal="bucket"):
        """The step at which each rise starts."""
        (k, k0), (n, n0) = self._windows(failures), self._runs
        rate, before = k / np.maximum(n, 1), k0 / np.maximum(n0, 1)
        margin = np.clip(before / 2, alerting.SMALLEST_RISE, alerting.LARGEST_MARGIN)
        raised = (k >= alerting.MIN_FAILURES) & (n0 > 0) & (rate > before) & ((rate >= before + margin) | (rate == 1))
        possible = raised & (k >= np.minimum(alerting.MIN_FAILURES * self.burst, alerting.ENOUGH_FAILURES))
        if signal != "bucket":
            possible &= (rate - before >= alerting.LARGE_RISE) | (rate == 1)
        if signal == "coverage":
            possible &= n >= alerting.MIN_RUNS
        window, step = np.nonzero(possible)
        k, n, k0, n0 = k[possible], n[possible], k0[possible], n0[possible]
        evidence = _log_likelihood(k, n) + _log_likelihood(k0, n0) - _log_likelihood(k + k0, n + n0)
        needed = np.array([alerting.evidence_needed(window / WINDOWS.short) for window in WINDOWS.all])
        sure = np.unique(step[evidence / self.burst[step] >= needed[window]])
        spell = np.cumsum(~raised.any(0))
        return sure[np.unique(spell[sure], return_index=True)[1]]


def false_pages(traffic, agents, weeks=10, seed=0):
    """In 100 agent-weeks, after each agent's first day. Every rise counts, though some would share a page."""
    chance, pages = np.random.default_rng(seed), 0
    for _ in range(agents):
        runs, (*buckets, other, unavailable) = traffic.draw(
            chance, DAY + weeks * WEEK, (*PAGING_RATES, OTHER_FAILURES, UNAVAILABLE)
        )
        rules = Rules(runs, chance.integers(HOUR))
        signals = [*((each, "bucket") for each in buckets), (sum(buckets) + other, "runs"), (unavailable, "coverage")]
        pages += sum((rules.rises(*signal) >= DAY).sum() for signal in signals)
    return 100 * pages / (agents * weeks)


def hours_to_page(traffic, rate, trials, seed=0):
    """From a paging bucket's going from 2% to that rate until an alert fires, or infinity after three days."""
    chance, hours = np.random.default_rng(seed), []
    for _ in range(trials):
        start = WEEK + DAY + chance.integers(HOUR)
        runs, (failures,) = traffic.draw(chance, start + 3 * DAY, [0.02], (start, rate))
        rules = Rules(runs, chance.integers(HOUR))
        fired = [step + PENDING[signal] for signal in ("runs", "bucket") for step in rules.rises(failures, signal)]
        hours.append((min([step for step in fired if step >= start], default=np.inf) + 1 - start) / HOUR)
    return np.array(hours)


TRAFFIC = {"50 a day": 50, "200 a day": 200, "100 an hour": 2400, "1,000 an hour": 24_000, "10,000 an hour": 240_000}
TURNS = (1, 1.1, 1.3, 2, 4, 8)

if __name__ == "__main__":
    print("runs, turns in a conversation, false pages in 100 agent-weeks; median and 90th percentile hours to page")
    for name, runs_a_day in TRAFFIC.items():
        for turns in TURNS:
            traffic, busy = Traffic(runs_a_day, turns), runs_a_day > 5000
            rates = (1, 0.25, 0.1) if turns in (1, 4) else ()
            times = (hours_to_page(traffic, rate, 30 if busy else 400) for rate in rates)
            cells = [" / ".join(f"{h:.1f}" for h in np.quantile(each, [0.5, 0.9], method="higher")) for each in times]
            print(name, turns, f"{false_pages(traffic, 50 if busy else 200):.2f}", *cells, sep=" | ", flush=True)
