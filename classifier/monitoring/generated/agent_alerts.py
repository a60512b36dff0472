"""The alerts about an agent that need no bucket: it has stopped sending, or its feedback is failing more often."""

from classifier.monitoring.generated.promql import RuleEntry, counted, wilson_bound
from classifier.monitoring.generated.recording import AGENT, MIN_FAILURES, MIN_RUNS, WHO, least_rise_of, summed
from classifier.monitoring.generated.windows import Windows, duration
from classifier.monitoring.generated.worker_alerts import BACKLOG_SECONDS
from classifier.monitoring.metrics import catalogue

_FEW_RUNS = 5


def agent_recording_rules(windows: Windows) -> list[RuleEntry]:
    def record(name: str, expr: str, **labels: str) -> RuleEntry:
        return {"record": name, "expr": expr, "labels": {"window": windows.short, **labels}}

    def feedback(verdicts: str) -> str:
        selector = f'{catalogue.FEEDBACK.name}{{verdict=~"{verdicts}",outcome!="unmatched"}}'
        return counted(selector, windows.short, f"{AGENT}, evaluator")

    runs, failures, verdicts = (
        f'{name}:recent{{window="{windows.short}"}}'
        for name in ("agent:runs", "agent_feedback:failures", "agent_feedback:verdicts")
    )
    return [
        record("agent:runs:recent", counted(catalogue.RUNS.name, windows.short, AGENT)),
        summed("agent:runs", windows)[0],
        record("agent_feedback:verdicts:recent", feedback("pass|fail")),
        record("agent_feedback:failures:recent", f"{feedback('fail')} or ignoring (window) 0 * {verdicts}"),
        record("agent_feedback:runs:recent", f"0 * {failures} + on ({AGENT}) group_left () {runs}"),
        *(rule for count in ("verdicts", "failures", "runs") for rule in summed(f"agent_feedback:{count}", windows)),
    ]


def agent_alerts(windows: Windows) -> list[RuleEntry]:
    return [_silent(windows), _failing_feedback(windows)]


def _silent(windows: Windows) -> RuleEntry:
    def stopped(window: str, look_back: str) -> str:
        runs = f'agent:runs:recent{{window="{window}",agent!="{catalogue.OVERFLOW}"}}'
        # An agent that sleeps at night or at the weekend was as quiet a day or a week ago.
        usual = "".join(f"\n  unless {runs} offset {offset} < {_FEW_RUNS}" for offset in ("1d", "7d"))
        return f"(max_over_time({runs}[{look_back}]) >= {MIN_RUNS}\n  unless {runs} > 0{usual})"

    either = f"{stopped(windows.short, windows.long)}\nor {stopped(windows.long, duration(2 * windows.long_seconds))}"
    return {
        "alert": "AgentStoppedSending",
        # When the workers are down or behind every agent looks silent, and they have alerts of their own.
        "expr": f"group by ({AGENT}) ({either})\n"
        f'unless on ({AGENT}) agent:runs:recent{{window="{windows.short}"}} > 0\n'
        f"and on () {catalogue.READY.name} == 1\n"
        f"unless on () {catalogue.DELAY.name} > {BACKLOG_SECONDS}",
        "for": windows.pending,
        "labels": {"category": "coverage", "severity": "major", "route": "ticket"},
        "annotations": {
            "summary": f"No run has come from {WHO} for {windows.short} or more",
            "fix": "See that the agent is up and exporting. `trace-classifier doctor` says if traces give no run.",
        },
    }


def _failing_feedback(windows: Windows) -> RuleEntry:
    def rose(whole: str) -> str:
        k, n, k0, n0 = (
            f"agent_feedback:{count}:{when}" for when in ("recent", "baseline") for count in ("failures", whole)
        )
        # A run can be failed twice, and a part above its whole has no Wilson bound.
        n, n0 = f"({n} > {k} or {k})", f"({n0} > {k0} or {k0})"
        rate, before = f"({k} / ({n} >= {MIN_RUNS}))", f"({k0} / ({n0} > 0))"
        return (
            f"{rate}\nand {k} >= {MIN_FAILURES}\n"
            f"and {wilson_bound(k, n, '-')}\n> {wilson_bound(k0, n0, '+')}\n"
            f"and {rate} - {before} >= {least_rise_of(before)}"
        )

    # With a thumbs-down button alone every verdict fails, so its failures are taken as a share of the runs.
    never_passes = " and ".join(
        f"agent_feedback:verdicts:{when} <= 1.001 * agent_feedback:failures:{when}" for when in ("recent", "baseline")
    )
    return {
        "alert": "AgentFailingFeedbackRising",
        "expr": f"max without (window) (\n({rose('verdicts')})\nor ({rose('runs')}\nand {never_passes}))",
        "for": windows.pending,
        "keep_firing_for": windows.keep_firing,
        "labels": {"category": "feedback", "severity": "major", "route": "ticket"},
        "annotations": {
            "summary": "Failing feedback from {{ $labels.evaluator }} rose to {{ $value | humanizePercentage }} for "
            + WHO,
            "fix": "Read the runs that it failed. If they are clean, the rubric lacks a bucket for what went wrong.",
        },
    }
