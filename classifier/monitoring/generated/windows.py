"""The spans of time that the bucket alerts look at. docs/alerts.md has a worked example.

A short window finds a sharp rise quickly, and a long one gathers enough runs for a small rise or a quiet agent. Each
is compared with the baseline that ends where it begins. Only the short window reads raw counters; the others add up
short windows, so they must be multiples of it. The rules' timings are fractions of the short window too.
"""

import re
from dataclasses import dataclass

from classifier.model.errors import UsageError

_UNITS = {"w": 604800, "d": 86400, "h": 3600, "m": 60, "s": 1}
_DURATION = re.compile("".join(rf"(?:([0-9]{{1,6}}){unit})?" for unit in _UNITS))
_LONGEST = 365 * 86400


def duration(seconds: int) -> str:
    """As Prometheus writes it, in the largest unit up to days that fits exactly."""
    unit = next(unit for unit in "dhms" if seconds % _UNITS[unit] == 0)
    return f"{seconds // _UNITS[unit]}{unit}"


def _seconds(text: str, flag: str) -> int:
    match = _DURATION.fullmatch(text.strip())
    counts = match.groups("0") if match else ()
    seconds = sum(int(count) * size for count, size in zip(counts, _UNITS.values(), strict=False))
    if not 0 < seconds <= _LONGEST:
        raise UsageError(f"{flag} {text!r}: give a duration from 1s to 365d, such as 30m, 12h or 7d")
    return seconds


@dataclass(frozen=True, slots=True)
class Windows:
    """The three lengths, and the durations that the generated rules take from them."""

    short_seconds: int
    long_seconds: int
    baseline_seconds: int

    @classmethod
    def parse(cls, short: str, long: str, baseline: str) -> "Windows":
        windows = cls(
            _seconds(short, "--short-window"), _seconds(long, "--long-window"), _seconds(baseline, "--baseline")
        )
        for flag, seconds in (("--long-window", windows.long_seconds), ("--baseline", windows.baseline_seconds)):
            if seconds <= windows.short_seconds or seconds % windows.short_seconds:
                raise UsageError(
                    f"{flag} {duration(seconds)}: must be two or more whole short windows of {windows.short}"
                )
        return windows

    @property
    def short(self) -> str:
        return duration(self.short_seconds)

    @property
    def long(self) -> str:
        return duration(self.long_seconds)

    @property
    def baseline(self) -> str:
        return duration(self.baseline_seconds)

    @property
    def interval(self) -> str:
        """How often the rules are evaluated."""
        return self._part_of_short(60, at_most=60)

    @property
    def pending(self) -> str:
        """How long a condition holds before it fires."""
        return self._part_of_short(12, at_most=300)

    @property
    def keep_firing(self) -> str:
        """How long an alert outlasts its condition, so that a rate at the threshold gives one notification."""
        return self._part_of_short(2, at_most=1800)

    def _part_of_short(self, parts: int, at_most: int) -> str:
        return duration(min(max(self.short_seconds // parts, 1), at_most))
