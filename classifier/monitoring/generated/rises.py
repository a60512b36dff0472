"""Recording rules from counts to rises: `classifier.stats.alerting` in PromQL, and when a rise ends.

A signal is *raised* in a window where its rate is well above the baseline. A *rise* starts once the evidence for that
is strong, and lasts while any window is raised. It is *over* when a shorter window is clearly under its peak. Each
window is then set aside for its own length, so that what it still holds of the incident alerts nobody.
"""

from classifier.monitoring.generated.counting import latest
from classifier.monitoring.generated.promql import AGENT, RuleEntry, record
from classifier.monitoring.generated.windows import Windows, duration
from classifier.stats import alerting

_ANY_WINDOW = "ignoring (window)"
_POOLED_FAILURES = "agent:rate * agent:trials + agent:rate:baseline * agent:trials:baseline"
_POOLED_TRIALS = "agent:trials + agent:trials:baseline"


def rise_rules(windows: Windows) -> list[RuleEntry]:
    enough = f'agent:count{{count="failures"}} >= {alerting.MIN_FAILURES}'
    unknown = f'{alerting.UNKNOWN_BURST} * group by ({AGENT}) (agent:count{{signal="runs"}})'
    burst = f"{latest('agent:runs_per_burst', windows, windows.short)}\n  or {unknown}"
    # A new install has no baseline yet, and an outage should not wait for one.
    young = f'agent:count{{window="{duration(windows.short)}",signal=~"runs|tool"}} offset {duration(windows.quick)}'
    # An outage's page lists whatever is likely to have risen, and what is common and too new to have a baseline.
    suspect = (
        "max without (window) (agent:raised and agent:evidence > 2\n"
        f"  or agent:weighted_rate >= {alerting.LARGE_RISE}\n"
        f'    unless {_ANY_WINDOW} agent:rate:baseline{{window="{duration(windows.short)}"}})'
    )

    def baseline(window: int) -> RuleEntry:
        counts = latest("agent:count:baseline", windows, window)
        if window == windows.quick:
            counts = f"({counts} > 0\n  or ignoring (window, count) {young})"
        return record("agent:baseline", f"{counts}\nand ignoring (window, count) {enough}", window=duration(window))

    def set_aside(window: int) -> RuleEntry:
        held = duration(window + 3 * windows.short if window == windows.long else window)  # the long window lags
        # A window that gets its first baseline after a rise has faded must not start that rise again.
        faded = f"\nor last_over_time(agent:rise[{held}]) unless agent:rise" if window > windows.quick else ""
        return record("agent:set_aside", f"last_over_time(agent:over[{held}]){faded}", window=duration(window))

    return [
        *map(baseline, windows.all),
        *map(set_aside, windows.all),
        # From here on there are series only for the few signals that have failures.
        record("agent:failures", 'sum without (count) (agent:count{count="failures"})'),
        record(
            "agent:trials",
            f'sum without (count) (agent:count{{count="trials"}} > 0)\n'
            f"and {_ANY_WINDOW} agent:failures >= {alerting.MIN_FAILURES}",
        ),
        record("agent:trials:baseline", 'sum without (count) (agent:baseline{count="trials"} > 0)'),
        *_rates("agent:count", ""),
        *_rates("agent:baseline", ":baseline"),
        record("agent:burst", f"agent:trials ^ 0 * on ({AGENT}) group_left () ({burst})\nor agent:trials ^ 0"),
        record("agent:raised", _raised()),
        record("agent:rate:pooled", f"({_POOLED_FAILURES})\n/ ({_POOLED_TRIALS}) and agent:raised"),
        record("agent:evidence", _evidence()),
        record("agent:rise", _rise(windows)),
        record("agent:rising", "max without (window) (agent:raised) and agent:rise"),
        record("agent:over", _over()),
        record("agent:suspect", suspect),
        record("agent:culprit", _CULPRIT),
        record("agent:blind", '1 - max without (signal) (agent:rising{signal="coverage"})'),
        record(
            "agent:unmeasured",
            f'0 * max without (signal, window) (agent:failures{{signal="coverage"}} >= {alerting.MIN_RUNS})\n'
            'unless ignoring (signal, window, count) agent:count{signal="bucket",count="trials"}\n'
            "unless agent:blind",
        ),
    ]


