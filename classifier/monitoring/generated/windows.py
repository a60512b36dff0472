"""The spans of time that the alerts look at.

Counters are read in steps of a twelfth of the short window, and four windows add those steps up: a quarter of the short
one, the short one, a middle one and the long one. Each is compared with the baseline that ends where it begins.
"""

import math
from dataclasses import dataclass

from classifier.model.errors import UsageError
from classifier.model.time_range import parse_duration

_UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_LONGEST = 365 * 86400


def duration(seconds: int) -> str:
    """As Prometheus writes it, in the largest unit up to days that fits exactly."""
    unit = next(unit for unit in _UNITS if seconds % _UNITS[unit] == 0)
    return f"{seconds // _UNITS[unit]}{unit}"


def _seconds(text: str, flag: str) -> int:
    seconds = parse_duration(text.strip())
    if not seconds or seconds % 1 or seconds > _LONGEST:
        raise UsageError(f"{flag} {text!r}: give a duration from 1s to 365d, such as 30m, 12h or 7d")
    return int(seconds)


@dataclass(frozen=True, slots=True)
class Windows:
    """The three lengths that users set, and those that follow from them, in seconds."""

    short: int
    long: int
    baseline: int

    @classmethod
    def parse(cls, short: str, long: str, baseline: str) -> "Windows":
        windows = cls(
            _seconds(short, "--short-window"), _seconds(long, "--long-window"), _seconds(baseline, "--baseline")
        )
        for flag, seconds in (("--long-window", windows.long), ("--baseline", windows.baseline)):
            if seconds <= windows.short or seconds % windows.short:
                raise UsageError(
                    f"{flag} {duration(seconds)}: must be two or more whole short windows of {duration(windows.short)}"
                )
        return windows

    @property
    def step(self) -> int:
        return max(self.short // 12, 1)

    @property
    def quick(self) -> int:
        return min(3 * self.step, self.short)

    @property
    def all(self) -> list[int]:
        """Shortest first: 15m, 1h, 5h and 1d by default."""
        middle = round(math.sqrt(self.long / self.short)) * self.short
        return sorted({self.quick, self.short, middle, self.long})

    @property
    def interval(self) -> int:
        """How often the agents' rules are evaluated: twice a step, and within Prometheus's look-back of 5 minutes."""
        return min(max(self.step // 2, 1), 150)
