"""Where the shipped rubric is: inside the package when installed, in configs/ in a checkout."""

from pathlib import Path

_RUBRIC = Path(__file__).resolve().parents[1]
SHIPPED = _RUBRIC / "shipped" if (_RUBRIC / "shipped").is_dir() else _RUBRIC.parents[1] / "configs" / "rubric"