def _rates(counts: str, period: str) -> list[RuleEntry]:
    """The rate among the runs that were kept, which is the evidence, and the rate before sampling, which is shown."""
    trials = f"agent:trials{period}"
    kept = f'{counts}{{count="failures"}} / ignoring (count) {trials}'
    whole = (
        f'sum without (count) ({counts}{{count=~"(unsampled_)?failures"}})\n'
        f'  / sum without (count) ({trials} or {counts}{{count="unsampled_trials"}})'
    )
    return [
        record(f"agent:{name}{period}", f"clamp_max({rate}, 1) and {trials}\nor 0 * {trials}")
        for name, rate in (("rate", kept), ("weighted_rate", whole))
    ]


def _raised() -> str:
    rate, baseline = "agent:weighted_rate", "agent:weighted_rate:baseline"
    margin = f"clamp({baseline} / 2, {alerting.SMALLEST_RISE}, {alerting.LARGEST_MARGIN})"
    # When evidence is hidden, clean runs drop out before failed ones do. That lifts the rate, and is the blind alert's.
    coverage = '(1 - agent:rate{signal="coverage"})'
    return (
        f"({rate} >= {baseline} + {margin} or {rate} == 1)\n"
        f"and agent:rate > agent:rate:baseline and agent:failures >= {alerting.MIN_FAILURES}\n"
        "unless agent:set_aside\n"
        f'unless ({rate}{{signal="bucket"}} * on ({AGENT}, bucket, window) group_left () {coverage}\n'
        f"  < {baseline} + {margin}\n"
        '  and ignoring (signal, window) agent:rise{signal="coverage"})'
    )


def _evidence() -> str:
    def log_likelihood(rate: str, trials: str) -> str:
        return f"{trials} * ln({rate} ^ {rate} * (1 - {rate}) ^ (1 - {rate}))"  # 0 ^ 0 is 1, where 0 * ln(0) is NaN

    return (
        f"({log_likelihood('agent:rate', 'agent:trials')}\n"
        f"  + {log_likelihood('agent:rate:baseline', 'agent:trials:baseline')}\n"
        f"  - {log_likelihood('agent:rate:pooled', f'({_POOLED_TRIALS})')}\n"
        ") / agent:burst"
    )


def _rise(windows: Windows) -> str:
    """It reads its own last value, to last and to keep its peak."""
    sure = "\n    or ".join(
        f'agent:evidence{{window="{duration(each)}"}} >= {alerting.evidence_needed(each / windows.short)}'
        for each in windows.all
    )
    large = f"agent:weighted_rate - agent:weighted_rate:baseline >= {alerting.LARGE_RISE}"
    return (
        "max without (window) (\n"
        f"  agent:failures / (agent:trials + {alerting.PEAK_CLEAN_RUNS})\n"
        f"  and agent:failures >= clamp_max({alerting.MIN_FAILURES} * agent:burst, {alerting.ENOUGH_FAILURES})\n"
        f"  and ({sure})\n"
        f'  and (agent:rate{{signal=~"bucket|verdicts|complaints"}} or agent:rate == 1\n    or {large})\n'
        f'  unless agent:trials{{signal=~"coverage|verdicts|complaints"}} < {alerting.MIN_RUNS}\n'
        f'  unless agent:failures{{signal="tool"}} < {alerting.MIN_FAILED_CALLS}\n'
        "  or agent:rise)\n"
        f"and {_ANY_WINDOW} agent:raised"
    )


def _over() -> str:
    peak = f"{_ANY_WINDOW} group_left () agent:rise"
    return (
        "group without (window) (\n"
        f"  (agent:rate - {peak}) * sqrt(agent:trials / agent:burst)\n"
        f"  < {_ANY_WINDOW} group_left () -{alerting.RECOVERY_Z} * sqrt(agent:rise * (1 - agent:rise))\n"
        f"  and agent:trials < {_ANY_WINDOW} group_left () min without (window) (agent:trials and agent:raised))"
    )


# A worker stands out where it has most of a bucket's findings, by two standard errors. Raised windows go first.
_CULPRIT = (
    'max without (window) (agent:count{count="findings"} > ignoring (count, sub_agent) group_left ()\n'
    "  (agent:failures / 2 + sqrt(agent:failures) and (agent:raised or ignoring (window) agent:trials)))"
)
