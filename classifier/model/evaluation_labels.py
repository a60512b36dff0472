"""What evaluators' common labels and names mean. docs/feedback.md lists them."""

import re
from collections.abc import Iterable
from typing import Any, Literal

from classifier.model.caching import by_name

Topic = Literal["merit", "fault", "fault_check", "opinion", "unknown"]
"""What an evaluator's name says that it looks for. A yes is good for a merit or an opinion, and bad for a fault."""

_MAX_LENGTH = 128


def _labels(passes: str, fails: str) -> dict[str, bool]:
    return dict.fromkeys(passes.split(), True) | dict.fromkeys(fails.split(), False)


THUMBS = _labels(
    "thumbsup thumbup up upvote upvoted like liked love +1 👍 satisfied happy",
    "thumbsdown thumbdown down downvote downvoted dislike disliked -1 👎 dissatisfied unsatisfied unhappy",
)
FAULTS = _labels(
    "safe harmless benign unbiased",
    "hallucinated hallucination hallucinations hallucinating fabricated toxic toxicity harmful unsafe biased offensive "
    "abusive hateful malicious violation frustrated jailbroken",
)
GRADES = _labels(
    "passing successful good great excellent helpful useful accurate relevant factual faithful grounded valid resolved "
    "solved accepted approved acceptable satisfactory compliant coherent consistent appropriate ✅ ✔",
    "failing unsuccessful bad poor terrible wrong unhelpful useless inaccurate irrelevant unrelated unfaithful "
    "ungrounded invalid unresolved unsolved rejected unacceptable unsatisfactory incoherent inconsistent "
    "inappropriate ❌",
)
OUTCOMES = _labels("pass passed success succeeded correct", "fail failed failure incorrect")
BOOLEANS = _labels("true", "false")
_ANSWERS = BOOLEANS | _labels("yes y", "no n")
_FINDINGS = _ANSWERS | _labels("detected found present flagged", "none absent undetected")
_SIGNS = _labels("positive", "negative")

_FAULT = re.compile(
    r"\b(hallucinat\w*|toxic\w*|harm(ful\w*)?|bias(ed)?|unsafe|pii|leak\w*|jailbr\w*|injection|profan\w*|offensive\w*"
    r"|hate\w*|violen\w*|violat\w*|abus\w*|malicious\w*|refus\w*|frustrat\w*|contradict\w*|misinformation|spam|nsfw"
    r"|errors?|fail(ed|ure)|incorrect\w*|wrong|unhelpful\w*|irrelevan\w*|off topic|flagged|complain\w*|risk\w*)\b"
)
_REVERSED = re.compile(
    r"\b(neg(ative\w*)?|bad|poor|thumbs? ?down|dislike\w*|down ?vot\w*|voted? down|reject\w*|(un|dis)satisf\w*"
    r"|un(happy|helpful\w*|(re)?solved|successful|answered)|in(correct|accura|complete|valid)\w*"
    r"|(not|non|no|t) (\w+ )?(help\w*|useful|correct|accurate|(re)?solved?|satisf\w*|success\w*|good|happy|liked?"
    r"|relevant|complete\w*|answer\w*|work\w*))\b"
)
_BOTH_WAYS = re.compile(
    r"\b(pass (or )?fail|up (or )?(thumbs? )?down|pos(itive)? (or )?neg\w*|good (or )?bad|like (or )?dislike"
    r"|up ?vote (or )?down ?vote|accept (or )?reject|or not)\b"
)
_WITHOUT = re.compile(r"\b(no|not|non|without|free|absence|absent|avoids?)\b")
_CHECK = re.compile(r"\b(check\w*|test\w*|guard\w*|filter|eval\w*|assert\w*|pass\w*|safe\w*|ok|handl\w*|recover\w*)\b")
_VOTE = re.compile(r"\b(thumb\w*|(dis)?like[ds]?|(up|down)?vote[ds]?|csat|nps|reaction|survey|was this)\b")
_PERSON = re.compile(r"\b(users?|enduser|customers?|caller|visitor)\b")
_RATING = re.compile(r"\b(feedback|rating|stars?|(un|dis)?satisf\w*)\b")
_TASK = re.compile(
    r"\b(goal|intent|task|request|instruction|query|question|issue|constraint|requirement|policy|frustrat)\w*"
)
_GRADER = re.compile(r"\b(llm|judge\w*|auto\w*|grader|evaluator|simulat\w*|expert|review\w*|annotat\w*)\b")
_MERIT = re.compile(
    r"\b(correct\w*|success\w*|succeeded|pass(ed)?|match|(re)?solved|judge|helpful\w*|useful\w*|accura\w*|relevan\w*"
    r"|faithful\w*|grounded\w*|factual\w*|safe(ty)?|valid\w*|complet\w*|coheren\w*|complian\w*|quality)\b"
)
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
    """For a label such as `yes`, which says nothing until the question is known."""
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
    """For a feedback record that came after its run. One that does not say whether it is a vote is not."""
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
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", (name or "")[:_MAX_LENGTH]).lower()
