"""Whether a guardrail stopped a run. No convention says how one reports, so its attributes are read by their words."""

import re
from typing import Final

from classifier.dialects.content.errors import read_stop_cause
from classifier.dialects.content.values import read_value
from classifier.dialects.conventions.lookup import read
from classifier.dialects.spans.nodes import raised
from classifier.model.spans import Span

_DECISION: Final = re.compile(r"(?:action|decision|verdict|outcome|result|status)(?:\.type)?$")
_ALARM: Final = re.compile(r"(?:trigger|trip|block|flag)p?g?ed$")
_BLOCKS: Final = re.compile(r"(?:guardrail_)?(?:block|den[yi]|reject|interven|halt|abort|trip|fail)", re.IGNORECASE)
_PASSES: Final = re.compile(r"allow|pass|none|ok|safe|continue|approve|success", re.IGNORECASE)


def has_blocked(span: Span) -> bool | None:
    """None when the span does not say."""
    output = read_value(read(span, "output"))
    found = None
    for key, value in (*span.attributes.items(), *(output.items() if type(output) is dict else [("result", output)])):
        if type(value) is bool and _ALARM.search(str(key)):
            found = found or value
        elif type(value) is str and _DECISION.search(str(key)):
            found = found or (True if _BLOCKS.match(value) else False if _PASSES.match(value) else found)
    error = raised(span)
    return True if error and read_stop_cause(f"{error.type} {error.message}") == "content_blocked" else found
