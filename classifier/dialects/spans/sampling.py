"""How many runs a sampled run stands for."""

import re
from collections.abc import Iterable
from typing import Any, Final

_OT_ENTRY: Final = re.compile(r"(?:^|,)\s*ot=([^,]*)")
_THRESHOLD: Final = re.compile(r"(?:^|;)th:([0-9a-f]{1,14})\s*(?:;|$)")
_THRESHOLD_DIGITS: Final = 14
_LARGEST: Final = 2**56


def sampling_weight(stated: Any, trace_states: Iterable[str]) -> float:
    """From an attribute's value if that is a weight, else from the first tracestate that has a threshold, else 1.

    OpenTelemetry's `th` is the share of traces that a sampler rejects, as a fraction in hexadecimal.
    """
    try:
        if type(stated) in (int, float, str) and 1 <= float(stated) <= _LARGEST:
            return float(stated)
    except (ValueError, OverflowError):
        pass
    for state in filter(None, trace_states):
        if (entry := _OT_ENTRY.search(state)) and (threshold := _THRESHOLD.search(entry[1])):
            return round(_LARGEST / (_LARGEST - int(threshold[1].ljust(_THRESHOLD_DIGITS, "0"), 16)), 6)
    return 1.0
