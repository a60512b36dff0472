"""Recording rules: from the counters to each bucket's state. They do not depend on the rubric.

Series are named `agent_bucket:<what>:<recent or baseline>` and carry the window's length as a `window` label, so each
formula is written once for both windows. A window's baseline is the time before that window began.
"""

from classifier.model.feedback import VERDICT_PENDING
from classifier.monitoring.generated.promql import RuleEntry, counted, wilson_bound
from classifier.monitoring.generated.windows import Windows
from classifier.monitoring.metrics import catalogue

AGENT = "environment, service_name, agent"
"""Never model or version, so that a release is held to the baseline of the one before."""
_BUCKET = f"{AGENT}, bucket"
WHO = '{{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}'

MIN_FAILURES = 5
MIN_RUNS = 20
MIN_COVERAGE_FALL = 0.2
_SMALLEST_MARGIN, _LARGEST_MARGIN = 0.005, 0.1


def least_rise(baseline: float) -> float:
    """Half as much again, but half a point at least and ten points at most: a rate of 70% cannot rise by half."""
    return min(max(baseline / 2, _SMALLEST_MARGIN), _LARGEST_MARGIN)


def least_rise_of(baseline: str) -> str:
    """`least_rise` in PromQL."""
    return f"clamp({baseline} / 2, {_SMALLEST_MARGIN}, {_LARGEST_MARGIN})"


def recording_rules(windows: Windows) -> list[RuleEntry]:
    return [
        *_short_counts(windows),
        *_summed_counts(windows),
        *_ratios(),
        *_weighted_rates(),
        *_blindness(windows),
        *_rises(windows),
    ]


def _record(name: str, expr: str, window: str | None = None) -> RuleEntry:
    return {"record": f"agent_bucket:{name}", "expr": expr} | ({"labels": {"window": window}} if window else {})


def _short_counts(windows: Windows) -> list[RuleEntry]:
    def part_of(whole: str, selector: str) -> str:
        # Extrapolation can put a part above its whole, where the Wilson bound would be NaN and the alert silent.
        whole = f'agent_bucket:{whole}:recent{{window="{windows.short}"}}'
        part = counted(selector, windows.short, _BUCKET)
        return f"({part} or ignoring (window) 0 * {whole})\n<= ignoring (window) {whole}\nor ignoring (window) {whole}"

    measurements = catalogue.MEASUREMENTS.name
    applicable = counted(f'{measurements}{{status=~"observed|unavailable"}}', windows.short, _BUCKET)
    weighted = counted(f'{catalogue.WEIGHTED_MEASUREMENTS.name}{{status="observed"}}', windows.short, _BUCKET)
    return [
        _record("applicable:recent", applicable, windows.short),
        _record("observed:recent", part_of("applicable", f'{measurements}{{status="observed"}}'), windows.short),
        _record("failures:recent", part_of("observed", catalogue.FAILURES.name), windows.short),
        _record("weighted_observed:recent", weighted, windows.short),
        _record(
            "weighted_failures:recent", part_of("weighted_observed", catalogue.WEIGHTED_FAILURES.name), windows.short
        ),
    ]


def _summed_counts(windows: Windows) -> list[RuleEntry]:
    counts = ("applicable", "observed", "failures", "weighted_observed", "weighted_failures")
    return [rule for count in counts for rule in summed(f"agent_bucket:{count}", windows)]


def summed(count: str, windows: Windows) -> list[RuleEntry]:
    """Sums short windows into the long one, and then the baselines. That spares reading a week of raw series."""

    def rule(period: str, window: str, length: str, offset: str = "") -> RuleEntry:
        expr = f'sum_over_time({count}:recent{{window="{windows.short}"}}[{length}:{windows.short}]{offset})'
        return {"record": f"{count}:{period}", "expr": expr, "labels": {"window": window}}

    return [
        rule("recent", windows.long, windows.long),
        *(rule("baseline", window, windows.baseline, f" offset {window}") for window in (windows.short, windows.long)),
    ]


def _ratios() -> list[RuleEntry]:
    rules = []
    for ratio, part, whole in (("rate", "failures", "observed"), ("coverage", "observed", "applicable")):
        for period in ("recent", "baseline"):
            k, n = f"agent_bucket:{part}:{period}", f"agent_bucket:{whole}:{period}"
            rules += [
                _record(f"{ratio}:{period}", f"{k} / ({n} > 0)"),
                _record(f"{ratio}_lower:{period}", wilson_bound(k, n, "-")),
                _record(f"{ratio}_upper:{period}", wilson_bound(k, n, "+")),
            ]
    return [rule for rule in rules if rule["record"] not in _UNUSED_BOUNDS]


