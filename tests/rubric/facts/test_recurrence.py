from collections import Counter

import pytest

from classifier.config.settings import RunSettings
from classifier.pipeline.rubrics import load_rubric
from classifier.rubric.engine.records import build_records
from tests.rubric.helpers import default_rubric, hidden, run_of, transcript, verdict, write_lines
from tests.support.command import classify

LOOP = [{"call": "search"}] * 3 + [{"say": "I found nothing."}]
PLAIN = [{"say": "I tried."}]


def checkpoint(index, steps=PLAIN, success=False, **attributes):
    attributes = {f"agent.{key.replace('__', '.')}": value for key, value in attributes.items()}
    return run_of(
        {"steps": steps, "judge": {"success": success}, "attributes": {"agent.checkpoint.index": index, **attributes}}
    )


def recurrences(*runs, rubric=None):
    return [verdict(record, "recurrence") for record in build_records(runs, rubric or default_rubric(), RunSettings())]


def test_labels_come_from_primary_buckets_in_any_order_of_runs():
    runs = [checkpoint(3, LOOP), checkpoint(1, LOOP), checkpoint(2), checkpoint(4, LOOP, success=True)]
    assert recurrences(*runs) == [True, "first_checkpoint", False, False]


def test_a_hidden_verdict_matters_only_where_the_label_repeats():
    first, unjudged = checkpoint(1, LOOP), hidden(checkpoint(2, LOOP), "judge")
    assert recurrences(first, unjudged)[1] == "content_not_captured"
    assert recurrences(checkpoint(1), unjudged, checkpoint(3, LOOP))[1:] == [False, "content_not_captured"]


def test_recurrence_is_never_primary(tmp_path):
    (tmp_path / "r.yaml").write_text("order: [recurrence]")
    records = build_records([checkpoint(1), checkpoint(2)], load_rubric(tmp_path / "r.yaml"), RunSettings())
    assert (records[1]["fired"], records[1]["primary_bucket"]) == (["recurrence", "true_tgc_fail"], "true_tgc_fail")


def test_a_label_is_missing_when_a_bucket_ahead_of_it_is_unavailable():
    blurred = hidden(checkpoint(2), "finish_reasons")
    assert recurrences(checkpoint(1), blurred, checkpoint(3, LOOP))[1:] == ["required_failure_label_missing"] * 2
    assert recurrences(checkpoint(1, LOOP), hidden(checkpoint(2, LOOP), "finish_reasons"))[1] is True


@pytest.mark.parametrize(
    ("prior", "expected"),
    [
        (["tool_loop", "no_answer"], True),
        ('["tool_loop"]', True),
        ("no_answer, run_aborted", False),
        (["no_answer"], "earlier_checkpoint_missing"),
        ([], "earlier_checkpoint_missing"),
    ],
)
def test_earlier_checkpoints_in_other_traces(prior, expected):
    assert recurrences(checkpoint("3", LOOP, checkpoint__prior_labels=prior)) == [expected]


def test_each_task_in_a_trace_is_its_own_series():
    runs = [checkpoint(1, LOOP, task__id="a"), checkpoint(1, task__id="b"), checkpoint(2, LOOP, task__id="b")]
    assert recurrences(*runs)[2] is False


def test_checkpoints_without_a_declared_label_are_unavailable_not_zero(tmp_path):
    runs = []
    for number in range(22):
        attributes = {"agent.checkpoint.index": 2, "agent.checkpoint.prior_labels": ["timeout"]}
        label = {"agent.failure.label": "crash"} if number < 14 else {}
        runs.append(transcript(id=f"run-{number}", judge={"success": False}, attributes=attributes | label))
    records = classify("--set", "recurrence_label=declared", write_lines(tmp_path, runs))
    assert Counter(verdict(record, "recurrence") for record in records) == {
        False: 14,
        "required_failure_label_missing": 8,
    }
