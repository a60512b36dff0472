"""Runs whose every model span repeats the history."""

import random

import pytest

from classifier.config.settings import LimitSettings
from classifier.decode import build_trace, decode_message, trace
from tests.assemble.feeding import Feeder, classified
from tests.assemble.traffic import FORMS, long_run
from tests.worker.traces import trace_id

A, LIMITS = trace_id(1), LimitSettings()


def built(values, limits=LIMITS):
    return build_trace([fragment for value in values for fragment in decode_message(value, limits)], limits)


@pytest.mark.parametrize("form", FORMS)
def test_sharing_changes_nothing_whatever_the_batching(form, monkeypatch):
    values = list(long_run(A, 45, form))
    shuffled = random.Random(1).sample(values, len(values))
    shared = [built(values), built(shuffled), built([b"".join(values)] if form != "logs" else values[::-1])]
    held = Feeder().send(0, *shuffled, values[30]).drain(10).records
    monkeypatch.setattr(trace, "SHORT_TRACE_BYTES", 10**9)
    assert shared == [built(values)] * 3
    assert held == classified(*values)
    assert (held[0]["complete"], held[0]["usage"]["tool_calls"], held[0]["outcome"]) == (True, 45, "flagged")


@pytest.mark.parametrize(("form", "stamped"), [*((form, False) for form in FORMS), ("json", True)])
def test_a_history_is_held_once(form, stamped):
    values = list(long_run(A, 120, form, stamped=stamped))
    assert Feeder().send(0, *values).stream.assembler.buffered_bytes < sum(map(len, values)) / 4


@pytest.mark.parametrize(
    ("limit", "closed_by", "reason"),
    [("max_trace_bytes", "max_size", "trace_too_large"), ("max_buffered_bytes", "memory", "memory_limit")],
)
def test_a_run_that_is_cut_at_a_limit_keeps_its_labels(limit, closed_by, reason):
    feeder = Feeder(**{limit: 150_000}).send(0, *long_run(A, 60)).drain(10)
    (record,) = feeder.records
    assert (feeder.reasons, record["incomplete_reason"], feeder.late_spans) == ([closed_by], reason, 0)
    assert (record["labels"]["agent"], record["labels"]["cohort"]) == ("coder", "new")
    assert feeder.stream.assembler.buffered_bytes == 0


def test_past_the_memory_for_reading_a_trace_the_root_is_still_taken():
    cut = built(long_run(A, 200), LimitSettings(max_trace_memory_bytes=300_000))
    assert (cut.incomplete_reason, cut.spans[0].attributes["gen_ai.agent.name"]) == ("trace_too_large", "coder")
    assert len(cut.spans) < 150
