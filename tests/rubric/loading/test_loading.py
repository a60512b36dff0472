import textwrap

import jsonschema_rs
import pytest
import yaml

from classifier.model.errors import UsageError
from classifier.pipeline.rubrics import check_rubric, load_rubric
from classifier.rubric.loading.schemas import json_schema
from classifier.rubric.loading.shipped import SHIPPED
from tests.rubric.helpers import CUSTOMER_SERVICE, default_rubric, hidden, record_of, run_of, verdict, write
from tests.support.paths import CAPTURES

SLOW_SEARCH = """\
  - id: slow_search
    description: A search timed out.
    severity: minor
    fix: Add an index.
    rule:
      calls:
        any: {name: search, error_message: {contains: timed out}}
    cases:
      - {name: times out, expect: fires, run: {steps: [{call: search, error: timed out}]}}
      - {name: works, expect: quiet, run: {steps: [{call: search}]}}
      - {name: hidden, expect: unavailable, hide: content}
"""
OWN = "buckets:\n" + SLOW_SEARCH
TIMED_OUT = "steps: [{call: search, error: timed out}, {say: I could not search.}]"


def ids(rubric):
    return [bucket.id for bucket in rubric.buckets]


def test_the_default_has_45_buckets_in_eight_packs_with_45_fixes():
    checked = check_rubric()
    assert (checked.problems, checked.warnings) == ([], [])
    assert len(checked.rubric.buckets) == 45
    assert len({bucket.pack for bucket in checked.rubric.buckets}) == 8
    assert len({bucket.title for bucket in checked.rubric.buckets}) == 45


def test_packs_can_be_kept_and_dropped(tmp_path):
    rubric = load_rubric(write(tmp_path, "packs: [judge, core]\ndrop: [tool_loop, judge]"))
    assert ids(rubric) == [one.id for one in default_rubric().buckets if one.pack == "core" and one.id != "tool_loop"]


def test_a_rubric_extends_another_and_takes_pack_files(tmp_path):
    write(tmp_path, OWN, "search.yaml")
    write(tmp_path, "extends: null\npacks: [search.yaml, checkpoints]", "base.yaml")
    rubric = load_rubric(write(tmp_path, "extends: base.yaml\norder: [slow_search]", "team.yaml"))
    assert (rubric.name, ids(rubric), rubric.buckets[0].pack) == ("team", ["slow_search", "recurrence"], "search")


def test_an_override_changes_only_its_keys(tmp_path):
    text = "buckets: [{id: tool_loop, severity: critical, before: pii_poison, alert: {ceiling: 0.1}}]"
    first = load_rubric(write(tmp_path, text)).buckets[0]
    assert (first.id, first.severity, first.ceiling, first.route) == ("tool_loop", "critical", 0.1, "page")


def test_a_shadow_bucket_is_measured_but_decides_nothing(tmp_path):
    rubric = load_rubric(write(tmp_path, f"drop: [tool_error_unrecovered]\n{OWN}    shadow: true"))
    record = record_of(TIMED_OUT, rubric)
    assert (verdict(record, "slow_search"), record["buckets"]["slow_search"]["shadow"]) == (True, True)
    assert (record["outcome"], record["fired"], record["severity"]) == ("clean", [], None)
    assert rubric.buckets[-1].route == "none"


def test_scopes_set_parameters_and_set_buckets_aside(tmp_path):
    text = """
    scopes:
      - when: {service_name: {like: batch-*}}
        parameters: {judge_required: true}
        waive: [output_truncated]
      - when: {attributes.tier: free}
        skip: [core]
    buckets:
      - {id: ran_without_judge, scope: {agent: {not_equals: intern}}}
    """
    rubric = load_rubric(write(tmp_path, textwrap.dedent(text)))

    def measure(**attributes):
        record = record_of({"steps": [{"say": "Hello."}], "attributes": attributes}, rubric)
        return [verdict(record, name) for name in ("ran_without_judge", "output_truncated", "tool_loop")]

    assert measure() == ["no_judge_expected", False, False]
    assert measure(**{"service.name": "batch-1"}) == [True, "waived", False]
    assert measure(**{"service.name": "batch-1", "gen_ai.agent.name": "intern"}) == ["out_of_scope", "waived", False]
    assert measure(tier="free") == ["no_judge_expected", "out_of_scope", "out_of_scope"]


def test_a_scope_that_cannot_be_decided_voids_only_what_it_would_change(tmp_path):
    rubric = load_rubric(write(tmp_path, "scopes: [{when: {attributes.tier: free}, parameters: {loop_repeats: 2}}]"))
    record = record_of(hidden(run_of("steps: [{call: a}, {call: a}, {say: Hello.}]"), "attributes"), rubric)
    assert (verdict(record, "tool_loop"), verdict(record, "unknown_tool")) == ("spans_missing", False)


def test_shipped_cases_hold_under_any_parameters():
    rubric = load_rubric(None, {"loop_repeats": 5, "judge_required": True, "placeholder_patterns": []})
    assert verdict(record_of("steps: [{call: a}, {call: a}, {call: a}]", rubric), "tool_loop") is False


