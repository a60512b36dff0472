"""The spans of time that the alerts look at, and the pieces of PromQL that depend on them.

Counters are read in steps of a twelfth of the short window, and four windows add those steps up: a quarter of the short
one, the short one, a middle one and the long one. Each is compared with the baseline that ends where it begins.
"""

import math
from datetime import timedelta

from classifier.model.errors import UsageError
from classifier.model.time_range import parse_duration
from classifier.monitoring.generated import duration
from classifier.monitoring.generated.promql import AGENT, any_severity, shell_word
from classifier.stats.alerting import evidence_needed

_SECOND = timedelta(seconds=1)
_LOOK_BACK = timedelta(minutes=5)
"""Prometheus's own."""


def _parse(text: str, flag: str, short: timedelta | None = None) -> timedelta:
    seconds = parse_duration(text.strip())
    if not seconds or seconds % 1 or seconds > 365 * 86400:
        raise UsageError(f"{flag} {text!r}: give a duration from 1s to 365d, such as 30m, 12h or 7d")
    length = seconds * _SECOND
    if short and (length <= short or length % short):
        raise UsageError(f"{flag} {duration(length)}: must be two or more whole short windows of {duration(short)}")
    return length


class Windows:
    """The three lengths that users set, and those that follow from them."""

    def __init__(self, short: str, long: str, baseline: str) -> None:
        self.short = _parse(short, "--short-window")
        self.long = _parse(long, "--long-window", self.short)
        self.baseline = _parse(baseline, "--baseline", self.short)
        self.step = max(self.short // _SECOND // 12, 1) * _SECOND
        self.reach = max(self.step, _LOOK_BACK)
        """How far back a counter's last value is looked for."""
        self.quick = min(3 * self.step, self.short)
        self.all = sorted({self.quick, self.short, round(math.sqrt(self.long / self.short)) * self.short, self.long})
        """Shortest first: 15m, 1h, 5h and 1d by default."""
        self.interval = min(max(self.step // _SECOND // 2, 1) * _SECOND, _LOOK_BACK / 2)
        """How often the agents' rules are evaluated: twice a step, and twice within the look-back."""

    def gained(self, selector: str, *by: str) -> str:
        """What each agent's counters gained in the last step. One that is new, or that fell because its worker
        restarted, gained all that it has."""
        last = f"last_over_time({selector}[{duration(self.reach)}]"
        now, before = any_severity(f"{last})"), any_severity(f"{last} offset {duration(self.step)})")
        return (
            f"sum by ({', '.join([AGENT, *by])}) (\n  ({now}\n    - {before} >= 0\n    or {now})\n"
            "  unless on (job, instance) classifier:left_out)"
        )

    def latest(self, slow_series: str, offset: timedelta) -> str:
        """A slow rule's last value before the offset. It reaches back over some hours in which Prometheus was down."""
        return f"last_over_time({slow_series}[{duration(6 * self.short)}] offset {duration(offset)})"

    def memory(self, window: timedelta) -> timedelta:
        """How long a window holds an incident. The long one lags, being summed by a slow rule."""
        return window + 3 * self.short if window == self.long else window

    def enough_evidence(self) -> str:
        needed = {duration(window): evidence_needed(window / self.short) for window in self.all}
        return "\n    or ".join(f'agent:evidence{{window="{window}"}} >= {least}' for window, least in needed.items())

    def command(self, name: str, bucket: str) -> str:
        """A template for a command on the alert's runs, ready to paste."""
        labels = ("service_name", "agent", "environment")
        where = " ".join(f"--where {label}={shell_word(f'$labels.{label}')}" for label in labels)
        since = duration(6 * max(self.short, timedelta(hours=1)))
        return f"trace-classifier {name} kafka: --bucket {shell_word(bucket)} {where} --since {since}"
