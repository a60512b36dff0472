"""A tool's scores, feedback and annotations, as `gen_ai.evaluation.result` events."""

import re
from typing import Any

from classifier.decode.fields import without_nulls
from classifier.decode.formats.downloads.layout import FoundEvent
from classifier.decode.formats.downloads.rows import as_text

_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}
_NAMES_SUCCESS = re.compile(
    r"(is|task|tests?|answer|exact)?(correct(ness)?|success(ful)?|succeeded|pass(ed)?|match|resolved|solved|judge)"
)


def evaluation(name: Any, time_ns: int, *values: Any, broke: bool = False) -> FoundEvent:
    """`values` are its score and its label, in any order.

    True is good for `correctness` and bad for `hallucination`. So a yes or no is a verdict only under a name that
    means success, and is otherwise a score of 1 or 0, which needs the rubric's `judge_threshold`.
    """
    score = label = None
    for value in values:
        truth = value if type(value) is bool else _TRUTHS.get(value.lower()) if type(value) is str else None
        if truth is not None:
            score = float(truth)
            if _NAMES_SUCCESS.fullmatch(re.sub(r"[\W_]", "", as_text(name).lower())):
                label = "pass" if truth else "fail"
        elif type(value) in (int, float):
            score = value
        elif type(value) is str:
            label = value
    attributes = {
        "gen_ai.evaluation.name": as_text(name),
        "gen_ai.evaluation.score.value": score,
        "gen_ai.evaluation.score.label": label,
        "error.type": "evaluator_error" if broke else None,
    }
    return FoundEvent("gen_ai.evaluation.result", time_ns, without_nulls(**attributes))