def test_a_corpus_index_can_be_a_file(tmp_path):
    write(tmp_path, "policy-3\n", "ids.txt")
    rubric = load_rubric(write(tmp_path, "parameters: {corpus_index: ids.txt}"))
    cited = [record_of({"steps": [{"say": f"Five days [policy-{n}]."}]}, rubric) for n in (3, 9)]
    assert [verdict(record, "citation_wrong_source") for record in cited] == [False, True]


def test_a_case_can_be_a_real_trace(tmp_path):
    case = f"{{name: real, expect: fires, file: '{CAPTURES}/pydantic_ai/clean.on.pb.gz'}}"
    problems = check_rubric(write(tmp_path, f"{OWN}      - {case}")).problems
    assert [problem.split(": ", 1)[1] for problem in problems] == [
        "slow_search: the case 'real' expects fires, but got quiet"
    ]


@pytest.mark.parametrize(
    ("text", "changes"),
    [
        ("buckets: [{id: tool_loop, fix: Stop it., alert: {team: core}}]", False),
        ("buckets: [{id: tool_loop, severity: minor}]", True),
        ("buckets: [{id: tool_loop, shadow: true}]", True),
        ("order: [tool_loop]", True),
        ("parameters: {loop_repeats: 4}", True),
        ("phrases: {de: {claims_success: [erledigt]}}", True),
        ("scopes: [{when: {agent: a}, waive: [tool_loop]}]", True),
    ],
)
def test_the_version_follows_what_can_change_a_verdict(tmp_path, text, changes):
    assert (load_rubric(write(tmp_path, text)).version != default_rubric().version) is changes


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("severity: minor", "severity: minr", 4, "did you mean 'minor'"),
        ("    severity: minor\n", "", 2, "`severity` is required"),
        ("fix: Add an index.", "fix: ' '", 5, "`fix` is required"),
        ("    rule:", "    shadw: true\n    rule:", 6, "did you mean 'shadow'"),
        ("      calls:", "      cals:", 7, "did you mean 'calls'"),
        ("any: {name", "anny: {name", 8, "did you mean 'any'"),
        ("name: search,", "nme: search,", 8, "did you mean 'name'"),
        ("name: search,", "ending: budget,", 8, "did you mean 'run.ending'"),
        ("name: search,", "outcome: faild,", 8, "did you mean 'failed'"),
        ("name: search,", "offered: 'yes',", 8, "true or false"),
        ("name: search,", "name: $judge_tool,", 8, "did you mean 'judge_tools'"),
        ("name: search,", "because: 'with {arguments}',", 8, "trace content"),
        ("{contains: timed out}", "{contain: x}", 8, "did you mean 'contains'"),
        ("{contains: timed out}", "{matches: '(?=x)'}", 8, "bad pattern"),
        ("expect: quiet, run: {steps: [{call: search}]}", "expect: quiet", 11, "expects quiet, but got fires"),
        ("      - {name: hidden, expect: unavailable, hide: content}\n", "", 9, "`expect: unavailable`"),
        ("hide: content", "hide: contents", 12, "did you mean 'content'"),
        ("buckets:", "drop: [tool_lop]\nbuckets:", 1, "did you mean 'tool_loop'"),
        ("buckets:", "packs: [cor]\nbuckets:", 1, "did you mean 'core'"),
        ("buckets:", "format: 2\nbuckets:", 1, "format"),
        ("buckets:", "extends: rubric.yaml\nbuckets:", 1, "extends itself"),
        ("buckets:", "parameters: {judge_requird: true}\nbuckets:", 1, "did you mean 'judge_required'"),
        ("buckets:", "parameters: {answer_schema: {$ref: 'other.json'}}\nbuckets:", 1, "not a usable JSON Schema"),
        ("buckets:", "buckets:\n  - {id: tool_lop, severity: minor}", 2, "did you mean 'tool_loop'"),
    ],
)
def test_a_problem_is_named_with_its_line(tmp_path, old, new, line, words):
    assert old in OWN
    path = write(tmp_path, OWN.replace(old, new))
    (problem,) = check_rubric(path).problems
    assert problem.startswith(f"{path}:{line}: ")
    assert words in problem


def test_all_problems_come_at_once(tmp_path):
    text = "nme: x\n" + OWN.replace("minor", "small").replace("calls:", "call:") + "  - {id: Bad Id}\ndrop: [nothing]"
    with pytest.raises(UsageError, match="has 5 problems"):
        load_rubric(write(tmp_path, text))


def test_two_buckets_with_one_fix_are_a_warning(tmp_path):
    checked = check_rubric(write(tmp_path, OWN.replace("Add an index.", "raise the output token limit")))
    assert checked.problems == []
    assert ["slow_search has the same fix as output_truncated" in warning for warning in checked.warnings] == [True]


def test_a_rubric_with_no_buckets_is_refused(tmp_path):
    with pytest.raises(UsageError, match="no buckets"):
        load_rubric(write(tmp_path, "packs: []"))


def test_the_schema_accepts_what_ships_and_refuses_a_misspelt_field():
    validator = jsonschema_rs.validator_for(json_schema("rubric"))
    for path in [*SHIPPED.glob("*.yaml"), *SHIPPED.glob("packs/*.yaml"), CUSTOMER_SERVICE]:
        validator.validate(yaml.safe_load(path.read_text()))
    assert not validator.is_valid(yaml.safe_load(OWN.replace("name: search,", "nme: search,")))
