"""Figures in words, the same in every format."""

from collections.abc import Mapping

from classifier.analysis.report.distribution import Rate
from classifier.model.time_range import format_time
from classifier.stats.proportions import Interval


def percent(share: float) -> str:
    """A share as a percentage. It is never rounded to 0% or 100%, which would claim "none" or "all"."""
    if 0 < share < 0.0005:
        return "<0.1%"
    return ">99.9%" if 0.9995 <= share < 1 else f"{share:.1%}"


def percents(interval: Interval) -> str:
    return f"{percent(interval[0])} to {percent(interval[1])}"


def moment(seconds: float) -> str:
    """A time in the form that `--since` takes."""
    return format_time(int(seconds) * 1000).replace(".000", "")


def amount(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def points(change: float) -> str:
    return f"{change * 100:+.1f}" if abs(change) > 1e-9 else "0.0"


def p_value(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.3f}"


def reasons(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{reason} {runs:,}" for reason, runs in counts.items())


def rate(figures: Rate) -> str:
    return figures.status.replace("_", " ") if figures.rate is None else percent(figures.rate)


def share_of_runs(figures: Rate) -> str:
    if figures.rate is None:
        return rate(figures)
    weighted = " weighted" * (abs(figures.rate - figures.failures / figures.observed) > 1e-9)
    return f"{figures.failures:,} of {figures.observed:,} ({rate(figures)}{weighted})"
