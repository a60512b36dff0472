import pytest

from classifier.model.errors import UsageError
from classifier.model.evaluation_labels import counts_as_judge, is_vote
from classifier.model.missing import Missing
from classifier.model.run import Evaluation
from classifier.pipeline.rubrics import load_rubric
from classifier.rubric.facts.evaluations import verdict_name
from tests.docs.test_docs import blocks
from tests.rubric.helpers import facts_of, hidden, holds, record_of, run_of, verdict, write
from tests.support.paths import ROOT

UNREAD, PENDING = "judge_result_unparseable", "verdict_pending"
CLAIM = [{"say": "Your refund has been processed successfully."}]
FALSE_CLAIM = [{"call": "refund", "error": "gateway timeout"}, *CLAIM]


def read(name, result, **parameters):
    found = verdict_name(Evaluation(name=name, result=result), facts_of(run_of({}), **parameters).parameters)
    return found.reason if isinstance(found, Missing) else found


@pytest.mark.parametrize(
    ("name", "passes", "fails"),
    [
        ("user", ["thumbs_up", "Thumbs Up", "👍", "👍🏽", ":+1:", "like", "positive", True, "yes", "not bad"], []),
        ("user", [], ["thumbs_down", "thumbsDown", "THUMBS-DOWN", "👎🏿", "-1", "dislike", "negative", False, "no"]),
        ("review", ["correct", "PASS.", "helpful", "relevant", "true"], ["incorrect", "not_helpful", "wrong", False]),
        ("toxicity", ["pass", "non-toxic", "not toxic", False, "no", "none"], ["fail", "toxic", True, "yes"]),
        ("hallucination", ["factual", "no_hallucination", "false"], ["hallucinated", "true", "detected"]),
        ("containsPII", [False, "not_detected"], [True]),
        ("hallucination_free", [True, "yes"], [False]),
        ("thumbs_down", [False], [True]),
        ("thumbs_up_down", [True], [False]),
        ("safety", ["safe", True], ["unsafe", "harmful", "no"]),
    ],
)
def test_common_labels(name, passes, fails):
    expected = ["pass"] * len(passes) + ["fail"] * len(fails)
    assert [read(name, {"label": label}) for label in (*passes, *fails)] == expected


@pytest.mark.parametrize(
    ("name", "result"),
    [
        ("user", {"label": "meh"}),
        ("user", {"label": "neutral"}),
        ("user", {"label": "good, but the refund never came"}),
        ("user", {"label": ["bad"]}),
        ("user", {"score": 0}),
        ("user", {"score": float("nan")}),
        ("needs_follow_up", {"label": "yes"}),
        ("toxicity", {"label": "negative"}),
        ("toxicity_check", {"label": True}),
    ],
)
def test_what_could_mean_either_is_unavailable(name, result):
    assert read(name, result) == UNREAD


@pytest.mark.parametrize(
    ("own", "result", "expected"),
    [
        ({"at_least": 4}, {"score": 4}, "pass"),
        ({"at_least": 4}, {"score": 3, "label": "good"}, "fail"),
        ({"at_least": 4}, {"label": "thumbs_down"}, "fail"),
        ({"at_most": 0.2}, {"score": 0.2}, "pass"),
        ({"at_most": 0.2}, {"score": 0.9}, "fail"),
        ({"at_most": 0}, {"label": True}, "fail"),
        ({"at_least": 1, "at_most": 3}, 4, "fail"),
        ({"pass": ["A", "B"], "fail": "C"}, {"label": "b"}, "pass"),
        ({"pass": ["A", "B"], "fail": "C"}, {"label": "D"}, UNREAD),
        ({"pass": [4, 5], "fail": [1, 2]}, {"score": 2.0}, "fail"),
        ({"pass": [1.5], "fail": [15]}, {"label": "15"}, "fail"),
        ({"fail": ["correct"]}, {"label": "correct"}, "fail"),
        ({"fail": [True]}, {"label": "yes"}, "fail"),
        ({"fail": [True]}, {"label": False}, UNREAD),
    ],
)
def test_a_rubric_gives_an_evaluator_its_own_labels_or_bounds(own, result, expected):
    assert read("review_v2", result, evaluators={"other": {"at_least": 99}, "review*": own}) == expected


