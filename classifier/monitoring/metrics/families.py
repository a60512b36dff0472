"""The `agent_*` counts as Prometheus metric families."""

from collections.abc import Iterator, Mapping, Sequence

from prometheus_client.core import CounterMetricFamily, Exemplar

from classifier.model.bucket import Bucket
from classifier.monitoring.metrics import catalogue
from classifier.monitoring.metrics.counts import LabelSet, LabelSetCounts, label_value

OUTCOMES = ("flagged", "clean", "inconclusive")
# OpenMetrics allows an exemplar's labels 128 characters in all.
_MAX_EXEMPLAR_ID = 100


def agent_families(
    sets: Mapping[LabelSet, LabelSetCounts], label_names: Sequence[str], buckets: Sequence[Bucket]
) -> Iterator[CounterMetricFamily]:
    """Builds the families. A series that has not moved is given as 0, so that `increase()` sees their first step."""
    runs, failures, measurements, primaries, verdicts = (
        CounterMetricFamily(metric.name, metric.help, labels=[*label_names, *metric.labels])
        for metric in catalogue.AGENT_METRICS
    )
    none_observed: dict[tuple[str, str, str | None], int] = {(bucket.id, "observed", None): 0 for bucket in buckets}
    for labels, counts in sets.items():
        for outcome in OUTCOMES:
            runs.add_metric([*labels, outcome], counts.outcomes.get(outcome, 0))
        for bucket in buckets:
            failures.add_metric(
                [*labels, bucket.id, bucket.severity],
                counts.failures.get(bucket.id, 0),
                exemplar=_exemplar(counts, bucket.id),
            )
            if not bucket.shadow:
                primaries.add_metric([*labels, bucket.id], counts.primaries.get(bucket.id, 0))
        for (bucket_id, status, reason), count in (none_observed | counts.measurements).items():
            if (bucket_id, "observed", None) in none_observed:
                measurements.add_metric([*labels, bucket_id, status, reason or ""], count)
        verdicts.add_metric([*labels, "pass"], counts.verdicts.get(True, 0))
        verdicts.add_metric([*labels, "fail"], counts.verdicts.get(False, 0))
    yield from (runs, failures, measurements, primaries, verdicts)


def _exemplar(counts: LabelSetCounts, bucket: str) -> Exemplar | None:
    if bucket not in counts.last_failures:
        return None
    trace_id, time = counts.last_failures[bucket]
    return Exemplar({"trace_id": label_value(trace_id)[:_MAX_EXEMPLAR_ID]}, 1, time)
