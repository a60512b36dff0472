import json
from collections import Counter
from itertools import groupby
from types import SimpleNamespace

import pytest

from classifier.broker import NoBroker
from tests.chaos import traffic
from tests.chaos.faults import SETTINGS
from tests.chaos.run import SHORT_RUNS, run
from tests.chaos.verify import faults_found, feedback_faults, identify
from tests.support.servers import unavailable
from tests.worker.memory_kafka import MemoryKafka
from tests.worker.traces import message, run_spans, trace_id


@pytest.mark.server
@pytest.mark.timeout(900)
@pytest.mark.full
def test_short_chaos(tmp_path):
    try:
        done, problems = run(SHORT_RUNS, 1, tmp_path)
    except NoBroker as error:
        unavailable(str(error))
    assert problems == dict.fromkeys(problems, 0)
    assert done["pieces forwarded"] > 10_000
    assert done["garbage messages"] > 50
    assert done["feedback records"] > 500 > done["feedback with no run"] > 10
    assert (done["long runs"], done["rubrics used"]) == (3, 2)


def test_the_verifier_sees_each_kind_of_fault():
    def record(run_id, outcome="clean"):
        return SimpleNamespace(value=f'{{"id":"{run_id}","outcome":"{outcome}"}}'.encode())

    def letter(offset, value=b"junk"):
        return SimpleNamespace(value=value, headers=[("classifier.partition", b"0"), ("classifier.offset", offset)])

    expected = {run_id: {identify(record(run_id).value)[1]} for run_id in "abc"}
    garbage = {(0, offset): b"junk" for offset in (1, 2, 3)}
    records = [record("a"), record("a"), record("b", "flagged")]
    letters = [letter(b"1"), letter(b"1"), letter(b"2", b"other")]
    assert list(faults_found(expected, garbage, records, letters).values()) == [1] * 6


def test_the_verifier_sees_each_kind_of_fault_in_feedback():
    run = {"id": "t-1", "trace_id": "t", "labels": {"agent": "helper"}, "outcome": "clean", "fired": []}
    sent = {name: {"id": name, "trace_id": "t", "verdict": "fail"} for name in "abcde"}
    right = {"run_id": "t-1", "labels": run["labels"], "outcome": "clean", "fired": []}
    changes = [("a", {}), ("a", {}), ("b", {"verdict": "pass"}), ("c", dict.fromkeys(right)), ("d", {"fired": ["x"]})]
    written = [sent[name] | right | change for name, change in changes]
    assert list(feedback_faults(sent, written, [SimpleNamespace(value=json.dumps(run))]).values()) == [1, 1, 3]


RESENT = {17466: 0.57, 21399: 5.26, 39642: 1.16, 61910: 1.34, 84881: 2.51, 87562: 7.72}
"""Traffic that puts a retry anywhere in a run's life sends these of 100,000 runs (seed 1) whole twice, this many
slices apart. Every other retry follows within half a slice, or is of only a part of its run."""


@pytest.mark.parametrize("seconds_a_slice", [7, 13])
@pytest.mark.parametrize("late_window", [30, 3600])
def test_a_run_that_is_resent_is_recorded_once_even_after_the_late_window(late_window, seconds_a_slice):
    kafka = MemoryKafka()
    runs = {number: message(*run_spans(trace_id(number), tools=0)) for number in RESENT}
    kafka.send(*runs.values())
    resends = [
        (RESENT[number] * seconds_a_slice, lambda _, number=number: kafka.send(runs[number]))
        for number in sorted(RESENT, key=RESENT.get)
    ]
    kafka.run_worker(120, resends, grace_seconds=SETTINGS["assembly__grace_seconds"], late_window_seconds=late_window)
    times = Counter(record["trace_id"] for record in kafka.records)
    assert times == {trace_id(number): 1 for number in RESENT}


def test_the_traffic_s_retries_come_at_once(monkeypatch):
    monkeypatch.setattr(traffic, "WEB_TRACES_A_RUN", 0)
    monkeypatch.setattr(traffic, "LONG_RUN_STEPS", 1)
    sent = [
        (key, value)
        for part in traffic.slices(1, 1500, 20)
        for key, value in part
        if not key.startswith(traffic.GARBAGE_KEY) and traffic.LATE.encode() not in value
    ]
    distinct_in_a_row = [each for each, _ in groupby(sent)]
    assert len(sent) > len(distinct_in_a_row) == len(set(sent))
