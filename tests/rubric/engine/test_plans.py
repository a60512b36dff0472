from typing import get_args

import pytest

from classifier.config.settings import Settings
from classifier.model.caching import by_name
from classifier.pipeline.rubrics import load_rubric
from classifier.pipeline.runs import RunReader
from classifier.rubric.engine import plans
from classifier.rubric.facts import judge
from classifier.rubric.facts.context import Facts
from classifier.rubric.hiding import EvidenceKind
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


def test_a_fact_of_the_outline_that_raises_spoils_only_the_buckets_that_read_it(monkeypatch):
    monkeypatch.setattr(judge, "first_gap", lambda *gaps: 1 / 0)
    run = run_of("steps: [{call: refund, error: declined}, {say: It did not work.}]")
    [measured] = default_rubric().measure([run])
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
