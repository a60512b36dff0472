"""Real frameworks' chats and their late feedback, through the installed worker on a real broker."""

import pytest

import classifier
from tests.conversations.chats import FIXTURES
from tests.conversations.expected import EXPECTED, RUBRIC, summary
from tests.support.paths import CAPTURES
from tests.worker.traces import cut_capture, verdict

pytestmark = pytest.mark.server


def test_each_turn_gets_its_findings_and_late_feedback_finds_its_run(wide_site):
    site = wide_site
    chats = {
        (folder, name): cut_capture(FIXTURES / folder / f"{name}.pb.gz", 2)
        for folder in EXPECTED
        for name in EXPECTED[folder]
    }
    ((awaiting, its_spans),) = cut_capture(CAPTURES / "pydantic_ai" / "clean.on.pb.gz", 100).items()
    ((judged, other_spans),) = cut_capture(CAPTURES / "langchain_oi" / "clean.on.pb.gz", 100).items()
    for turns in chats.values():
        for trace, messages in turns.items():
            site.send(trace, *messages)
    site.send(awaiting, *its_spans)
    in_time = verdict(judged, None, passed=False, name="correctness"), verdict(judged, None, name="toxicity")
    site.send(judged, *in_time, *other_spans)
    site.producer.flush()
    worker = site.start(rubric=RUBRIC, assembly__late_window_seconds=0)
    count = sum(map(len, chats.values())) + 2
    records = {record["trace_id"]: record for record in site.records(count)}

    for (folder, name), turns in chats.items():
        assert [summary(records[trace]) for trace in turns] == EXPECTED[folder][name], (folder, name)
    worker.reaches("agent_bucket_failures_total", 4, bucket="user_repeats_request")
    assert "true_tgc_fail" in records[judged]["fired"]
    pending = records[awaiting]
    assert pending["fired"] == []
    assert {pending["buckets"][name]["reason"] for name in ("ran_without_judge", "true_tgc_fail")} == {
        "verdict_pending"
    }

    thanked, *_ = chats["pydantic_ai", "healthy"]
    late = [(thanked, "user", "thumbs_down"), (awaiting, "correctness", "fail"), (awaiting, "toxicity", "pass")]
    for trace, evaluator, label in late:
        classifier.feedback(trace, label, evaluator=evaluator, bootstrap_servers=site.address, topic=site.input)
    keys = ("run_id", "evaluator", "verdict", "outcome")
    assert {tuple(one[key] for key in keys) for one in site.feedback_records(5)} == {
        (records[judged]["id"], "correctness", "fail", "flagged"),
        (records[judged]["id"], "toxicity", "pass", "flagged"),
        (records[thanked]["id"], "user", "fail", "clean"),
        (pending["id"], "correctness", "fail", "inconclusive"),
        (pending["id"], "toxicity", "pass", "inconclusive"),
    }
    worker.reaches("agent_feedback_total", 1, service_name="support-chat", verdict="fail", outcome="clean")
    assert len(site.records(count)) == count
