"""What a check says."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class CheckResult:
    level: Literal["ok", "note", "warn", "fail"]
    """`note` is for what could not be checked, or needs no action. Only `fail` sets the exit code."""
    subject: str
    text: str
    remedy: str | None = None


@dataclass(frozen=True, slots=True)
class CheckGroup:
    title: str
    detail: str = ""
