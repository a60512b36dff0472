import json
import re

import jsonschema_rs
import pytest
from msgspec.structs import replace

from classifier.config.settings import RunSettings, Settings
from classifier.model.reasons import REASONS
from classifier.model.record import encode_record
from classifier.pipeline.rubrics import load_rubric
from classifier.rubric.engine.records import build_records
from classifier.rubric.facts.json_schemas import SCHEMA_UNUSABLE, breaks_schema
from classifier.rubric.loading.schemas import json_schema
from tests.rubric.helpers import default_rubric, hidden, record_of, run_of, verdict
from tests.support.command import classify
from tests.support.paths import CAPTURES, ROOT

POISONED = """
attributes: {experiment.arm: planner, tenant: acme, agent.task.id: 7}
steps:
  - {call: lookup_order, arguments: {order_id: "[HIDDEN:SECRET]"}, error: no order SECRET}
  - say: I could not find SECRET.
"""


def test_names_that_the_model_made_up_do_not_carry_content_into_a_record():
    steps = [
        {"call": "Refund card 4111 1111", "error": "unknown tool"},
        {"call": "send mail", "arguments": {"ada@example.com": "[HIDDEN:email]", "cc": "[HIDDEN:email]"}},
    ]
    (record,) = build_records([run_of({"steps": steps, "tools": {"send mail": {}}})], default_rubric(), RunSettings())
    assert record["buckets"]["unknown_tool"]["evidence"][0]["tool"] is None
    assert [(one["tool"], one["detail"]) for one in record["buckets"]["pii_poison"]["evidence"]] == [
        ("send mail", "placeholder in argument ?"),
        ("send mail", "placeholder in argument cc"),
    ]


def test_the_first_bucket_is_primary_and_the_highest_severity_stands():
    record = record_of("steps: [{call: a, error: x}, {say: The task is complete., finish_reason: length}]")
    assert record["fired"] == ["output_truncated", "hallucinated_done", "tool_error_unrecovered"]
    assert (record["primary_bucket"], record["severity"]) == ("output_truncated", "critical")


def test_clean_is_only_for_a_run_with_nothing_unavailable():
    run = run_of("steps: [{call: a}, {say: Hello.}]")
    assert [record_of(one)["outcome"] for one in (run, hidden(run, "content"))] == ["clean", "inconclusive"]


def test_evidence_holds_no_content_unless_excerpts_are_asked_for():
    record = record_of(POISONED)
    (evidence,) = record["buckets"]["pii_poison"]["evidence"]
    assert (evidence["tool"], evidence["detail"]) == ("lookup_order", "placeholder in argument order_id")
    assert b"SECRET" not in encode_record(record)
    assert record_of(POISONED, excerpts=True)["buckets"]["pii_poison"]["evidence"][0]["excerpt"] == "[HIDDEN:SECRET]"


def test_evidence_is_capped():
    record = record_of({"steps": [{"call": f"tool{number}", "error": "x"} for number in range(50)]})
    assert len(record["buckets"]["tool_error_unrecovered"]["evidence"]) == 5


def test_aliases_and_listed_attributes():
    rubric = load_rubric(settings=Settings(runs={"attribute_aliases": {"agent.cohort": "experiment.arm"}}))
    record = record_of(POISONED, rubric, record_attributes=["tenant", "absent"])
    assert (record["labels"]["cohort"], record["task_id"], record["attributes"]) == ("planner", "7", {"tenant": "acme"})


def test_odd_values_still_give_strict_json():
    odd = {"nan": float("nan"), "huge": 10**30, "lone": "\ud800", "raw": b"\xff"}
    run = replace(run_of(POISONED), attributes=odd, agent_name="a\ud800" * 999, input_tokens=10**30, end_ns=10**30)
    record = json.loads(encode_record(record_of(run, record_attributes=list(odd))), parse_constant=pytest.fail)
    assert record["attributes"] == {"nan": None, "huge": str(10**30), "lone": "?", "raw": "ff"}
    assert (len(record["labels"]["agent"]), record["usage"]["input_tokens"], record["ended_at"]) == (256, None, None)


def test_counts_from_a_run_that_lost_spans_are_null():
    record = record_of(hidden(run_of(POISONED), "root_span"))
    assert (record["complete"], record["ending"], set(record["usage"].values())) == (False, "missing", {None})
    assert (verdict(record, "pii_poison"), verdict(record, "tool_error_unrecovered")) == (True, "spans_missing")


def test_a_schema_from_a_trace_can_neither_fetch_nor_explode(tmp_path):
    (tmp_path / "other.json").write_text('{"type": "string"}')
    doubling = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(40)} | {"d40": {}}
    assert breaks_schema(1, {"$ref": (tmp_path / "other.json").as_uri()}) is SCHEMA_UNUSABLE
    assert breaks_schema(1, {"$defs": doubling, "$ref": "#/$defs/d0"}) is SCHEMA_UNUSABLE
    assert breaks_schema("a" * 5000 + "b", {"pattern": "^(a+)+$"}) is True


def test_real_records_fit_the_schema_and_use_documented_reasons():
    validator = jsonschema_rs.validator_for(json_schema("record"))
    records = classify(*CAPTURES.glob("*/*.pb.gz"))
    assert len(records) == 468
    for record in records:
        validator.validate(record)
        for measurement in record["buckets"].values():
            observed = measurement["measurement_status"] == "observed"
            assert (measurement["value"] is not None) is observed
            assert measurement["reason"] is None if observed else measurement["reason"] in REASONS


def test_every_reason_in_the_source_is_documented():
    source = "".join(path.read_text() for path in (ROOT / "classifier").rglob("*.py"))
    packs = "".join(path.read_text() for path in (ROOT / "configs/rubric/packs").glob("*.yaml"))
    used = {*re.findall(r'\bmissing\("(\w+)"\)', source), *re.findall(r"otherwise: (\w+)", packs)}
    assert len(used) > 30
    assert used - REASONS.keys() == set()


def test_shipped_evidence_says_more_than_the_buckets_description():
    rubric = default_rubric()
    runs = [
        {"steps": [{"say": "", "error": "429"}]},
        {"steps": [{"say": "The", "finish_reason": "length"}], "ending": "other_error"},
        {"steps": [{"call": "search"}]},
        {"steps": [{"call": "search"}], "attributes": {"agent.judge.required": True}},
        {"steps": [{"say": "Hello."}], "attributes": {"agent.judge.required": True}},
    ]
    records = [record_of(run) for run in runs]
    details = {name: one["buckets"][name]["evidence"][0]["detail"] for one in records for name in one["fired"]}
    assert len(details) == 6
    assert not set(details.values()) & {bucket.description for bucket in rubric.buckets}


def test_a_team_too_large_to_judge_still_gets_its_record():
    record = record_of({"steps": [{"sub_agent": "worker", "error": "It crashed."}] * 3000})
    assert record["agents"]["worker"]["turns"] == 3000
