from typing import get_args

import pytest

from classifier.config.settings import Settings
from classifier.model.caching import by_name
from classifier.pipeline.cases import build_run
from classifier.pipeline.rubrics import load_rubric
from classifier.pipeline.runs import RunReader
from classifier.rubric.engine import plans
from classifier.rubric.facts import judge
from classifier.rubric.facts.context import Facts
from classifier.rubric.hiding import EvidenceKind
from classifier.rubric.language import candidates
from classifier.rubric.language.fields import FIELDS
from classifier.rubric.loading.draft import read_draft
from tests.rubric.helpers import default_rubric, hidden, record_of, run_of, verdict
from tests.support.paths import CAPTURES


@pytest.mark.parametrize("parameters", [{}, {"unattended": True, "judge_required": True, "citations_required": True}])
def test_a_plan_gives_what_the_whole_rules_give(parameters):
    rubric, reader = load_rubric(parameters=parameters), RunReader(Settings())
    for path in sorted(CAPTURES.glob("pydantic_ai/*.pb.gz")):
        for whole in reader.read_file(path):
            for run in (whole, *(hidden(whole, kind) for kind in get_args(EvidenceKind))):
                [measured] = rubric.measure([run])
                facts = Facts(run, rubric.parameters, rubric.wording, {})
                rules = [rule for rule in measured.variant.rules if not rule.second_pass]
                expected = {rule.bucket.id: rule.measure(facts) for rule in rules}
                assert {name: measured.measurements[name] for name in expected} == expected, path


def _runs_of_all_cases():
    buckets = read_draft(None).buckets.values()
    return [build_run(case.run) for bucket in buckets for case in bucket.spec.cases if case.run]


@pytest.mark.parametrize(
    "parameters", [{}, {"judge_later": True, "required_checks": "*test*", "retrieval_tools": "s*"}]
)
def test_the_rare_fields_are_the_same_on_every_regular_run(parameters):
    rubric = load_rubric(parameters=parameters)
    rare = [field for name, field in FIELDS["run"].items() if name.startswith(plans._RARE_FIELDS)]
    regular = [one.facts for run in _runs_of_all_cases() for one in rubric.measure([run]) if one.facts.is_regular]
    assert len(regular) > 50
    assert len({repr([field.get(None, facts) for field in rare]) for facts in regular}) == 1


def test_searching_only_the_candidates_changes_no_measurement(monkeypatch):
    monkeypatch.setattr(candidates, "_CANDIDATES", [])
    searching_all = load_rubric()
    monkeypatch.undo()
    for whole in _runs_of_all_cases():
        for run in (whole, hidden(whole, "content"), hidden(whole, "root_span")):
            assert record_of(run) == record_of(run, searching_all)


def test_a_fact_of_the_outline_that_raises_spoils_only_the_buckets_that_read_it(monkeypatch):
    monkeypatch.setattr(judge, "first_gap", lambda *gaps: 1 / 0)
    run = run_of("steps: [{call: refund, error: declined}, {say: It did not work.}]")
    [measured] = load_rubric().measure([run])  # one with no plans yet
    assert list(measured.measurements) == [bucket.id for bucket in default_rubric().buckets]
    assert measured.measurements["true_tgc_fail"]["reason"] == "rule_error"
    assert measured.measurements["tool_error_unrecovered"]["value"] is True


def test_verdicts_hold_when_the_plans_outgrow_their_limit(monkeypatch):
    monkeypatch.setattr(plans, "MAX_PLANS", 1)
    rubric = load_rubric()
    for ending in ("budget", "answered", "budget"):
        record = record_of({"steps": [{"say": "Hello there."}], "ending": ending}, rubric)
        assert verdict(record, "step_budget_exhausted") is (ending == "budget")


def test_results_are_kept_only_for_a_few_short_names():
    asked = []
    remembered = by_name(asked.append, size=2)
    for name in ("a", "a", "long" * 100, "long" * 100, "b", "c", "a"):
        remembered(name)
    assert asked == ["a", "long" * 100, "long" * 100, "b", "c", "a"]
