"""Small rubrics and records, so that these tests do not move with the default rubric."""

from itertools import count
from types import SimpleNamespace

from classifier.config.settings import MetricsSettings
from classifier.model.bucket import Bucket
from classifier.monitoring.metrics import Metrics


def bucket(id, severity="major", route="page", **fields):
    defaults = {"pack": None, "description": f"About {id}.", "fix": f"Mend {id}.", "needs": ()}
    defaults |= {"shadow": False, "title": f"Title of {id}", "ceiling": None, "team": None}
    return Bucket(id=id, severity=severity, route=route, **defaults | fields)


BUCKETS = (bucket("leak", "critical"), bucket("loop"), bucket("trial", "minor", shadow=True))
PARAMETERS = SimpleNamespace(judge_name=None)
_serial = count()


class Clock:
    now = 1_800_000_000.0

    def __call__(self):
        return self.now


def new_metrics(clock=None, buckets=BUCKETS, **settings):
    rubric = SimpleNamespace(name="sample", version="abc123", buckets=buckets, parameters=PARAMETERS)
    return Metrics(rubric, MetricsSettings(**settings), clock or Clock())


def record(results=None, *, trace_id="ab" * 16, success=None, evidence=None, fields=None, **labels):
    """`results` gives a bucket True, a reason for being unavailable, or None for not applicable. The rest are False."""
    measurements = {}
    for each in BUCKETS:
        result = (results or {}).get(each.id, False)
        if isinstance(result, bool):
            measurements[each.id] = {"value": result, "measurement_status": "observed", "reason": None}
        else:
            status = "unavailable" if result else "not_applicable"
            measurements[each.id] = {"value": None, "measurement_status": status, "reason": result or "waived"}
        if result is True:
            blank = {"span_id": "cd" * 8, "tool": None, "error_type": None, "detail": "seen"}
            measurements[each.id]["evidence"] = [blank | (evidence or {})]
    live = {each.id: measurements[each.id] for each in BUCKETS if not each.shadow}
    fired = [id for id, measurement in live.items() if measurement["value"]]
    blind = any(measurement["measurement_status"] == "unavailable" for measurement in live.values())
    named = {"environment": "prod", "service_name": "support", "agent": "refunds", "cohort": None}
    return {
        "id": f"{trace_id}-{next(_serial):016x}",
        "trace_id": trace_id,
        "span_id": "ef" * 8,
        "labels": named | {"model": "m", "version": "1"} | labels,
        "judge": {"success": success, "reason": None},
        "ending": "answered",
        "usage": {"input_tokens": None, "output_tokens": None},
        "fired": fired,
        "outcome": "flagged" if fired else "inconclusive" if blind else "clean",
        "primary_bucket": fired[0] if fired else None,
        "buckets": measurements,
    } | (fields or {})


def copies(one, times):
    """So many runs like this one."""
    return [one | {"id": f"{one['id']}-{next(_serial)}"} for _ in range(times)]


def feedback(verdict, judged=None, evaluator="thumbs"):
    """`judged` is the run's record, or None for feedback that matches no run."""
    run = judged or {}
    return {
        "kind": "feedback",
        "trace_id": run.get("trace_id", "00" * 16),
        "span_id": run.get("span_id"),
        "run_id": run.get("id"),
        "evaluator": evaluator,
        "verdict": verdict,
        "reason": None,
        "score": None,
        **{name: run.get(name) for name in ("labels", "outcome", "fired")},
    }
