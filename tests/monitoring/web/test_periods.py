import random
from collections import Counter

import pytest

from classifier.config.settings import MetricsSettings
from classifier.model.record import encode_record
from classifier.monitoring.web.periods import find_episodes, times_to_try
from classifier.tally import history as histories
from classifier.tally import timeline
from classifier.tally.entries import decode_entry
from classifier.tally.timeline import Series, totals
from classifier.tally.verdicts import Settler
from tests.monitoring.samples import Clock, copies, record

START, MINUTE = Clock.now, 60


def history_of(minutes):
    """Each minute is its failures, its quiet runs, and the weight of those."""
    clock = Clock()
    history = histories.History(MetricsSettings(), Settler(), clock=clock)
    for failures, quiet, weight in minutes:
        runs = copies(record({"loop": True}), failures) + copies(record(fields={"sampling_weight": weight}), quiet)
        history.add(map(decode_entry, map(encode_record, runs)))
        clock.now += MINUTE
    return history


def episode_of(minutes):
    """In minutes from the first."""
    timelines = history_of(minutes).snapshot().timelines
    found = find_episodes(timelines, Series(timelines, times_to_try(timelines)), ["loop"]).get("loop")
    return found and tuple(time and (time - START) / MINUTE for time in (found.start, found.end))


@pytest.mark.parametrize(
    ("levels", "episode"),
    [
        ([(1, 20), (10, 50)], (20, None)),
        ([(1, 47), (25, 3), (1, 40)], (47, 50)),
        ([(1, 20), (25, 15), (8, 15)], (20, None)),  # a fix that only halves it is no end
        ([(1, 10), (20, 6), (1, 30), (12, 6)], (46, None)),
        ([(1, 10), (5, 40), (30, 3)], (50, None)),
        ([(15, 15), (0, 4)], (None, 15)),
        ([(15, 15), (10, 15)], None),
    ],
)
def test_the_latest_episode_is_dated_to_its_minute(levels, episode):
    assert episode_of((failures, 50 - failures, 1) for failures, minutes in levels for _ in range(minutes)) == episode


def test_a_change_of_sampling_is_no_rise():
    assert episode_of([(2, 100, 1)] * 20 + [(2, 10, 10)] * 20) is None


def test_steady_traffic_has_no_episode():
    chance = random.Random(1)
    for _ in range(15):
        failures = (sum(chance.random() < 0.1 for _ in range(20)) for _ in range(40))
        assert episode_of((each, 20 - each, 1) for each in failures) is None


def test_slices_grow_longer_to_stay_within_their_bytes_and_lose_no_run(monkeypatch):
    monkeypatch.setattr(histories, "_SLICE_BYTES", 10_000)
    snapshot = history_of([(1, 1, 1)] * 600).snapshot()
    assert len(snapshot.timelines[0].times) < 100
    start = snapshot.edge(START + 300 * MINUTE)
    assert totals(snapshot.timelines, start, float("inf")).runs == 1200 - 2 * (start - START) / MINUTE
    assert totals(snapshot.timelines, 0, float("inf")).rate("loop").part == 600


@pytest.mark.parametrize(("shared_columns", "calls"), [(1000, 3), (30, 3), (1000, 2**31)])
def test_an_agents_origins_add_up_whatever_their_columns_and_however_large_their_counts(
    monkeypatch, shared_columns, calls
):
    monkeypatch.setattr(timeline, "SHARED_COLUMNS", shared_columns)
    chance, clock, expected = random.Random(1), Clock(), Counter()
    history = histories.History(MetricsSettings(), Settler(), clock=clock)
    for cohort, tool in chance.sample([(cohort, f"tool {n}") for cohort in "abcd" for n in range(20)], 50):
        run = record(fields={"tools": {tool: {"calls": calls}}}, cohort=cohort)
        history.add([decode_entry(encode_record(run))])
        expected[tool] += calls
        clock.now += MINUTE
        assert totals(history.snapshot().timelines, 0, float("inf")).by_name("tool_calls") == expected
