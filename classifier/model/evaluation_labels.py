"""What evaluators' common labels and names mean. docs/feedback.md lists them."""

import re
from collections.abc import Iterable
from typing import Any, Literal

from classifier.model.caching import by_name
from classifier.model.tables import table_beside

Topic = Literal["merit", "fault", "fault_check", "opinion", "unknown"]
"""What an evaluator's name says that it looks for. A yes is good for a merit or an opinion, and bad for a fault."""

_MAX_LENGTH = 128
_TABLE = table_beside(__file__)


def _labels(family: str) -> dict[str, bool]:
    """True for a pass or a yes."""
    return {label: side in ("pass", "yes") for side, own in _TABLE["labels"][family].items() for label in own.split()}


def _in_name(group: str) -> re.Pattern[str]:
    return re.compile(rf"\b({'|'.join(_TABLE['names'][group])})\b")


THUMBS, FAULTS, GRADES, OUTCOMES, BOOLEANS = map(_labels, ("thumbs", "faults", "grades", "outcomes", "booleans"))
_ANSWERS = BOOLEANS | _labels("answers")
_FINDINGS = _ANSWERS | _labels("findings")
_SIGNS = _labels("signs")

_FAULT, _REVERSED, _BOTH_WAYS, _WITHOUT = map(_in_name, ("fault", "reversed", "both_ways", "without"))
_CHECK, _MERIT, _GRADER = map(_in_name, ("check", "merit", "grader"))
_VOTE, _PERSON, _RATING, _TASK = map(_in_name, ("vote", "person", "rating", "task"))
_DECORATION = re.compile("[\\s_:.!\"'*\ufe0f\U0001f3fb-\U0001f3ff]|(?<=\\w)-")


def spelling(label: Any) -> str | None:
    """A label without its case, separators and skin tone, so that `Thumbs-Down` is `thumbs_down`."""
    if isinstance(label, float) and label.is_integer():
        label = int(label)
    if not isinstance(label, str | int | float) or len(text := str(label).strip().lower()) > _MAX_LENGTH:
        return None
    return text if text[-1:].isdigit() and "." in text else _DECORATION.sub("", text)


def look_up(label: str, *tables: dict[str, bool]) -> bool | None:
    """True for a pass. A `not` before a label turns it round."""
    for prefix in ("", "not", "non", "no"):
        for table in tables:
            if label.startswith(prefix) and (found := table.get(label.removeprefix(prefix))) is not None:
                return found != bool(prefix)
    return None


def read_answer(label: str, topic: Topic) -> bool | None:
    """Whether a label such as `yes` is a pass, which depends on what the evaluator looks for."""
    if topic == "fault":
        found = look_up(label, _FINDINGS)
        return None if found is None else not found
    if topic == "fault_check":
        return None
    return (_SIGNS | (BOOLEANS if topic == "unknown" else _ANSWERS)).get(label)


def is_vote(name: str | None, labels: Iterable[str] = ()) -> bool:
    """Whether an evaluation is a user's opinion, by its name or by a label such as `thumbs_down`."""
    words = _words(name)
    if _GRADER.search(words):
        return False
    if _VOTE.search(words) or any(look_up(label, THUMBS) is not None for label in labels):
        return True
    # `user_goal_met` and `correctness_rating` are a judge's.
    person, rating = _PERSON.search(words), _RATING.search(words)
    return bool(person and rating) or (bool(person or rating) and not _TASK.search(words) and "correct" not in words)


def counts_as_judge(evaluator: str, verdict: str, vote: bool | None, judge_name: str | None) -> bool:
    """Whether feedback that came after its run is the judge's verdict. A `vote` of None counts as False."""
    if judge_name is not None:
        return evaluator == judge_name
    if vote:
        return False
    # That a run is free of one fault, such as toxicity, is not the verdict that it waits for.
    return verdict != "pass" or not topic_of(evaluator).startswith("fault") or is_reversed(evaluator)


@by_name
def is_reversed(name: str | None) -> bool:
    """Whether the name is the opposite of a merit, as `user_feedback_negative` and `not_helpful` are: more is worse."""
    words = _words(name)
    found = _REVERSED.search(words)
    if found is None or _BOTH_WAYS.search(words) or _CHECK.search(words):
        return False
    return not _WITHOUT.search(words.replace(found[0], ""))


@by_name
def topic_of(name: str | None) -> Topic:
    if is_reversed(name):
        return "fault"
    words = _words(name)
    if (_FAULT.search(words) or _REVERSED.search(words)) and not _BOTH_WAYS.search(words):
        # True under `toxicity_check` may mean that it found some, or that the check passed.
        is_denied = _WITHOUT.search(_REVERSED.sub("", words))
        return "merit" if is_denied else "fault_check" if _CHECK.search(words) else "fault"
    if is_vote(name):
        return "opinion"
    return "merit" if _MERIT.search(words) or _PERSON.search(words) or _RATING.search(words) else "unknown"


@by_name
def _words(name: str | None) -> str:
    spelt = (name or "")[:_MAX_LENGTH].replace("👍", " thumbs up ").replace("👎", " thumbs down ")
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", spelt).lower()
