"""Recording rules from the workers' counters to counts in each window. They do not depend on the rubric.

Everything that can rise is a `signal` with a `count` of failures and one of trials, so the windows and the test are
written once. The signals are a `bucket`, its `coverage`, an agent's `runs`, a `tool`, and an evaluator's `verdicts`
or `complaints`. A count of zero has no series, which keeps most of them from being stored at all.
"""

from classifier.model.feedback import VERDICT_PENDING
from classifier.monitoring.generated.promql import AGENT, ON_WORKER, SCRAPED, RuleEntry, record
from classifier.monitoring.generated.windows import Windows, duration
from classifier.monitoring.metrics import catalogue
from classifier.stats import alerting

BACKLOG_SECONDS = 900
"""Runs that are counted this much later than usual say nothing about the present, and are left out."""
BASELINE_REACH = 6
"""In short windows."""
_RUNS = 'agent:step{signal="runs",count="trials"}'


def counting_rules(windows: Windows) -> list[RuleEntry]:
    *shorter, long = windows.all
    slow_sum = f"last_over_time(agent:count:long[{duration(2 * windows.short)}])"
    return [
        *_steps(windows),
        *(record("agent:count", _sum("agent:step", each, windows.step), window=duration(each)) for each in shorter),
        record("agent:count", slow_sum, window=duration(long)),
        *(rule for each in sorted({windows.quick, windows.short}) for rule in _dispersion(each, windows.step)),
    ]


def slow_rules(windows: Windows) -> list[RuleEntry]:
    """The sums over days. They move once each short window, and need evaluating no more often."""
    short = f'agent:count{{window="{duration(windows.short)}"}}'

    def weekly(part: str, window: int) -> str:
        return f'agent:dispersion:{part}{{window="{duration(window)}"}}{_range(windows.baseline, windows.quick)}'

    brief, long = (
        f"sum_over_time({weekly('seen', each)})\n    / (sum_over_time({weekly('expected', each)}) > 0)"
        for each in (windows.quick, windows.short)
    )
    doubt = f"{alerting.DOUBT_READINGS} / count_over_time({weekly('expected', windows.quick)})"
    burst = (
        f"clamp(\n  1 + {alerting.BRIEF_SLOPE} * ln({brief}\n    + clamp_max({doubt}, {alerting.LARGEST_DOUBT}))\n"
        f"  or {alerting.LONG_SLOPE} * {long} - {alerting.LONG_OFFSET},\n  1, {alerting.LARGEST_BURST})"
    )
    return [
        record("agent:count:long", f"sum without (window) ({_sum(short, windows.long, windows.short)})"),
        record("agent:count:baseline", f"sum without (window) ({_sum(short, windows.baseline, windows.short)})"),
        record("agent:runs_per_burst", f"max by ({AGENT}) ({burst})"),
    ]


def latest(slow_series: str, windows: Windows, offset: int) -> str:
    """A slow rule's last value before the offset. It reaches back over some hours in which Prometheus was down."""
    return f"last_over_time({slow_series}[{duration(BASELINE_REACH * windows.short)}] offset {duration(offset)})"


def _range(length: int, step: int) -> str:
    # Prometheus 2 includes both ends of a range, which would count one step twice.
    return f"[{length * 1000 - 1}ms:{duration(step)}]"


def _sum(series: str, length: int, step: int) -> str:
    return f"sum_over_time({series}{_range(length, step)})"


