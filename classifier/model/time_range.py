"""A range of message time, as `--since` and `--until` give it."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime

from classifier.model.errors import UsageError

_AGO = re.compile(r"(?:\d{1,9}(?:\.\d+)?[smhdw])+")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
_LAST = datetime(9999, 1, 1, tzinfo=UTC).timestamp()


@dataclass(frozen=True, slots=True)
class TimeRange:
    """Milliseconds since the epoch. It includes `since` and excludes `until`; None is no limit."""

    since: int | None = None
    until: int | None = None

    def __contains__(self, timestamp: int) -> bool:
        return (self.since is None or timestamp >= self.since) and not self.is_past(timestamp)

    def is_past(self, timestamp: int) -> bool:
        return self.until is not None and timestamp >= self.until

    def __str__(self) -> str:
        limits = (("since", self.since), ("until", self.until))
        return " ".join(f"{word} {format_time(time)}" for word, time in limits if time is not None)


def parse_time_range(since: str | None, until: str | None, now: float) -> TimeRange:
    window = TimeRange(_parse("--since", since, now), _parse("--until", until, now))
    if window.since is not None and window.is_past(window.since):
        raise UsageError(f"the range is empty ({window}). --since must come before --until.")
    return window


def parse_duration(text: str) -> float | None:
    """The seconds of a text such as `90m` or `1h30m`. None for any other text."""
    parts = re.findall(r"([\d.]+)([a-z])", text) if _AGO.fullmatch(text) else None
    return None if parts is None else sum(float(amount) * _SECONDS[unit] for amount, unit in parts)


def format_time(milliseconds: int) -> str:
    time = datetime.fromtimestamp(min(max(milliseconds / 1000, 0), _LAST), UTC)
    return time.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _parse(flag: str, text: str | None, now: float) -> int | None:
    if text is None:
        return None
    text = text.strip()
    if text == "now" or _AGO.fullmatch(text):
        seconds = now - (parse_duration(text) or 0)
    else:
        try:
            time = datetime.fromisoformat(text)
        except ValueError:
            raise UsageError(
                f"{flag} {text!r} is not a time. Write 2026-03-02, 2026-03-02T10:15:00Z, or an age such as 90m or 7d."
            ) from None
        seconds = (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()
    return max(0, round(seconds * 1000))
