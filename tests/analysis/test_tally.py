"""The one tally: records are read the same however they are written, and the page counts as the reports do."""

import json
import random

import pytest

from classifier.analysis.arms import count
from classifier.config.settings import MetricsSettings
from classifier.model.errors import Rejected
from classifier.model.record import encode_record
from classifier.tally.entries import decode_entry
from classifier.tally.history import History
from classifier.tally.selection import Selection
from classifier.tally.timeline import totals
from classifier.tally.verdicts import Settler
from tests.analysis.incidents import at
from tests.analysis.making import HIDDEN, record
from tests.analysis.test_feedback import feedback, pending
from tests.support.command import classify
from tests.support.paths import CAPTURES

QUIET = {"value": False, "measurement_status": "observed", "reason": None}


@pytest.mark.parametrize("later", ["false", "true"])
def test_a_record_is_read_the_same_with_or_without_spaces(later):
    records = classify(CAPTURES / "strands", "--set", f"judge_later={later}")
    records += [
        records[0] | {"attributes": {"a": 1, "buckets": {"inner": QUIET, "other": QUIET}}},
        records[0] | {"attributes": {"a": ',"buckets":{"x":{"value":true}},"tools":'}},
        records[0] | {"buckets": {'a},"b': QUIET, "c": QUIET | {"value": True, "evidence": [{"detail": "d},"}]}}},
        records[0] | {"buckets": {"a": QUIET | {"value": True}, "b": QUIET | {"evidence": [{"detail": "unused"}]}}},
        records[0] | {"buckets": {"a": QUIET | {"value": True, "evidence": [{"detail": "d"}], "shadow": True}}},
        records[0] | {"buckets": {}},
        records[0] | {"later": {"a": {}, "b": {"c": {}}, "tools": 1}},
    ]
    for each in records * 2:
        assert decode_entry(encode_record(each)) == decode_entry(json.dumps(each).encode())


def test_a_measurement_of_the_wrong_type_is_named_in_a_compact_record():
    with pytest.raises(Rejected, match=r"\$\.buckets.*\.value"):
        decode_entry(encode_record(record({"a": True, "b": {"value": "yes"}}, tools={})))


@pytest.mark.parametrize("seed", range(5))
def test_the_page_counts_as_a_report_does_in_any_order(seed):
    chance, documents = random.Random(seed), []
    for number in range(300):
        state, judge = chance.choice([True, False, False, HIDDEN]), chance.choice([True, False, None])
        run = pending(state is True) if number % 3 else record({"tool_loop": state}, judge)
        run["ended_at"] = at(number / 60)
        documents.append(run)
        if chance.random() < 0.2:
            documents.append(record({"tool_loop": False}, id=run["id"], trace_id=run["trace_id"], complete=False))
        for minute in range(chance.randrange(4)):
            named = {"run_id": None} if chance.random() < 0.3 else {}
            documents.append(feedback(run, chance.choice(["pass", "fail"]), chance.choice("ab"), minute, **named))
    chance.shuffle(documents)
    texts = [json.dumps(each).encode() for each in documents]
    arm = count(map(decode_entry, texts), Selection(), for_comparing=False).arms[()]
    history = History(MetricsSettings(), Settler(), span=None)
    for start in range(0, len(texts), 50):
        history.add(map(decode_entry, texts[start : start + 50]))
    page = totals(history.snapshot().timelines, 0, float("inf"))
    assert (page.runs, arm.runs, arm.incomplete) == (300, 300, 0)
    assert dict(page.by_name("outcome")) == arm.outcomes
    assert {name: (one.failures, one.observed) for name, one in page.measurements.items()} == {
        name: (one.failures, one.observed) for name, one in arm.buckets.items()
    }
    spot = arm.details.blind_spot
    assert (page.unexplained().part, page.unexplained().whole) == (spot.unexplained, spot.failed)
    assert (page.pass_rate().part, spot.unexplained > 0) == (arm.judge.passed, True)
