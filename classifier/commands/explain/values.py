"""A trace's values as short text."""

import json
from typing import Any

from classifier.model.missing import Missing


def shortened(value: Any, length: int | None, quoted: bool = False) -> str:
    """Valid Unicode, whose middle is left out past `length`: a traceback and a reply both end with their point."""
    text = value if isinstance(value, str) and not quoted else json.dumps(value, ensure_ascii=False, default=_stand_in)
    if length is not None and len(text) > length + 30:
        head, tail = length * 2 // 3, length // 3
        text = f"{text[:head]} [... {len(text) - head - tail:,} characters ...] {text[-tail:]}"
    return text.encode("utf-8", "replace").decode()


def _stand_in(value: Any) -> str:
    return (
        f"[{value.reason}]" if isinstance(value, Missing) else value.hex() if isinstance(value, bytes) else str(value)
    )