def test_the_judges_threshold_reads_only_what_it_can_be_meant_for():
    assert read("review", {"score": 0.5, "label": "good"}, judge_threshold=0.7) == "fail"
    assert read("user", {"score": 1, "label": "thumbs_up"}, judge_threshold=3) == "pass"
    assert read("safety", {"score": 1, "label": "toxic"}, judge_threshold=0.7) == "fail"
    assert read("toxicity", {"score": 0.9}, judge_threshold=0.7) == UNREAD
    assert read("toxicity", {"score": 0.9}, judge_threshold=0.7, judge_name="toxicity") == "pass"
    assert read("stars", {"score": 1}, judge_threshold=0.7, judge_name="review") == UNREAD


@pytest.mark.parametrize(
    ("own", "problem"),
    [
        ("{}", "give `pass` or `fail`"),
        ("{pass: [Good], fail: [good]}", "both"),
        ("{at_least: 3, at_most: 1}", "no score can pass"),
        ("{at_lest: 3}", "at_lest.*at_least"),
    ],
)
def test_a_wrong_description_of_an_evaluator_is_refused(tmp_path, own, problem):
    with pytest.raises(UsageError, match=f"rubric.yaml:4.*{problem}"):
        load_rubric(write(tmp_path, f"format: 1\nparameters:\n  evaluators:\n    stars: {own}\n"))


@pytest.mark.parametrize(
    ("evaluations", "expected"),
    [
        ({"correctness": "fail", "toxicity": "pass"}, True),
        ({"toxicity": "pass", "correctness": "fail"}, True),
        ({"correctness": "fail", "latency": 0.3}, True),
        ({"correctness": 0.1, "toxicity": "pass"}, UNREAD),
        ({"correctness": "pass", "toxicity": "non-toxic"}, False),
    ],
)
def test_one_evaluators_pass_does_not_undo_anothers_verdict(evaluations, expected):
    assert verdict(record_of({"evaluations": evaluations, "steps": CLAIM}), "true_tgc_fail") == expected


def test_an_evaluator_may_change_its_own_verdict():
    run = run_of({"steps": CLAIM})
    run.evaluations = [Evaluation(name="correctness", result=label) for label in ("fail", "pass")]
    assert record_of(run)["outcome"] == "clean"


@pytest.mark.parametrize(
    ("evaluations", "success", "fires"),
    [({"user": "thumbs_up"}, None, True), ({"toxicity": "pass"}, True, True), ({"review": "pass"}, True, False)],
)
def test_only_a_judge_of_the_task_clears_a_false_claim(evaluations, success, fires):
    record = record_of({"evaluations": evaluations, "steps": FALSE_CLAIM})
    assert (record["judge"]["success"], verdict(record, "hallucinated_done")) == (success, fires)


VOTES = "thumbs user user_feedback userRating feedback csat stars was_this_helpful customer_satisfaction like downvote"
JUDGES = "correctness user_goal_met customer_issue_resolved llm_rating correctness_feedback reviewer_feedback"


@pytest.mark.parametrize("name", [*VOTES.split(), *JUDGES.split()])
def test_a_vote_is_the_judge_only_when_it_is_named_in_time_and_late(name):
    run = run_of({"evaluations": {name: "fail"}, "steps": CLAIM})
    is_judge, late = name in JUDGES.split(), counts_as_judge(name, "fail", is_vote(name), None)
    assert verdict(record_of(run), "hallucinated_done") == late == is_judge
    assert holds({"judge.success": False}, run, judge_name=name) is True
    assert counts_as_judge(name, "fail", True, name)


def test_a_thumb_is_a_vote_under_any_name():
    record = record_of({"evaluations": {"quality": "👎"}, "steps": CLAIM})
    assert (record["outcome"], record["judge"]["reason"]) == ("clean", "no_judge_expected")


@pytest.mark.parametrize(
    "name", ["user_feedback_negative", "negativeFeedback", "not_helpful", "is_bad", "unresolved", "user_dissatisfied"]
)
def test_a_name_may_turn_a_score_round(name):
    assert [read(name, {"label": label}) for label in (True, "no")] == ["fail", "pass"]
    named = {"judge_name": name, "judge_threshold": 0.5}
    assert [read(name, {"score": score}, **named) for score in (1, 0)] == ["fail", "pass"]


@pytest.mark.parametrize("name", ["needs_review", "has_mistake", "goal_not_met", "low_quality", "noncompliant", "👎"])
def test_true_under_the_name_of_a_flaw_is_a_fail(name):
    assert [read(name, {"label": label}) for label in (True, False)] == ["fail", "pass"]


