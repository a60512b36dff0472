import pytest

from classifier.model.errors import UsageError
from classifier.model.time_range import format_time, parse_time_range

NOW = 1_772_446_500  # 2026-03-02T10:15:00Z


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2026-03-01", "2026-03-01T00:00:00.000Z"),
        ("2026-03-01 08:30", "2026-03-01T08:30:00.000Z"),
        ("2026-03-01T08:30:00.250+02:00", "2026-03-01T06:30:00.250Z"),
        ("now", "2026-03-02T10:15:00.000Z"),
        ("1h30m", "2026-03-02T08:45:00.000Z"),
        ("1w", "2026-02-23T10:15:00.000Z"),
        ("9999w", "1970-01-01T00:00:00.000Z"),
    ],
)
def test_times_and_ages(text, expected):
    assert format_time(parse_time_range(text, None, NOW).since) == expected


@pytest.mark.parametrize(("since", "until"), [("yesterday", None), ("01/02/2026", None), ("7", None), ("1d", "2d")])
def test_what_is_no_range(since, until):
    with pytest.raises(UsageError, match="--since"):
        parse_time_range(since, until, NOW)


def test_the_start_is_in_and_the_end_is_out():
    window = parse_time_range("1s", "now", NOW)
    assert [time in window for time in (window.since - 1, window.since, window.until)] == [False, True, False]
