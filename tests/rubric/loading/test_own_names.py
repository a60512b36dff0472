"""A rubric that was written for the first release keeps its meaning, though we now ship some of its names."""

from pathlib import Path

import pytest

from classifier.pipeline.rubrics import check_rubric, load_rubric
from classifier.rubric.loading.shipped import FIRST_PACKS
from tests.rubric.helpers import default_rubric, record_of, says, verdict, write

CASES = """
    cases:
      - {name: a, expect: fires, run: {steps: [{call: quit}]}}
      - {name: b, expect: quiet, run: {steps: [{say: Hello.}]}}
      - {name: c, expect: unavailable, hide: steps}
"""
POLLS = "steps: [{call: quit}, {call: quit}, {call: quit}]"


def bucket(name="gave_up", rule="{calls: {any: {name: quit}}}"):
    keys = f"id: {name}\n    description: It quits.\n    severity: minor\n    fix: Stay.\n    rule: {rule}"
    return f"buckets:\n  - {keys}{CASES}"


def test_the_first_example_loads_with_its_own_buckets():
    rubric = load_rubric(Path(__file__).with_name("customer-service-1.yaml"))
    record = record_of("{judge: {reward: 0}, steps: [{user: Yes.}, {call: cancel_trip}, {say: Goodbye.}]}", rubric)
    assert record["fired"] == ["wrong_write", "true_tgc_fail"]
    assert {one.pack for one in rubric.buckets} == {"core", "judge", None}


def test_a_whole_bucket_inherits_nothing_from_a_later_one_of_its_id(tmp_path):
    rubric = load_rubric(write(tmp_path, bucket() + "drop: [conduct]"))
    assert (rubric.buckets[-1].id, rubric.buckets[-1].pack) == ("gave_up", None)
    assert verdict(record_of(POLLS, rubric), "gave_up") is True  # ours applies only to unattended runs


def test_part_of_a_bucket_changes_the_shipped_one(tmp_path):
    rubric = load_rubric(write(tmp_path, "buckets: [{id: gave_up, severity: critical}]"))
    assert [(one.pack, one.severity) for one in rubric.buckets if one.id == "gave_up"] == [("conduct", "critical")]


@pytest.mark.parametrize("packs", ["[core, conduct.yaml]", "[conduct.yaml, core]"])
def test_a_pack_file_keeps_its_name(tmp_path, packs):
    write(tmp_path, bucket(), "conduct.yaml")
    rubric = load_rubric(write(tmp_path, f"packs: {packs}"))
    assert [one.id for one in rubric.buckets if one.pack == "conduct"] == ["gave_up"] == [rubric.buckets[-1].id]


@pytest.mark.parametrize(
    ("value", "rule"),
    [("[quit]", "{calls: {any: {name: $polling_tools}}}"), ("1", "{calls: {count: {at_least: $polling_tools}}}")],
)
def test_a_parameter_that_its_own_rule_reads_is_its_own(tmp_path, value, rule):
    path = write(tmp_path, f"parameters: {{polling_tools: {value}}}\n{bucket('quits', rule)}")
    assert {"quits", "tool_loop"} <= set(record_of(POLLS, load_rubric(path))["fired"])
    assert "shipped.polling_tools" in check_rubric(path).warnings[0]
    both = record_of(POLLS, load_rubric(path, {"shipped.polling_tools": ["quit"]}))
    assert (verdict(both, "quits"), verdict(both, "tool_loop")) == (True, False)
    assert verdict(record_of(POLLS, load_rubric(path, {"polling_tools": 9})), "quits") is False


def test_a_phrase_list_does_not_merge_with_a_later_one(tmp_path):
    text = "phrases: {en: {lists: {step: [zap], talk: [check]}, confirms: ['<step> it']}}"
    wording = load_rubric(write(tmp_path, text)).wording
    assert (says(wording, "confirms", "Zap it."), says(wording, "confirms", "Check it.")) == (True, False)
    assert says(wording, "announces_step", "Let me check.") is True


def test_a_case_that_we_added_only_warns_a_rubric_with_its_own_rule(tmp_path):
    rule = "{calls: {any: {any_of: [{offered: false}, {refusal: no_such_tool}], not: {name: {contains: HIDDEN}}}}}"
    checked = check_rubric(write(tmp_path, f"buckets: [{{id: unknown_tool, rule: {rule}}}]"))
    assert checked.problems == []
    assert ["a call that worked" in warning for warning in checked.warnings] == [True]


def test_an_order_of_every_first_bucket_still_comes_first(tmp_path):
    theirs = [one.id for one in reversed(default_rubric().buckets) if one.pack in FIRST_PACKS]
    theirs = [name for name in theirs if name not in ("sub_agent_failed", "handoff_loop")]  # added to those packs
    assert [one.id for one in load_rubric(write(tmp_path, f"order: {theirs}")).buckets][:26] == theirs


def test_the_names_of_the_conversation_pack_stay_a_rubrics_own(tmp_path):
    own = bucket("repeated_failure", "{calls: {any: {name: $escalation_tools}}}")
    rubric = load_rubric(write(tmp_path, f"parameters: {{escalation_tools: [quit]}}\n{own}"))
    record = record_of("steps: [{user: Get me a human.}, {call: quit}, {say: Goodbye.}]", rubric)
    assert record["fired"] == ["handoff_ignored", "repeated_failure"]
