import json
import re

import pytest

from tests.analysis.making import EXCLUDED, HIDDEN, failing, record, runs, save


@pytest.fixture
def report(cli, tmp_path):
    def run(records, *flags):
        path = save(tmp_path / "records.jsonl", records)
        done = cli("report", path, "--format", "json", *flags)
        assert done.code == 0, done.err
        return done.json()["groups"], cli("report", path, *flags).out

    return run


def by_name(group):
    return {row["bucket"]: row for row in group["buckets"]}


def test_a_rate_is_over_observed_runs_only(report):
    states = ((10, True), (30, False), (7, HIDDEN), (3, "a_reason_from_the_future"), (50, EXCLUDED))
    (group,), text = report(runs(*[(count, {"tool_loop": state}) for count, state in states]))
    row = by_name(group)["tool_loop"]
    assert [row[key] for key in ("failures", "observed", "unavailable", "not_applicable")] == [10, 40, 10, 50]
    assert (row["rate"], row["coverage"], row["bounds"]) == (0.25, 0.8, [0.2, 0.4])
    assert row["interval"] == pytest.approx([0.1419, 0.4019], abs=1e-4)
    assert re.search(r"tool_loop +25.0% +14.2% to 40.2% +10 +40 +10 +50 +80.0% +20.0% to 40.0%", text)
    assert "content_not_captured 7, a_reason_from_the_future 3" in text


def test_a_bucket_with_nothing_observed_is_never_zero(report):
    (group,), text = report(runs((40, {"pii_poison": HIDDEN, "recurrence": EXCLUDED})))
    assert [(row["status"], row["rate"]) for row in group["buckets"]] == [
        ("unavailable", None),
        ("not_applicable", None),
    ]
    assert re.search("pii_poison +unavailable", text)
    assert "0%" not in text


def test_one_failure_in_many_is_not_rounded_away(report):
    assert re.search("tool_loop +<0.1%", report(failing(1, 3000))[1])


def test_a_small_sample_is_called_that(report):
    assert "too small" in report(failing(1, 29))[1]
    assert "too small" not in report(failing(1, 30))[1]


def test_fixes_are_ranked_by_severity_then_count(report):
    names = ("output_truncated", "tool_loop", "unknown_tool", "pii_poison", "made_up")
    records = runs(
        *[(n, dict.fromkeys(names, False) | {name: True}) for n, name in zip((9, 2, 4, 1, 20), names, strict=True)]
    )
    (group,), text = report(records)
    assert [fix["bucket"] for fix in group["fixes"]] == [
        "pii_poison",
        "unknown_tool",
        "tool_loop",
        "output_truncated",
        "made_up",
    ]
    assert [fix["fix"] is not None for fix in group["fixes"]] == [True, True, True, True, False]
    assert group["fixes"][1]["examples"] == [each["trace_id"] for each in records[11:14]]
    assert records[11]["trace_id"] in text
    assert list(group["primary_mix"].items())[:2] == [("made_up", 20), ("output_truncated", 9)]


def test_a_shadow_bucket_is_counted_but_is_no_fix(report):
    (group,), text = report(runs((3, {"trial": {"value": True, "shadow": True}})))
    assert (by_name(group)["trial"]["failures"], group["fixes"]) == (3, [])
    assert re.search("In shadow.*\n  trial \\(3 runs\\)\n +Example: trace", text)


def test_the_judge(report):
    no_cause = {"tool_loop": False, "hallucinated_done": True, "true_tgc_fail": True}
    clean = dict.fromkeys(no_cause, False)
    records = runs((4, clean, True, 100), (1, no_cause | {"tool_loop": True}, False, 90), (2, no_cause, False, 80))
    records += runs(
        (1, no_cause | {"tool_loop": HIDDEN}, False, 70), (2, clean, "not_reached"), (3, clean, "broken"), (5, clean)
    )
    (group,), text = report(records)
    judge = group["judge"]
    assert (judge["reached"], judge["without_pass"], judge["pass_rate"], judge["mean_partial_score"]) == (8, 6, 0.4, 90)
    assert (judge["unexplained_share"], judge["unexplained_with_blind_spots"]) == (0.75, 1)
    assert "8 of 13 runs reached the judge" in text
    assert re.search("Pass rate 40.0%.*mean partial score 90.0%", text)


