"""The dashboard's PromQL. Each query follows the dashboard's variables."""

from classifier.monitoring.generated.promql import ON_WORKER, SCRAPED
from classifier.monitoring.metrics import catalogue
from classifier.monitoring.metrics.catalogue import Metric

CHOSEN = ",".join(f'{label}=~"${label}"' for label in catalogue.RUN_LABELS)
BUCKET = 'bucket=~"$bucket"'
_OBSERVED, _JUDGED, _FAILED = 'status="observed"', 'verdict=~"pass|fail"', 'verdict="fail"'
_WEIGHTED = {
    catalogue.RUNS: catalogue.WEIGHTED_RUNS,
    catalogue.FAILURES: catalogue.WEIGHTED_FAILURES,
    catalogue.MEASUREMENTS: catalogue.WEIGHTED_MEASUREMENTS,
    catalogue.PRIMARY: catalogue.WEIGHTED_PRIMARY,
    catalogue.VERDICTS: catalogue.WEIGHTED_VERDICTS,
}


def counted(selector: str, window: str, by: str) -> str:
    """What counters gained in the window, summed. `increase()` alone misses the value at which a series is first
    seen, so that is added for each series that the window before did not have, unless scrapes were failing then."""
    before = f"[{window}] offset {window}"
    return (
        f"sum by ({by}) (increase({selector}[{window}]) or label_replace(\n"
        f"  min_over_time({selector}[{window}]) unless last_over_time({selector}{before})\n"
        f"  unless {ON_WORKER} (last_over_time({SCRAPED}[1d] offset {window})\n"
        f"    unless last_over_time({SCRAPED}{before})),\n"
        '  "first_seen", "true", "", ""))'
    )


def count(metric: Metric, *matchers: str, by: str = "", window: str = "$__rate_interval") -> str:
    return counted(f"{metric.name}{{{','.join([CHOSEN, *matchers])}}}", window, by)


def weighted(metric: Metric, *matchers: str, by: str = "") -> str:
    """The weighted count. The plain one stands in at 0, and for the time before workers exported weights."""
    return f"({count(_WEIGHTED[metric], *matchers, by=by)}\nor {count(metric, *matchers, by=by)})"


def share(part: str, whole: str, matching: str = "") -> str:
    """No value where the whole is 0, so that a blind or idle spell is a gap and not a healthy 0%."""
    return f"{part}\n/ {matching}({whole} > 0)"


def rate(by: str) -> str:
    return share(
        weighted(catalogue.FAILURES, BUCKET, by=by), weighted(catalogue.MEASUREMENTS, BUCKET, _OBSERVED, by=by)
    )


def coverage(by: str) -> str:
    applicable = weighted(catalogue.MEASUREMENTS, BUCKET, 'status=~"observed|unavailable"', by=by)
    return share(weighted(catalogue.MEASUREMENTS, BUCKET, _OBSERVED, by=by), applicable)


def share_of_runs(metric: Metric, *matchers: str, by: str) -> str:
    return share(f"({weighted(metric, *matchers, by=by)} > 0)", weighted(catalogue.RUNS), "on () group_left () ")


def pass_rate(by: str = "") -> str:
    return share(weighted(catalogue.VERDICTS, 'verdict="pass"', by=by), weighted(catalogue.VERDICTS, by=by))


def tool_failure_rate() -> str:
    calls, unknown = (count(metric, by="tool") for metric in (catalogue.TOOL_CALLS, catalogue.TOOL_UNKNOWN))
    return share(count(catalogue.TOOL_FAILURES, by="tool"), f"({calls} - {unknown} or {calls})")


def failing_feedback(*matchers: str, by: str) -> str:
    verdicts = count(catalogue.FEEDBACK, *matchers, _JUDGED, by=by)
    return share(f"({count(catalogue.FEEDBACK, *matchers, _FAILED, by=by)} or 0 * {verdicts})", verdicts)


def failing_feedback_ratio() -> str:
    """Over the dashboard's whole range, since feedback is too sparse for a ratio of each minute."""

    def on_bucket_and_others(verdict: str) -> tuple[str, str]:
        own = count(catalogue.BUCKET_FEEDBACK, BUCKET, verdict, by="bucket", window="$__range")
        everything = count(catalogue.FEEDBACK, 'outcome!="unmatched"', verdict, window="$__range")
        return own, f"(scalar({everything}) - {own})"

    (failed, others_failed), (judged, others_judged) = on_bucket_and_others(_FAILED), on_bucket_and_others(_JUDGED)
    return share(f"({share(failed, judged)})", f"({share(others_failed, others_judged)})")
