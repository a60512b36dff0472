"""Feedback beside records: what it shows, and the late verdicts that it settles."""

from itertools import count

import pytest

from classifier.model.feedback import FeedbackRecord
from tests.analysis.making import HIDDEN, failing, record, save

_serial = count()
PENDING = {"success": None, "measurement_status": "unavailable", "reason": "verdict_pending"}


def feedback(run, verdict, evaluator="user", minute=0, **fields):
    made = FeedbackRecord(
        schema_version=1,
        kind="feedback",
        id=f"f{next(_serial)}",
        trace_id=run["trace_id"],
        span_id=None,
        run_id=run["id"],
        evaluator=evaluator,
        verdict=verdict,
        reason="judge_result_unparseable" if verdict == "unavailable" else None,
        score=None,
        evaluated_at=f"2026-03-02T10:{minute:02}:00Z",
        labels=None,
        outcome=None,
        fired=None,
    )
    return made | fields


def pending(loop=False, **fields):
    buckets = {"tool_loop": loop, "ran_without_judge": "verdict_pending", "true_tgc_fail": "verdict_pending"}
    return record(buckets, **fields) | {"judge": PENDING, "outcome": "flagged" if loop else "inconclusive"}


@pytest.fixture
def report(cli, tmp_path):
    def run(records, verdicts, *flags):
        files = save(tmp_path / "feedback.jsonl", verdicts), save(tmp_path / "records.jsonl", records)
        done = cli("report", *files, "--format", "json", *flags)
        assert done.code == 0, done.err
        return done.json()["groups"][0], cli("report", *files, *flags).out

    return run


def test_failing_feedback_on_clean_runs_and_by_bucket(report):
    records = failing(10, 50)
    verdicts = [feedback(run, "fail") for run in records[:5] + records[10:12]] + [feedback(records[20], "pass")]
    group, text = report(records, verdicts + verdicts)
    summary = group["feedback"]
    assert (summary["runs"], summary["failing"], summary["clean"]["failing"], summary["clean"]["share"]) == (
        8,
        7,
        2,
        0.05,
    )
    assert [each["trace_id"] for each in summary["clean"]["examples"]] == [run["trace_id"] for run in records[10:12]]
    assert summary["buckets"][0]["ratio"] == pytest.approx(10)
    assert "Failing feedback on clean runs: 2 of 40" in text
    assert "10.0 times as often" in text
    assert group["judge"]["pass_rate"] is None


def test_a_share_of_failing_feedback_is_exact_so_that_ties_sort_by_name(report):
    records = failing(8, 49)
    group, _ = report(records, [feedback(run, "fail") for run in records[:2]])
    assert group["feedback"]["buckets"][0]["rate"] == 0.25


def test_a_late_verdict_settles_the_run(report):
    records = [pending(), pending(), pending(loop=True), pending(), pending()]
    verdicts = [
        feedback(run, verdict) for run, verdict in zip(records, ("pass", "fail", "fail", "unavailable"), strict=False)
    ]
    group, _ = report(records, verdicts)
    rows = {row["bucket"]: row for row in group["buckets"]}
    assert (group["judge"]["passed"], group["judge"]["failed"]) == (1, 2)
    assert group["judge"]["unavailable_reasons"] == {"judge_result_unparseable": 1, "verdict_pending": 1}
    assert [rows["true_tgc_fail"][key] for key in ("failures", "observed", "severity")] == [2, 3, "major"]
    assert rows["ran_without_judge"]["rate"] is None
    assert group["outcomes"] == {"flagged": 2, "clean": 1, "inconclusive": 2}
    assert group["primary_mix"] == {"tool_loop": 1, "true_tgc_fail": 1}
    assert report(records, verdicts, "--where", "primary_bucket=true_tgc_fail")[0]["runs"] == 1


@pytest.mark.parametrize(
    ("verdicts", "flags", "pass_rate"),
    [
        ([("fail", "correctness", 1), ("pass", "toxicity", 2)], [], 0),
        ([("fail", "user", 1), ("pass", "user", 2)], [], 1),
        ([("pass", "user", 2), ("fail", "user", 1)], [], 1),
        ([("fail", "user", 1), ("pass", "grader", 1)], ["--set", "judge_name=grader"], 1),
        ([("fail", "user", 1)], ["--set", "judge_name=grader"], None),
    ],
)
def test_whose_verdict_counts(report, verdicts, flags, pass_rate):
    run = pending()
    assert report([run], [feedback(run, *each) for each in verdicts], *flags)[0]["judge"]["pass_rate"] == pass_rate