def test_by_and_where_take_labels_attributes_and_fields(report):
    records = (
        failing(1, 4, cohort="a", attributes={"tenant": 7}) + failing(2, 3, cohort="b", version="bbb") + failing(0, 2)
    )

    def sizes(*flags):
        return [(*group["labels"].values(), group["runs"]) for group in report(records, *flags)[0]]

    assert sizes("--by", "cohort") == [("a", 4), ("b", 3), (None, 2)]
    assert sizes("--by", "tenant,rubric_version") == [("7", "aaa", 4), (None, "aaa", 2), (None, "bbb", 3)]
    assert sizes("--where", "cohort=a", "--where", "cohort=b", "--where", "outcome!=clean") == [(3,)]
    assert sizes("--where", "cohort=") == [(2,)]
    assert "--where left out all 9 records" in report(records, "--where", "cohort=z")[1]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--by", "cohrt"], "did you mean 'cohort'"),
        (["--where", "tenant=1"], "no record has the label 'tenant'"),
        (["--where", "cohort"], "write LABEL=VALUE"),
        (["--since", "soon"], "is not a time"),
        (["missing.jsonl"], "No such file"),
        (["missing*.jsonl"], "no file matches"),
    ],
)
def test_wrong_usage(cli, tmp_path, flags, message):
    done = cli("report", save(tmp_path / "records.jsonl", failing(1, 2)), *flags)
    assert (done.code, done.out) == (2, "")
    assert message in done.err


def test_a_replayed_record_replaces_the_earlier_one(report):
    first = failing(3, 5)
    again = [record({"tool_loop": False}, version="bbb", id=each["id"]) for each in first[:2]]
    (group,), text = report(first + again)
    assert (group["runs"], by_name(group)["tool_loop"]["failures"]) == (5, 1)
    assert group["fixes"][0]["examples"] == [first[2]["trace_id"]]
    assert "2 records" in text
    assert [group["runs"] for group in report(first + again, "--by", "rubric_version")[0]] == [5, 2]


def test_sparse_records_and_later_versions_are_read(report):
    later = record(
        {"tool_loop": {"value": True, "confidence": 1}, "new": {"measurement_status": "deferred"}}, cost={"usd": 1}
    )
    sparse = [
        {"buckets": {"tool_loop": {"value": value}}, "judge": {"success": False}} for value in (True, False, None)
    ]
    contradictory = {"buckets": {"tool_loop": {"value": False, "measurement_status": "unavailable"}}}
    later |= {"schema_version": 7, "outcome": "flagged", "primary_bucket": "tool_loop"}
    (group,), _ = report([later, *sparse, contradictory])
    rows = by_name(group)
    assert [rows["tool_loop"][key] for key in ("failures", "observed", "unavailable", "primary")] == [2, 3, 2, 2]
    assert rows["new"]["unavailable_reasons"] == {"not_in_record": 4, "reason_not_given": 1}
    assert group["outcomes"] == {"flagged": 2, "clean": 1, "inconclusive": 2}
    assert group["judge"]["failed"] == 3


def test_no_records(report):
    groups, text = report([])
    assert groups == []
    assert "No records" in text
    assert "%" not in text


@pytest.mark.parametrize("broken_line", [1, 3, 6])
@pytest.mark.parametrize(
    "broken", ['{"buckets": {"tool_l', "garbage", '{"buckets": {"a": {"value": "yes"}}}', "{}", "[1]"]
)
def test_a_broken_line_is_named_and_the_rest_is_read(cli, tmp_path, broken, broken_line):
    lines = [json.dumps(each) for each in failing(2, 5)]
    lines.insert(broken_line - 1, broken)
    (tmp_path / "r.jsonl").write_text("\n".join(lines))
    done = cli("report", tmp_path / "r.jsonl", "--format", "json")
    assert (done.code, done.json()["runs"], done.json()["rejected"]) == (1, 5, 1)
    assert f"r.jsonl:{broken_line}: " in done.err


