"""What evaluators' common labels and names mean. docs/feedback.md lists them."""

import re
from functools import lru_cache
from typing import Any, Literal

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
    r"|errors?|fail(ed|ure)|incorrect\w*|wrong|unhelpful\w*|irrelevan\w*|off topic|flagged|complaint|risk\w*"
    r"|thumbs? ?down|dislike\w*|downvote\w*)\b"
)
_WITHOUT = re.compile(r"\b(no|not|non|without|free|absence|absent|avoids?)\b")
_CHECK = re.compile(r"\b(check\w*|test\w*|guard\w*|filter|eval\w*|assert\w*|pass\w*|safe\w*|ok|handl\w*|recover\w*)\b")
_OPINION = re.compile(r"\b(thumb\w*|user|customer|liked?|(up)?vote|rating|stars?|csat|nps|satisf\w*|reaction)\b")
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


def topic_of(name: str | None) -> Topic:
    return _topic_of((name or "")[:_MAX_LENGTH])


@lru_cache(maxsize=1024)
def _topic_of(name: str) -> Topic:
    words = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name).lower()
    if _FAULT.search(words) and not re.search(r"\b(pass fail|up (thumbs? )?down)\b", words):
        # True under `toxicity_check` may mean that it found some, or that the check passed.
        return "merit" if _WITHOUT.search(words) else "fault_check" if _CHECK.search(words) else "fault"
    if _OPINION.search(words):
        return "opinion"
    return "merit" if _MERIT.search(words) else "unknown"
