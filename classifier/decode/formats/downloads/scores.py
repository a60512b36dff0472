"""A tool's scores, feedback and annotations, as `gen_ai.evaluation.result` events."""

from typing import Any

from classifier.decode.fields import without_nulls
from classifier.decode.formats.downloads.layout import FoundEvent
from classifier.decode.formats.downloads.rows import as_text
from classifier.model.feedback import (
    EVALUATION_COMMENT,
    EVALUATION_EVENT,
    EVALUATION_LABEL,
    EVALUATION_NAME,
    EVALUATION_SCORE,
    FEEDBACK_ID,
)

_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}


def evaluation(
    name: Any, time_ns: int, *values: Any, broke: bool = False, identity: Any = None, comment: Any = None
) -> FoundEvent:
    """`values` are its score and its label, in any order. `identity` is the row's own id, where it has one.

    True is good for `correctness` and bad for `hallucination`, so it is left as a yes, for the rubric to read.
    """
    score = label = None
    for value in values:
        truth = value if type(value) is bool else _TRUTHS.get(value.lower()) if type(value) is str else None
        if truth is not None:
            score, label = float(truth), "yes" if truth else "no"
        elif type(value) in (int, float):
            score = value
        elif type(value) is str:
            label = value
    attributes = {
        EVALUATION_NAME: as_text(name),
        EVALUATION_SCORE: score,
        EVALUATION_LABEL: label,
        EVALUATION_COMMENT: as_text(comment) or None,
        FEEDBACK_ID: as_text(identity) or None,
        "error.type": "evaluator_error" if broke else None,
    }
    return FoundEvent(EVALUATION_EVENT, time_ns, without_nulls(**attributes))
