"""What was written against a release, or stored by one, keeps working. Add to `pinned/`; never change what is there."""

import json

import jsonschema_rs

from classifier.config.settings.load import load_settings
from tests.compatibility.surface import PINNED, names, pinned_names
from tests.support.command import classify, run_command
from tests.support.paths import CAPTURES

RECORDS = [json.loads(line) for line in (PINNED / "records-1.jsonl").read_text().splitlines()]


def test_no_name_has_gone():
    assert pinned_names() - names() == set()


def test_every_name_is_pinned():
    assert names() - pinned_names() == set(), "run python -m tests.compatibility.surface"


def test_stored_records_fit_the_schema_and_are_reported():
    schema = jsonschema_rs.validator_for(json.loads(run_command("generate", "schema", "record").stdout))
    for record in RECORDS:
        schema.validate(record)
    (group,) = json.loads(run_command("report", PINNED / "records-1.jsonl", "--format", "json").stdout)["groups"]
    assert (group["runs"], group["primary_mix"]) == (3, {"hallucinated_done": 1, "pii_poison": 1})
    assert (group["judge"]["failed"], group["outcomes"]["inconclusive"]) == (1, 1)


def test_a_run_keeps_its_id_and_its_fields():
    traces = [CAPTURES / "pydantic_ai" / f"placeholder.{content}.pb.gz" for content in ("on", "off")]
    now = {record["id"]: record for record in classify(*traces, PINNED / "transcript-1.json")}
    assert now.keys() == {record["id"] for record in RECORDS}
    for record in RECORDS:
        for part in ("labels", "rubric", "usage", "judge", "buckets"):
            assert record[part].keys() <= now[record["id"]][part].keys()
        assert record.keys() <= now[record["id"]].keys()


def test_stored_settings_and_rubrics_open():
    settings = load_settings(PINNED / "settings-1.yaml", environment={})
    assert (settings.kafka.group_id, settings.assembly.grace_seconds) == ("classifier-prod", 7.5)
    (record,) = classify(PINNED / "transcript-1.json", "--config", PINNED / "settings-1.yaml")
    assert record["rubric"]["name"] == "pinned"
    assert record["fired"] == ["refund_unverified", "hallucinated_done", "true_tgc_fail"]
    assert record["buckets"]["output_truncated"]["reason"] == "waived"
    assert "recurrence" not in record["buckets"]