def test_a_recorded_verdict_and_a_replayed_record_stand(report):
    judged, waited = record({"true_tgc_fail": False}, True), pending()
    replayed = record({"true_tgc_fail": False}, True, id=waited["id"])
    group, _ = report([judged, waited, replayed], [feedback(judged, "fail"), feedback(waited, "fail")])
    assert (group["runs"], group["judge"]["pass_rate"], group["feedback"]["failing"]) == (2, 1, 2)


def test_feedback_with_no_run_id_is_matched_by_span_or_trace(report):
    alone = pending(span_id="a")
    first, last = (pending(trace_id="shared", span_id=span, task=span) for span in "bc")
    verdicts = [feedback(alone, "pass", run_id=None, span_id="inner")]
    verdicts += [
        feedback(first, verdict, run_id=None, span_id=span) for verdict, span in (("pass", "b"), ("fail", None))
    ]
    verdicts += [feedback(first, "fail", "other", run_id=None, span_id="inner"), feedback(pending(), "fail")]
    group, text = report([alone, first, last], verdicts)
    assert (group["judge"]["passed"], group["fixes"][0]["example_runs"][0]["task_id"]) == (2, "c")
    assert "2 of 5 feedback records matched no run" in text


def test_the_gate_and_a_baseline_go_by_late_verdicts(cli, tmp_path):
    arms = [[pending() for _ in range(100)] for _ in range(2)]
    old, new = (save(tmp_path / name, records) for name, records in zip(("old", "new"), arms, strict=True))
    verdicts = [
        feedback(run, "fail" if arm and n < 30 else "pass") for arm in (0, 1) for n, run in enumerate(arms[arm])
    ]
    late = save(tmp_path / "late", verdicts)
    assert cli("gate", new, "--baseline", old).code == 3
    assert "pass rate is significantly worse" in cli("gate", new, "--baseline", old, "--feedback", late).out
    assert "matched no run" not in cli("compare", old, new, "--feedback", late).out
    (tmp_path / "saved").write_text(cli("report", old, late, "--format", "baseline").out)
    assert cli("gate", new, late, "--baseline", tmp_path / "saved").code == 1


def test_feedback_that_cannot_be_read_is_named(cli, tmp_path):
    run = pending()
    done = cli("report", save(tmp_path / "mixed", [run, feedback(run, "maybe"), feedback(run, "pass")]))
    assert (done.code, "mixed:2" in done.err, "$.verdict" in done.err, "1 passed" in done.out) == (1, True, True, True)


def test_the_last_of_up_down_up_stands(report):
    run = record({"tool_loop": False})
    up, down, again = (feedback(run, verdict, minute=n) for n, verdict in enumerate(("pass", "fail", "pass")))
    for votes in ([up, down, again], [again, down, up], [up, down, again | {"id": up["id"]}]):
        group, _ = report([run], votes)
        assert (group["feedback"]["passing"], group["feedback"]["failing"], group["blind_spot"]) == (1, 0, None)


def test_the_blind_spot_is_every_failed_run_without_a_cause(report, cli, tmp_path):
    clean, hidden, explained, liked, silent = (record({"tool_loop": s}) for s in (False, HIDDEN, True, False, False))
    judged = record({"tool_loop": False, "true_tgc_fail": True}, False)
    records = [clean, hidden, explained, liked, silent, judged]
    verdicts = [*(feedback(run, "fail") for run in records[:3]), feedback(liked, "pass")]
    group, text = report(records, verdicts)
    assert [group["blind_spot"][key] for key in ("failed", "unexplained", "with_unavailable_buckets")] == [4, 3, 1]
    assert "3 of the 4 runs that a judge or feedback failed have no cause" in text

    def listed(condition):
        found = cli("runs", tmp_path, "--where", condition, "--format", "json").json()["runs"]
        return [records.index(next(each for each in records if each["id"] == run["id"])) for run in found]

    assert listed("unexplained=true") == [0, 1, 5]
    assert listed("feedback=fail") == [0, 1, 2]
    assert listed("feedback=") == [4, 5]
    found = cli("breakdown", tmp_path, "--bucket", "tool_loop", "--where", "feedback=fail", "--format", "json").json()
    assert (found["runs"], found["rate"]["failures"]) == (3, 1)
    compared = cli("compare", tmp_path, tmp_path, "--where", "unexplained=true", "--format", "json").json()
    assert compared["baseline"]["runs"] == 3
    assert "choose from fail, pass" in cli("report", tmp_path, "--where", "feedback=down").err


def test_a_users_own_attribute_named_feedback_keeps_its_meaning(report):
    records = [record({"tool_loop": False}, attributes={"feedback": value}) for value in ("asked", "asked", "no")]
    assert report(records, [], "--where", "feedback=asked")[0]["runs"] == 2
