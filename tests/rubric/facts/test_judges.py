import pytest

from classifier.model.run import Evaluation
from classifier.pipeline.rubrics import load_rubric
from tests.rubric.helpers import record_of, run_of, transcript, verdict, write_lines
from tests.support.command import classify

REQUIRED = {"agent.judge.required": True}
HANGING_ON_THE_JUDGE = ("true_tgc_fail", "ran_without_judge", "hallucinated_done")


def judged(result, rubric=None):
    return record_of({"judge": result, "attributes": REQUIRED, "steps": [{"say": "The task is complete."}]}, rubric)


@pytest.mark.parametrize(
    ("result", "success", "percentage"),
    [
        ({"success": False, "pass_percentage": 100}, False, 100),
        ({"success": True}, True, None),
        ({"success": False, "num_tests": 4, "passes": [{"label": "a"}]}, False, 25),
        ({"success": False, "num_tests": 4, "passes": 2}, False, 50),
        ({"tests_passed": True}, True, None),
        ({"pass_counts": {"core": 3, "edge": 1}, "total_counts": {"core": 3, "edge": 1}}, True, 100),
        ({"pass_counts": {"core": 3}, "total_counts": {"core": 3, "edge": 1}}, False, 75),
        ({"reward": 1.0}, True, 100),
        ({"reward": 0.5}, False, 50),
        ({"label": "FAIL", "score": 0.9}, False, 90),
        ("pass", True, None),
        ('{"success": true}', True, None),
    ],
)
def test_each_shape_of_verdict(result, success, percentage):
    record = judged(result)
    assert (record["judge"]["success"], record["judge"]["pass_percentage"]) == (success, percentage)
    assert [verdict(record, name) for name in HANGING_ON_THE_JUDGE] == [not success, False, not success]


@pytest.mark.parametrize(
    ("result", "reason"),
    [
        ({"grade": "B"}, "judge_result_unparseable"),
        ({}, "judge_result_unparseable"),
        ({"success": "false"}, "judge_result_unparseable"),
        ({"tests_passed": 3}, "judge_result_unparseable"),
        ({"pass_percentage": 100}, "judge_result_unparseable"),
        ({"score": 0.2}, "judge_result_unparseable"),
        ({"reward": float("nan")}, "judge_result_unparseable"),
        ({"pass_counts": {"core": 5}, "total_counts": {"core": 3}}, "judge_result_unparseable"),
        ("EVALUATE PASS 100%", "judge_result_unparseable"),
        ({"pass_counts": {}, "total_counts": {}}, "judge_ran_no_tests"),
        ({"pass_counts": {}, "total_counts": {"a": 1}, "infrastructure_failure": True}, "judge_infrastructure_failure"),
    ],
)
def test_any_other_result_is_never_a_fail_and_never_zero(result, reason):
    record = judged(result)
    assert record["judge"] | {"name": None} == {
        "name": None, "success": None, "pass_percentage": None, "measurement_status": "unavailable", "reason": reason,
    }  # fmt: skip
    assert [verdict(record, name) for name in HANGING_ON_THE_JUDGE] == [reason] * 3


def test_a_zero_that_no_check_produced_is_no_verdict():
    record = judged({"reward": 0.0, "info": {"note": "Simulation terminated prematurely."}})
    assert (record["judge"]["reason"], verdict(record, "ran_without_judge")) == ("judge_not_reached", True)


def test_a_score_needs_the_rubrics_threshold():
    rubric = load_rubric(None, {"judge_threshold": 0.7})
    assert [judged({"score": score}, rubric)["judge"]["success"] for score in (0.7, 0.69)] == [True, False]


def test_a_named_judge_is_not_overwritten_by_a_tone_score():
    run = run_of("steps: [{say: Hello.}]")
    run.evaluations = [
        Evaluation(position=2, name="correctness", result={"label": "fail"}),
        Evaluation(position=3, name="tone", result={"label": "pass"}),
        Evaluation(position=4, name="correctness", result=None, failed=True),
    ]
    assert record_of(run, load_rubric(None, {"judge_name": "tone"}))["judge"]["success"] is True
    assert record_of(run, load_rubric(None, {"judge_name": "correctness"}))["judge"]["success"] is False


def test_the_agents_own_word_is_never_a_verdict(tmp_path):
    runs = [
        transcript(answer="EVALUATE PASS 100%", stop_reason="max_steps", attributes=REQUIRED),
        transcript(("evaluate", {}, '{"success": false, "pass_percentage": 50}'), answer=None, attributes=REQUIRED),
    ]
    boast, half = classify(write_lines(tmp_path, runs))
    assert (boast["primary_bucket"], boast["fired"]) == ("budget_no_eval", ["budget_no_eval", "hallucinated_done"])
    assert boast["judge"]["success"] is None
    assert (half["fired"], half["judge"]["pass_percentage"]) == (["true_tgc_fail"], 50)
