"""Telling a redaction placeholder that stands for a value from source code that only looks like one."""

from classifier.model.missing import Missing
from classifier.rubric.facts.calls import ArgumentValue
from classifier.rubric.facts.context import Facts
from classifier.rubric.logic import Truth
from classifier.rubric.patterns import regex, searcher, utf8

_CONSTANT = r"(?:[A-QS-Z]|R[^E])[A-Z0-9_ ,*+/-]*"  # REDACTED is a placeholder wherever it stands
_SOURCE_CODE = "|".join(
    (
        # An index, a type argument or a variable: act[HIDDEN_SIZE], List<PERSON>, ${PII_KEY}. \n is no letter.
        rf"(?:(?:^|[^\\])[A-Za-z]|[\])$])[\[<{{]{_CONSTANT}[\]>}}]",
        rf"[A-Za-z]\d+\[{_CONSTANT}\]",
        # A constant for a size or a setting, or in arithmetic: zeros([HIDDEN_DIM]), [HIDDEN * 2].
        r"[\[<{][A-Z0-9_]*_(?:SIZES?|DIMS?|LAYERS?|UNITS|STATES?|WIDTH|COUNT|LEN|FIELDS|KEYS|FILES|COLUMNS|CLASS)\b",
        r"[\[{][A-Z][A-Z0-9_]*(?: ?[*+/]|, ?[A-Z0-9])",
        # A line that writes, finds or tests placeholders.
        r"(?m:^.*(?:\b(?:sub|replace|replaceAll|gsub|expect|assert\w*)\(|\b(?:assert|grep|rg|sed) |[=!]= ?['\"]).*$)",
        r"(?m:^[\s+-]*(?:return f?['\"`]|(?:\w+ )*(?i:\w*(?:redact|mask|placeholder)\w*)(?:: \w+)? = ['\"`]).*$)",
    )
)


def is_source_code(argument: ArgumentValue, facts: Facts) -> Truth:
    value = argument.value
    if not isinstance(value, str):
        return value if isinstance(value, Missing) else False
    found = searcher(facts.parameters.placeholder_patterns)
    return found(value) and not found(regex(_SOURCE_CODE).sub(b" ", utf8(value)).decode(errors="replace"))
