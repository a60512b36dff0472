"""Traffic written as `promtool test rules` input, and what the generated rules make of it. Times are in minutes."""

import json
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, partial
from itertools import accumulate

import yaml

from classifier.monitoring.generated.links import Links
from classifier.monitoring.generated.promql import one_of
from classifier.monitoring.generated.rules import rule_file
from classifier.monitoring.generated.windows import Windows
from tests.monitoring.programs import succeeds

HOUR = 60
DEFAULT_WINDOWS = Windows("1h", "24h", "7d")
AGENT = {"environment": "prod", "service_name": "support", "agent": "refunds"}
RUNBOOK_ONLY = Links("runbook")
_rule_file = cache(rule_file)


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


def counter(name, spells, share, start=0, first=0, restarts=(), **labels):
    """It counts `share(spell)` of the runs. `first` is the value at which it is first seen."""
    steps = (step for spell in spells for step in spell.each_minute(share(spell)))
    totals = [int(total) for total in accumulate(steps, initial=first)]
    for minute in restarts:
        totals[minute:] = [total - totals[minute] for total in totals[minute:]]
    values = [None if minute + 1 in restarts else total for minute, total in enumerate(totals)]
    return series(name, [None] * start + values, **AGENT | labels)


def traffic(bucket, *spells, first=(0, 0), **options):
    """One bucket's counters. `first` is the failures and observed runs at which they are first seen."""
    count = partial(counter, spells=spells, bucket=bucket, **options)
    measurements = "agent_bucket_measurements_total"
    return [
        count("agent_bucket_failures_total", share=lambda spell: spell.failing, first=first[0]),
        count(measurements, share=lambda spell: 1 - spell.unavailable, first=first[1], status="observed"),
        count(measurements, share=lambda spell: spell.unavailable, status="unavailable", reason="content_not_captured"),
    ]


def outcomes(*spells, **options):
    """The agent's runs, of which the failing ones are flagged."""
    return [
        counter("agent_runs_total", spells, lambda spell: spell.failing, outcome="flagged", **options),
        counter("agent_runs_total", spells, lambda spell: 1 - spell.failing, outcome="clean", **options),
    ]


def calls(tool, *spells):
    """A tool that each run calls once."""
    return [
        counter("agent_tool_calls_total", spells, lambda spell: 1, tool=tool),
        counter("agent_tool_failures_total", spells, lambda spell: spell.failing, tool=tool),
    ]


def process(minutes, **options):
    """The series that a worker has from its start."""
    return [series("classifier_build_info", [1] * (minutes + 1), **options)]


def unscraped(inputs, start, end, stale=True):
    """The inputs, with no sample from one minute up to another. Prometheus marks them stale unless it was down too."""

    def with_gap(values):
        return " ".join([*values[:start], "stale" if stale else "_", *["_"] * (end - start - 1), *values[end:]])

    return [each | {"values": with_gap(each["values"].split())} for each in inputs]


def as_agents(cases):
    """Each case's inputs under an agent of its name, so that one run of promtool serves them all."""
    own = one_of("agent", [AGENT["agent"]])
    return [
        each | {"series": each["series"].replace(own, one_of("agent", [name]))}
        for name, inputs in cases.items()
        for each in inputs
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


def annotated(minute, name, labels, **annotations):
    """Like `alert`, but only for the annotations that are given: the rules lose their others."""
    return alert(minute, name, labels, annotations) | {"only": True}


def run_rule_test(folder, buckets, inputs, *checks, links=RUNBOOK_ONLY, step=None, interval="1m"):
    rules = yaml.load(_rule_file(tuple(buckets), DEFAULT_WINDOWS, links), yaml.CSafeLoader)
    if not any(each["series"].startswith("agent_") for each in inputs):  # these groups take most of the time
        rules["groups"] = [group for group in rules["groups"] if group["name"].endswith(".worker")]
    for check in checks:
        if check.pop("only", False):
            wanted = check["exp_alerts"][0]["exp_annotations"]
            for rule in (rule for group in rules["groups"] for rule in group["rules"]):
                if rule.get("alert") == check["alertname"]:
                    rule["annotations"] = {name: rule["annotations"][name] for name in wanted}
    test = {
        "interval": interval,
        "input_series": inputs,
        "promql_expr_test": [check for check in checks if "expr" in check],
        "alert_rule_test": [check for check in checks if "alertname" in check],
    }
    (folder / "rules.yaml").write_text(json.dumps(rules, ensure_ascii=False))
    document = {
        "rule_files": ["rules.yaml"],
        "evaluation_interval": step or _step(max(int(check["eval_time"].removesuffix("m")) for check in checks)),
        "group_eval_order": [group["name"] for group in rules["groups"]],
        "tests": [test],
    }
    (folder / "test.yaml").write_text(json.dumps(document, ensure_ascii=False))
    succeeds("promtool", "test", "rules", folder / "test.yaml")


def alerts_for(buckets):
    groups = yaml.safe_load(rule_file(buckets, DEFAULT_WINDOWS, Links()))["groups"]
    return [rule for group in groups for rule in group["rules"] if "alert" in rule]