def test_what_to_fix_comes_first_goes_by_primary_bucket_and_names_the_tool(report):
    def looped(tool):
        loop = {"value": True, "evidence": [{"tool": tool, "detail": "called again"}]}
        return record({"tool_loop": loop, "hallucinated_done": True}, task="t7", primary_bucket="tool_loop")

    (group,), text = report([looped("search"), looped("refund"), looped("refund")])
    assert [(fix["bucket"], fix["primary"]) for fix in group["fixes"]] == [("tool_loop", 3), ("hallucinated_done", 0)]
    first = text.split("\n\n")[1]
    assert first.startswith(f"What to fix first\n  1. tool_loop: {group['fixes'][0]['title']} (")
    assert "tool refund (2 of 3)" in first
    assert "Example: task t7" in first
    assert "never as the primary bucket: hallucinated_done (3)" in first


def test_one_reason_for_inconclusive_runs_is_given_with_its_cure(report):
    one = {"a": "finish_reason_missing", "b": "finish_reason_missing", "idle": EXCLUDED, "c": False}
    _, text = report(runs((5, one), (2, one | {"c": HIDDEN}), outcome="inconclusive"))
    assert re.search("5 of the 7 inconclusive runs .* finish_reason_missing.* Cure: Record gen_ai.response", text)
    assert re.findall(".*idle.*", text) == ["  Not applicable to any run: idle."]


def test_each_primary_bucket_has_its_cost_and_an_absent_figure_is_not_zero(report):
    spent = {"usage": {"input_tokens": 900, "output_tokens": 100}, "duration_seconds": 2.5}
    (group,), text = report(failing(2, 2, **spent) + failing(1, 2))
    assert [(cost["bucket"], cost["tokens"]) for cost in group["costs"]] == [
        ("tool_loop", {"runs": 2, "total": 2000, "mean": 1000}),
        (None, None),
    ]
    assert re.search(r"tool_loop +3 +2,000 \(in 2\) +1,000 +5 \(in 2\) +2.5", text)


def test_an_incomplete_record_never_replaces_a_complete_one(report):
    whole = record({"tool_loop": True}, cohort="a")
    tail, earlier = (record({"tool_loop": state}, id=whole["id"], complete=False) for state in (HIDDEN, True))
    for records in ([whole, tail], [tail, whole]):
        for flags in ([], ["--by", "cohort"], ["--by", "outcome"]):
            (group,), _ = report(records, *flags)
            assert (group["runs"], group["incomplete"], by_name(group)["tool_loop"]["failures"]) == (1, 0, 1)
    (group,), _ = report([earlier, tail])
    assert (group["runs"], group["outcomes"]["inconclusive"]) == (1, 1)


def test_an_attribute_of_any_size_survives_the_temporary_file(report):
    run = record({"tool_loop": True}, attributes={"order": 2**70})
    assert [group["labels"] for group in report([run, run], "--by", "order")[0]] == [{"order": str(2**70)}]


def test_a_time_range_goes_by_when_runs_ended(report):
    times = [("09:50", "10:05"), ("10:55", "11:05"), ("09:00", "09:30")]
    records = [
        record({"tool_loop": not place}, started_at=f"2026-03-02T{start}Z", ended_at=f"2026-03-02T{end}Z")
        for place, (start, end) in enumerate(times)
    ]
    (group,), text = report(records, "--since", "2026-03-02T10:00Z", "--until", "2026-03-02T11:00Z")
    assert (group["runs"], by_name(group)["tool_loop"]["failures"], "2 records" in text) == (1, 1, True)
