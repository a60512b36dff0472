"""Recurrence: whether a checkpoint failed in the same way as an earlier one. It needs the first pass's results."""

from collections.abc import Sequence
from itertools import groupby

from classifier.model.attributes import CHECKPOINT_INDEX, FAILURE_LABEL, PRIOR_LABELS, TASK_ID
from classifier.model.missing import Maybe, Missing, missing
from classifier.rubric.facts.context import Facts, per_run
from classifier.rubric.facts.judge import judge_required, judge_success, judgement
from classifier.rubric.logic import Truth, every, some
from classifier.rubric.values import as_names, as_number, as_text

LABEL_MISSING = missing("required_failure_label_missing")
EARLIER_MISSING = missing("earlier_checkpoint_missing")
INDEX_UNREADABLE = missing("attribute_unreadable")

_EarlierLabels = dict[Maybe[str | None], Truth]
"""The labels of earlier checkpoints, each with whether some checkpoint that has it did not pass."""


@per_run
def checkpoint_index(facts: Facts) -> Maybe[int | None]:
    value = facts.attribute(CHECKPOINT_INDEX)
    if value is None or isinstance(value, Missing):
        return value
    number = as_number(value)
    return INDEX_UNREADABLE if number is None else int(number)


def mark_recurrence(measured: Sequence[tuple[Facts, Maybe[str | None]]]) -> None:
    """Set `recurs` on a trace's runs, each given with its primary bucket. Each task is a series of its own."""
    series: dict[str, list[tuple[int, Facts, Maybe[str | None]]]] = {}
    for facts, primary in measured:
        index = checkpoint_index(facts)
        if isinstance(index, Missing):
            facts.recurs = index
        elif index is not None:
            task = as_text(facts.attribute(TASK_ID))
            series.setdefault(task, []).append((index, facts, _label(facts, primary)))
    # Some harnesses give each checkpoint its own task id, and then the trace is the series.
    if all(len(checkpoints) == 1 for checkpoints in series.values()):
        series = {"": [checkpoints[0] for checkpoints in series.values()]}
    for checkpoints in series.values():
        labels: _EarlierLabels = {}
        checkpoints.sort(key=lambda checkpoint: checkpoint[0])
        for seen, (index, group) in enumerate(groupby(checkpoints, key=lambda checkpoint: checkpoint[0])):
            same_index = list(group)
            for _, facts, label in same_index:
                facts.recurs = every(_recurs(facts, label, labels, index - 1 - seen), _did_not_pass(facts))
            for _, facts, label in same_index:
                labels[label] = some((labels.get(label, False), _did_not_pass(facts)))


def _label(facts: Facts, primary: Maybe[str | None]) -> Maybe[str | None]:
    """The checkpoint's failure label; None for one that passed."""
    if _did_not_pass(facts) is False:
        return None
    label = primary if facts.parameters.recurrence_label == "rule" else facts.attribute(FAILURE_LABEL)
    if isinstance(label, Missing) or not as_text(label).strip():
        return LABEL_MISSING
    return as_text(label).strip()


def _did_not_pass(facts: Facts) -> Truth:
    success = judge_success(facts)
    if not isinstance(success, Missing):
        return success is not True
    # A whole run that shows no steps and no sign of a judge has only the harness's own label to go by.
    bare = success is facts.run.hidden_calls and not facts.run.model_calls and facts.lost is None
    unjudged = bare and judgement(facts).source is None and judge_required(facts) is False
    return (unjudged and facts.parameters.recurrence_label == "declared") or success


def _recurs(facts: Facts, label: Maybe[str | None], earlier: _EarlierLabels, unseen: int) -> Truth:
    if not isinstance(label, str):
        return False if label is None else label
    if earlier.get(label) is True:
        return True
    stated = facts.attribute(PRIOR_LABELS)
    if isinstance(stated, Missing):
        return EARLIER_MISSING
    prior = as_names(stated)
    return some(
        (
            label in prior,
            earlier.get(label, False),
            every(len(prior) < unseen, EARLIER_MISSING),
            every("" in prior, LABEL_MISSING),
            *(other for other in earlier if isinstance(other, Missing)),
        )
    )