def _steps(windows: Windows) -> list[RuleEntry]:
    """What each counter gained in the last step, in whole runs."""
    step, reach = duration(windows.step), duration(max(windows.step, 300))

    def gained(metric: catalogue.Metric, matchers: str = "", by: str = "") -> str:
        selector = metric.name + (f"{{{matchers}}}" if matchers else "")
        now, before = f"last_over_time({selector}[{reach}])", f"last_over_time({selector}[{reach}] offset {step})"
        if metric is catalogue.FAILURES:  # a change of severity starts a new series at the old count
            now, before = (f"max without (severity) ({each})" for each in (now, before))
        # A series that is new, or that fell because its worker restarted, gained all that it has.
        return (
            f"sum by ({AGENT}{by and ', '}{by}) (\n  ({now}\n    - {before} >= 0\n    or {now})\n"
            f"  unless {ON_WORKER} classifier:left_out)"
        )

    def counted(signal: str, count: str, expr: str, above: str = " > 0") -> RuleEntry:
        return record("agent:step", f"{expr}{above}\nunless on ({AGENT}) agent:backlog", signal=signal, count=count)

    def step_of(signal: str, count: str) -> str:
        return f'sum without (signal, count) (agent:step{{signal="{signal}",count="{count}"}})'

    def unsampled(signal: str, count: str, weighted: str) -> RuleEntry:
        """The runs that a sampler dropped, which are none without one."""
        return counted(signal, f"unsampled_{count}", f"{weighted}\n- {step_of(signal, count)}", " > 0.001")

    alive = f'{{__name__=~"{SCRAPED}|{catalogue.RUNS.name}"}}'
    # After a gap in the scrapes every series looks new, and would bring its whole lifetime into one step.
    left_out = (
        f"(classifier:scraped unless {ON_WORKER} last_over_time({alive}[{reach}] offset {step}))\n"
        f"and {ON_WORKER} (last_over_time(classifier:scraped[{duration(windows.baseline)}] offset {step})\n"
        f"  or process_start_time_seconds < time() - {2 * max(windows.step, 300)})\n"
        f"or {ON_WORKER} max_over_time({catalogue.DELAY.name}[{reach}]) > {BACKLOG_SECONDS}"
    )
    # Runs that have been as late for an hour come from a slow exporter or a wrong clock, and do count.
    backlog = (
        f"agent:run_age - quantile_over_time(0.5, agent:run_age[1d]) > {BACKLOG_SECONDS}\n"
        f"unless abs(agent:run_age - last_over_time(agent:run_age[1h] offset 1h)) < {BACKLOG_SECONDS}"
    )
    observed, flagged, judged = 'status="observed"', 'outcome="flagged"', 'outcome!="unmatched",verdict'
    unavailable = f'status="unavailable",reason!="{VERDICT_PENDING}"'
    both = 'agent:step{signal="bucket",count="trials"} or agent:step{signal="coverage",count="failures"}'
    evaluators = f"group by ({AGENT}, evaluator) ({catalogue.FEEDBACK.name})"
    calls, unknown = (gained(metric, by="tool") for metric in (catalogue.TOOL_CALLS, catalogue.TOOL_UNKNOWN))
    return [
        record("classifier:scraped", f"group by (job, instance) (last_over_time({alive}[{reach}]))"),
        record("classifier:left_out", left_out),
        record("agent:runs_read", gained(catalogue.RUNS)),
        record("agent:run_age", f"{gained(catalogue.RUN_AGE)}\n/ (agent:runs_read > 0)"),
        record("agent:backlog", backlog),
        counted("runs", "trials", "agent:runs_read", above=""),  # its zeros tell an idle agent from a gap
        counted("runs", "failures", gained(catalogue.RUNS, flagged)),
        unsampled("runs", "trials", gained(catalogue.WEIGHTED_RUNS)),
        unsampled("runs", "failures", gained(catalogue.WEIGHTED_RUNS, flagged)),
        counted("bucket", "trials", gained(catalogue.MEASUREMENTS, observed, "bucket")),
        counted("bucket", "failures", gained(catalogue.FAILURES, by="bucket")),
        unsampled("bucket", "trials", gained(catalogue.WEIGHTED_MEASUREMENTS, observed, "bucket")),
        unsampled("bucket", "failures", gained(catalogue.WEIGHTED_FAILURES, by="bucket")),
        counted("bucket", "findings", gained(catalogue.SUB_AGENT_FINDINGS, by="bucket, sub_agent")),
        counted("coverage", "failures", gained(catalogue.MEASUREMENTS, unavailable, "bucket")),
        counted("coverage", "trials", f"sum without (signal, count) ({both})"),
        counted("tool", "failures", gained(catalogue.TOOL_FAILURES, by="tool")),
        # The label keeps the unknown calls apart in `or`, so that they are subtracted where there are any.
        counted("tool", "trials", f'sum without (sign) ({calls}\nor label_replace(-{unknown}, "sign", "-", "", ""))'),
        counted("verdicts", "failures", gained(catalogue.FEEDBACK, f'{judged}="fail"', "evaluator")),
        counted("verdicts", "trials", gained(catalogue.FEEDBACK, f'{judged}=~"pass|fail"', "evaluator")),
        counted("complaints", "failures", step_of("verdicts", "failures")),
        counted("complaints", "trials", f"{evaluators}\n* on ({AGENT}) group_left () agent:runs_read"),
    ]


def _dispersion(window: int, step: int) -> list[RuleEntry]:
    """How much the runs of three windows in a row differ from a straight line, and how much independent runs would.
    A line leaves the daily cycle out."""
    now, before, earlier = (
        f'agent:runs{{window="{duration(window)}"}}' + (f" offset {duration(back * window)}" if back else "")
        for back in range(3)
    )
    most = f'{alerting.LARGEST_DISPERSION} * agent:dispersion:expected{{window="{duration(window)}"}}'
    # A window with a gap in it would look like a lull between bursts.
    whole = f"{_sum(_RUNS, window, step)}\nand count_over_time({_RUNS}{_range(window, step)}) >= {window // step}"
    rules = {
        "agent:runs": whole,
        "agent:dispersion:expected": f"{now} + 4 * {before}\n+ {earlier}",
        "agent:dispersion:seen": f"({now} - 2 * {before}\n  + {earlier}) ^ 2 < {most}\nor {most}",
    }
    return [record(name, expr, window=duration(window)) for name, expr in rules.items()]
