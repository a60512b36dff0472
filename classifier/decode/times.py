"""Times, in the spellings that occur."""

from datetime import UTC, datetime, timedelta

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LATEST_NS = 2**63


def time_ns(value: object) -> int | None:
    """From ISO 8601 (UTC where it names no zone), or from seconds, milli-, micro- or nanoseconds since 1970.

    A number is in the largest unit that puts it before the year 2262. None for anything else.
    """
    if type(value) is str:
        try:
            moment = datetime.fromisoformat(value)
        except ValueError:
            return None
        nanoseconds = (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1) * 1000
        return nanoseconds if 0 <= nanoseconds < _LATEST_NS else None
    if isinstance(value, int | float) and not isinstance(value, bool) and value >= 0:
        for per_unit in (10**9, 10**6, 10**3, 1):
            if value * per_unit < _LATEST_NS:
                return value * per_unit if isinstance(value, int) else int(round(value * per_unit, -3))
    return None
