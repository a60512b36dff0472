"""The shipped SQL, on each real engine, against the records themselves and against `report`."""

import json
import re
from collections import Counter, defaultdict

import pytest

from tests.support.command import classify, run_command
from tests.support.paths import CAPTURES
from tests.warehouses import engines

pytestmark = pytest.mark.server
ODD_NAME = 'it\'s "x", \\u0000 a.b\t\u00e9\U0001f4e6'
COUNTS = ("failures", "observed", "unavailable", "not_applicable")


def saved(path, documents):
    path.write_text("".join(json.dumps(document) + "\n" for document in documents))
    return path


@pytest.fixture(scope="module")
def records():
    """Real records, over three hours and with uneven weights. Some are as the first release stored them."""
    found = classify(CAPTURES / "pydantic_ai", CAPTURES / "strands")
    for index, record in enumerate(found):
        record["started_at"] = f"2026-03-02T{10 + index % 3}:59:59.999Z" if index else None
        record["sampling_weight"] = 1 if record["fired"] else (10, 2.5)[index % 2]
        if index % 5 == 1:
            del record["sampling_weight"], record["tools"], record["duration_seconds"]
    found[2]["labels"]["agent"] = ODD_NAME
    found[2]["attributes"] = {"tenant": "a\0b"}
    found[2]["tools"] = {ODD_NAME: {"calls": 3, "failures": 2, "unknown": 1, "error_types": {}}}
    use = {"turns": 3, "failed_turns": 1, "calls": 5, "failures": 2, "input_tokens": None, "output_tokens": 7}
    found[2]["agents"] = {ODD_NAME: use, "lead": use | {"turns": 1, "input_tokens": 9}}
    del found[4]["agents"]
    found[5]["complete"] = False
    found[3] |= {"trace_id": found[2]["trace_id"], "id": f"{found[2]['trace_id']}-{found[3]['span_id']}"}
    return found


def feedback(name, record, matched, verdict, score=None):
    return {
        "schema_version": 1,
        "kind": "feedback",
        "id": name,
        "trace_id": record["trace_id"],
        "span_id": record["span_id"] if matched else None,
        "run_id": record["id"] if matched else None,
        "evaluator": "reviewer",
        "verdict": verdict,
        "reason": "judge_result_unparseable" if verdict == "unavailable" else None,
        "score": score,
        "evaluated_at": "2026-03-03T08:00:00.000Z" if matched else None,
        "labels": record["labels"] if matched else None,
        "outcome": record["outcome"] if matched else None,
        "fired": record["fired"] if matched else None,
    }


@pytest.fixture(scope="module", params=["duckdb", "clickhouse", "postgresql"])
def warehouse(request, records, tmp_path_factory):
    """It is given outdated versions of the records first, in an earlier load and earlier in the same load.

    Then come incomplete versions of the complete ones, in the same load and in a later one.
    """
    folder = tmp_path_factory.mktemp(request.param)
    fired = {"value": True, "measurement_status": "observed", "reason": None}
    stale = {"buckets": {"withdrawn": fired}, "started_at": "2020-01-01T00:00:00.000Z", "task_id": "stale"}
    outdated = [record | stale for record in records]
    outdated[6]["complete"] = False
    tails = [record | stale | {"complete": False} for record in records if record["complete"]]
    verdicts = [
        feedback("matched", records[2], True, "fail", 0.0),
        feedback("by trace", records[2], False, "pass", 0.9),
        feedback("unreadable", records[4], True, "unavailable"),
        feedback("no such run", {"trace_id": "f" * 32}, False, "fail"),
    ]
    with getattr(engines, request.param)() as engine:
        engine.create()
        engine.load(saved(folder / "first.jsonl", [*outdated, feedback("matched", records[2], True, "pass", 1)]))
        replay = [*outdated[:9], *verdicts, {"kind": "later", "id": "1"}, *records, *tails[:3]]
        engine.load(saved(folder / "replay.jsonl", replay))
        engine.create()
        engine.load(saved(folder / "tails.jsonl", tails[2:]))
        yield engine


