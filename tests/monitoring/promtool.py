"""Traffic written as `promtool test rules` input, and what the generated rules make of it. Times are in minutes."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate

import yaml

from classifier.monitoring.generated.links import Links
from classifier.monitoring.generated.promql import one_of
from classifier.monitoring.generated.rules import rule_file
from classifier.monitoring.generated.windows import Windows
from tests.monitoring.programs import succeeds

HOUR = 60
DEFAULT_WINDOWS = Windows.parse("1h", "12h", "7d")
RUNBOOK_ONLY = Links("runbook")


@dataclass
class Spell:
    """Even traffic. `failing` and `unavailable` are shares of all runs."""

    minutes: int
    runs_an_hour: float = 600
    failing: float = 0.02
    unavailable: float = 0

    def each_minute(self, share):
        return [Fraction(self.runs_an_hour * share).limit_denominator(10_000) / HOUR] * self.minutes


def _braces(labels):
    return "{" + ",".join(one_of(label, [value]) for label, value in labels.items()) + "}"


def series(name, values, **labels):
    """None is a minute with no sample."""
    labels = {"job": "j", "instance": "w1"} | labels
    return {"series": name + _braces(labels), "values": " ".join("_" if v is None else str(v) for v in values)}


def traffic(bucket, *spells, start=0, first=(0, 0), restarts=(), **labels):
    """One bucket's counters. `first` is the failures and observed runs at which they are first seen."""
    labels = {"environment": "prod", "service_name": "support", "agent": "refunds", "bucket": bucket} | labels

    def counter(name, share, initial=0, **own):
        steps = (step for spell in spells for step in spell.each_minute(share(spell)))
        totals = [int(total) for total in accumulate(steps, initial=initial)]
        for minute in restarts:
            totals[minute:] = [total - totals[minute] for total in totals[minute:]]
        values = [None if minute + 1 in restarts else total for minute, total in enumerate(totals)]
        return series(name, [None] * start + values, **labels, **own)

    measurements = "agent_bucket_measurements_total"
    return [
        counter("agent_bucket_failures_total", lambda spell: spell.failing, first[0]),
        counter(measurements, lambda spell: 1 - spell.unavailable, first[1], status="observed"),
        counter(measurements, lambda spell: spell.unavailable, status="unavailable", reason="content_not_captured"),
    ]


def _expect(expr, minute, samples):
    expected = [{"labels": _braces(labels), "value": value} for labels, value in samples]
    return {"expr": expr, "eval_time": f"{minute}m", "exp_samples": expected}


def _step(minutes):
    """Long cases are evaluated less often, to keep the suite quick."""
    return "1m" if minutes < 2 * HOUR else "5m"


def fired(until, *alerts, by=("alertname", "bucket"), among="Agent.*"):
    """Up to that minute exactly these alerts fired, each in one unbroken stretch. Each is its values of `by`."""
    step = _step(until)
    firing = f'ALERTS{{alertstate="firing",alertname=~"{among}"}}'
    beginnings = f"sum by ({','.join(by)}) (sum_over_time(({firing} unless {firing} offset {step})[{until}m:{step}]))"
    return _expect(beginnings, until, [(dict(zip(by, alert, strict=False)), 1) for alert in alerts])


def firing(minute, *names, among="Agent.*"):
    expr = f'group by (alertname) (ALERTS{{alertstate="firing",alertname=~"{among}"}})'
    return _expect(expr, minute, [({"alertname": name}, 1) for name in names])


def alert(minute, name, labels, annotations):
    """The one firing alert of that name, in full."""
    return {
        "alertname": name,
        "eval_time": f"{minute}m",
        "exp_alerts": [{"exp_labels": labels, "exp_annotations": annotations}],
    }


def run_rule_test(folder, buckets, inputs, *checks, links=RUNBOOK_ONLY):
    test = {
        "interval": "1m",
        "input_series": inputs,
        "promql_expr_test": [check for check in checks if "expr" in check],
        "alert_rule_test": [check for check in checks if "alertname" in check],
    }
    (folder / "rules.yaml").write_text(rule_file(buckets, DEFAULT_WINDOWS, links))
    step = _step(max(int(check["eval_time"].removesuffix("m")) for check in checks))
    document = {"rule_files": ["rules.yaml"], "evaluation_interval": step, "tests": [test]}
    (folder / "test.yaml").write_text(yaml.safe_dump(document, width=1_000_000))
    succeeds("promtool", "test", "rules", folder / "test.yaml")