_UNUSED_BOUNDS = ("agent_bucket:rate_lower:baseline", "agent_bucket:coverage_upper:baseline")


def _weighted_rates() -> list[RuleEntry]:
    """The rates before sampling. They are the plain rates where workers of an earlier release export no weights."""
    rules = [
        _record(
            f"weighted_rate:{period}",
            f"agent_bucket:weighted_failures:{period} / (agent_bucket:weighted_observed:{period} > 0)\n"
            f"or agent_bucket:rate:{period}",
        )
        for period in ("recent", "baseline")
    ]
    # Only the kept runs are evidence. So the bound is theirs, with its odds scaled as weights scale the rate's.
    lower, plain, weighted = (f"agent_bucket:{name}:recent" for name in ("rate_lower", "rate", "weighted_rate"))
    failing, passing = f"{lower} * {weighted} * (1 - {plain})", f"(1 - {lower}) * (1 - {weighted}) * {plain}"
    return [*rules, _record("weighted_rate_lower:recent", f"{failing}\n/ ({failing}\n  + {passing} > 0)\nor {lower}")]


def _recovered(ratio: str, bound: str, comparison: str, windows: Windows) -> RuleEntry:
    """Holds when the short window is clearly better than the long one: the incident in the long one is over."""
    expr = (
        f'agent_bucket:{ratio}:recent{{window="{windows.long}"}}\n'
        f'{comparison} ignoring (window) agent_bucket:{ratio}_{bound}:recent{{window="{windows.short}"}}'
    )
    return _record(f"{ratio}:recovered", expr, windows.long)


def _blindness(windows: Windows) -> list[RuleEntry]:
    blind = (
        "agent_bucket:coverage:recent\n"
        f"and agent_bucket:applicable:recent >= {MIN_RUNS}\n"
        "and agent_bucket:coverage_upper:recent < agent_bucket:coverage_lower:baseline\n"
        f"and (agent_bucket:coverage:baseline - agent_bucket:coverage:recent >= {MIN_COVERAGE_FALL}\n"
        "  or agent_bucket:observed:recent == 0)\n"
        f"unless last_over_time(agent_bucket:coverage:recovered[{windows.long}])"
    )
    lacking = f'{catalogue.MEASUREMENTS.name}{{status="unavailable",reason!="{VERDICT_PENDING}"}}'
    unmeasured = (
        "agent_bucket:coverage:recent\n"
        f"and agent_bucket:applicable:recent >= {MIN_RUNS}\n"
        f"and ignoring (window) sum by ({_BUCKET}) (increase({lacking}[{windows.long}])) > 0\n"
        "unless ignoring (window) (agent_bucket:observed:recent > 0 or agent_bucket:coverage:blind)"
    )
    return [
        _recovered("coverage", "lower", "<", windows),
        _record("coverage:blind", blind),
        _record("coverage:unmeasured", unmeasured),
    ]


def _rises(windows: Windows) -> list[RuleEntry]:
    margin = least_rise_of("agent_bucket:rate:baseline")
    # When evidence is hidden, clean runs drop out before failed ones do. That lifts the rate, and is the blind alert's.
    credible = (
        "agent_bucket:weighted_rate:recent\n"
        f"and agent_bucket:failures:recent >= {MIN_FAILURES}\n"
        f"and agent_bucket:observed:recent >= {MIN_RUNS}\n"
        f"unless last_over_time(agent_bucket:rate:recovered[{windows.long}])\n"
        "unless (\n"
        f"  agent_bucket:rate:recent * agent_bucket:coverage:recent - agent_bucket:rate:baseline\n    < {margin}\n"
        "  and ignoring (window) agent_bucket:coverage:blind)"
    )
    rising = (
        "agent_bucket:rate:credible\n"
        "and agent_bucket:rate_lower:recent > agent_bucket:rate_upper:baseline\n"
        f"and agent_bucket:rate:recent - agent_bucket:rate:baseline >= {margin}\n"
        # A sampler that starts to favour failures lifts the plain rate, and leaves the weighted one where it was.
        "and agent_bucket:weighted_rate:recent - agent_bucket:weighted_rate:baseline\n"
        f"  >= {least_rise_of('agent_bucket:weighted_rate:baseline')} / 2"
    )
    return [
        _recovered("rate", "upper", ">", windows),
        _record("rate:credible", credible),
        _record("rate:rising", rising),
    ]