@pytest.fixture(scope="module")
def report(records, tmp_path_factory):
    done = run_command("report", saved(tmp_path_factory.mktemp("report") / "r.jsonl", records), "--format", "json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["groups"][0]


def test_a_run_is_one_row_and_null_stays_null(warehouse, records):
    def expected(record):
        plain = ("id", "trace_id", "span_id", "conversation_id", "task_id", "complete", "ending", "outcome")
        return {
            **{key: record.get(key) for key in (*plain, "primary_bucket", "severity", "duration_seconds")},
            **record["labels"],
            **record["usage"],
            "sampling_weight": record.get("sampling_weight", 1),
            "rubric_name": record["rubric"]["name"],
            "rubric_version": record["rubric"]["version"],
            "judge_success": record["judge"]["success"],
        }

    rows = warehouse.rows(f"SELECT {', '.join(expected(records[0]))} FROM classifier.runs ORDER BY id")
    assert rows == sorted(map(expected, records), key=lambda row: row["id"])
    assert all(any(row[key] is None for row in rows) for key in ("input_tokens", "judge_success", "duration_seconds"))


def test_a_measurement_is_one_row(warehouse, records):
    rows = warehouse.rows("SELECT run_id, bucket, status, fired, reason, shadow FROM classifier.measurements")
    assert Counter(tuple(row[key] for key in sorted(row)) for row in rows) == Counter(
        (bucket, one["value"], one["reason"], record["id"], one.get("shadow", False), one["measurement_status"])
        for record in records
        for bucket, one in record["buckets"].items()
    )


def test_counts_and_outcomes_are_the_reports(warehouse, report):
    totals = defaultdict(Counter)
    for row in warehouse.rows("SELECT * FROM classifier.hourly_rates"):
        totals[row["bucket"]].update({key: row[key] for key in COUNTS})
    assert totals == {one["bucket"]: Counter({key: one[key] for key in COUNTS}) for one in report["buckets"]}
    rows = warehouse.rows("SELECT outcome, count(*) AS runs FROM classifier.runs GROUP BY outcome")
    assert Counter({row["outcome"]: row["runs"] for row in rows}) == Counter(report["outcomes"])


def test_the_guides_weighted_rates_are_the_reports(warehouse, report):
    rates = warehouse.rows(re.search(r"```sql\n(SELECT bucket,.*?);", engines.GUIDE, re.DOTALL)[1])
    assert {row["bucket"]: (row["total_rate"], row["total_coverage"]) for row in rates} == {
        one["bucket"]: (pytest.approx(one["rate"]), pytest.approx(one["coverage"])) for one in report["buckets"]
    }
    assert any(one["rate"] is None for one in report["buckets"])
    assert any(one["failures"] and one["rate"] < one["failures"] / one["observed"] / 2 for one in report["buckets"])


def test_rates_by_hour(warehouse, records):
    rows = warehouse.rows("SELECT * FROM classifier.hourly_rates WHERE bucket = 'tool_error_unrecovered'")
    hours = Counter()
    for row in rows:
        hours[row["hour"] and row["hour"][11:19]] += row["observed"] + row["unavailable"] + row["not_applicable"]
        seen, hidden = row["weighted_observed"], row["weighted_unavailable"]
        assert row["rate"] == (pytest.approx(row["weighted_failures"] / seen) if seen else None)
        assert row["coverage"] == (pytest.approx(seen / (seen + hidden)) if seen + hidden else None)
    assert hours == Counter(record["started_at"] and record["started_at"][11:13] + ":00:00" for record in records)


def test_tools(warehouse, records):
    rows = warehouse.rows("SELECT run_id, tool, calls, failures, unknown FROM classifier.tools")
    assert {(row["run_id"], row["tool"]): (row["calls"], row["failures"], row["unknown"]) for row in rows} == {
        (record["id"], tool): (use["calls"], use["failures"], use["unknown"])
        for record in records
        for tool, use in record.get("tools", {}).items()
    }


def test_sub_agents_and_the_one_at_fault(warehouse, records):
    columns = ", ".join(records[2]["agents"]["lead"])
    rows = warehouse.rows(f"SELECT run_id, sub_agent, {columns} FROM classifier.sub_agents")
    assert {(row.pop("run_id"), row.pop("sub_agent")): row for row in rows} == {
        (record["id"], name): use for record in records for name, use in record.get("agents", {}).items()
    }
    rows = warehouse.rows("SELECT run_id, bucket, sub_agent FROM classifier.measurements WHERE sub_agent IS NOT NULL")
    assert rows
    assert {(row["run_id"], row["bucket"], row["sub_agent"]) for row in rows} == {
        (record["id"], bucket, agent)
        for record in records
        for bucket in record["fired"]
        if (agent := record["buckets"][bucket]["evidence"][0].get("agent"))
    }


def test_feedback_joins_its_run_or_else_its_trace(warehouse, records):
    rows = warehouse.rows("SELECT * FROM classifier.runs_with_feedback")
    assert Counter((row["run_id"], row["feedback_id"], row["verdict"], row["score"]) for row in rows) == Counter(
        [
            (records[2]["id"], "matched", "fail", 0),
            (records[2]["id"], "by trace", "pass", 0.9),
            (records[3]["id"], "by trace", "pass", 0.9),
            (records[4]["id"], "unreadable", "unavailable", None),
            *((record["id"], None, None, None) for record in records[:2] + records[5:]),
        ]
    )
    assert len(warehouse.rows("SELECT id FROM classifier.feedback")) == 4


def test_every_query_in_the_guide_runs(warehouse):
    queries = re.findall(r"```sql\n(SELECT .*?);", engines.GUIDE, re.DOTALL)
    assert len(queries) == 3
    assert all(warehouse.rows(query) for query in queries)


def test_a_broken_line_is_an_error(warehouse, tmp_path):
    (tmp_path / "cut.jsonl").write_text('{"id": "1", "buckets": {\n')
    with pytest.raises(Exception, match=r"(?i)json"):
        warehouse.load(tmp_path / "cut.jsonl")