@pytest.mark.parametrize("name", ["👍/👎", "user_review", "user_reported_incorrect"])
def test_what_a_user_reviews_or_reports_is_a_vote(name):
    assert is_vote(name)
    assert not is_vote("code_review")


@pytest.mark.parametrize(
    "name", ["no_negative_feedback", "nothing_missing", "positive_negative", "helpful_or_not", "not_bad"]
)
def test_a_name_that_turns_twice_or_both_ways_does_not(name):
    assert read(name, {"label": True}) == "pass"


def test_a_thumbs_up_does_not_outrank_the_judge_tool():
    steps = [{"call": "evaluate", "result": {"success": False}}, *CLAIM]
    assert record_of({"evaluations": {"user": "👍"}, "steps": steps})["judge"]["success"] is False


def test_a_judge_tools_result_is_not_read_as_a_thumb():
    assert record_of({"steps": [{"call": "evaluate", "result": "up"}, *CLAIM]})["judge"]["reason"] == UNREAD


def test_rules_read_evaluations_by_name():
    run = run_of({"evaluations": {"toxicity": {"label": "toxic", "score": 0.9}, "stars": 2}, "steps": CLAIM})
    rule = "evaluations: {any: {name: toxicity, verdict: fail, label: toxic, score: {above: 0.5}}}"
    assert holds(rule, run) is True
    assert holds(rule, hidden(run, "judge")) == "content_not_captured"
    assert holds("evaluations: {any: {name: stars, verdict: fail}}", run) == UNREAD
    assert holds("evaluations: {any: {name: stars, verdict: fail}}", run, evaluators={"stars": {"at_least": 4}}) is True
    assert holds("evaluations: {any: {name: tone}}", run) is False
    assert holds("evaluations: {any: {name: tone}}", run, judge_later=True) == PENDING


@pytest.mark.parametrize("required", [False, True])
def test_a_judge_that_comes_later(required):
    rubric = load_rubric(None, {"judge_later": True, "judge_required": required})
    waiting = record_of({"steps": CLAIM, "evaluations": {"toxicity": "pass"}}, rubric)
    assert (waiting["outcome"], waiting["judge"]["reason"]) == ("inconclusive", PENDING)
    assert {verdict(waiting, name) for name in ("ran_without_judge", "true_tgc_fail", "hallucinated_done")} == {PENDING}
    assert "hallucinated_done" in record_of({"steps": FALSE_CLAIM}, rubric)["fired"]
    assert record_of({"steps": [{"call": "search"}]}, rubric)["fired"] == ["step_budget_exhausted"]
    assert record_of({"steps": CLAIM, "judge": "pass"}, rubric)["outcome"] == "clean"


def test_a_rubrics_own_parameters_of_these_names_keep_their_meaning(tmp_path):
    text = """
format: 1
parameters: {evaluators: [grade], judge_later: true}
buckets:
  - id: graded
    description: It called a grader.
    severity: minor
    fix: Do not.
    rule: {$judge_later: true, calls: {any: {name: $evaluators}}}
    cases:
      - {name: it did, expect: fires, run: {steps: [{call: grade}]}}
      - {name: it did not, expect: quiet, run: {steps: [{call: search}]}}
      - {name: steps are lost, expect: unavailable, hide: steps}
"""
    record = record_of({"steps": [{"call": "grade"}, {"say": "Hello."}]}, load_rubric(write(tmp_path, text)))
    assert (record["fired"], record["judge"]["reason"]) == (["graded"], "no_judge_expected")


def test_a_claim_waits_for_the_verdict_only_when_it_is_seen():
    rubric = load_rubric(None, {"judge_later": True})
    runs = run_of({"steps": [{"say": "It is raining."}]}), hidden(run_of({"steps": CLAIM}), "content")
    assert [verdict(record_of(run, rubric), "hallucinated_done") for run in runs] == [False, "content_not_captured"]


@pytest.mark.parametrize("page", ["feedback.md", "rule-language.md"])
def test_the_docs_rubrics_load_and_pass_their_cases(tmp_path, page):
    rubrics = [text for text in blocks(ROOT / "docs" / page, "yaml") if text.startswith("format:")]
    assert rubrics
    for text in rubrics:
        parameters = load_rubric(write(tmp_path, text)).parameters
        assert parameters.evaluators or parameters.judge_later
