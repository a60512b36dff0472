"""What the page says of the process itself: its figures, and input that gave no run."""

from collections import defaultdict
from dataclasses import dataclass

from classifier.model.prose import plural
from classifier.model.reasons import SKIPPED
from classifier.monitoring.metrics import Metrics, catalogue

_FIGURES = {
    "Messages": catalogue.MESSAGES,
    "Lag, in messages": catalogue.LAG,
    "Seconds behind": catalogue.DELAY,
    "Open traces": catalogue.OPEN_TRACES,
    "Buffered bytes": catalogue.BUFFERED_BYTES,
    "Traces closed": catalogue.CLOSED,
    "Traces skipped": catalogue.SKIPPED,
    "Dead letters": catalogue.DEAD_LETTERS,
    "Late spans": catalogue.LATE_SPANS,
    "Duplicate spans": catalogue.DUPLICATE_SPANS,
    "Unkeyed messages": catalogue.UNKEYED,
    "Rule failures": catalogue.RULE_FAILURES,
}
_NOT_AGENTS = {
    "no_agent_span": "Instrument the agent's framework or its model client (docs/stacks.md)",
    "service_excluded": "Change that setting if these are your agents",
}


@dataclass(frozen=True, slots=True)
class Notice:
    id: str
    headline: str
    cause: str
    cure: str
    scopes: tuple[str, ...] = ()


class ProcessState:
    def __init__(self, metrics: Metrics) -> None:
        self._by_reason: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        self._scopes: dict[str, list[str]] = defaultdict(list)
        for family in metrics.collect():
            for sample in family.samples:
                self._by_reason[sample.name][sample.labels.get("reason", "")] += sample.value
                if sample.name == catalogue.SKIPPED_AGENT_TRACES.name:
                    self._scopes[sample.labels["reason"]].append(sample.labels["scope"] or "(unnamed)")

    def figures(self) -> dict[str, dict[str, float]]:
        """Each figure by its reason, or under "" when it has none."""
        # With no partition there is no lag to know, which is not a lag of 0.
        unknown = () if self._by_reason[catalogue.LAG.name] else (catalogue.LAG, catalogue.DELAY)
        return {title: self._by_reason[metric.name] for title, metric in _FIGURES.items() if metric not in unknown}

    def notices(self, has_runs: bool) -> list[Notice]:
        """Traffic that is no agent's is normal beside agents, so it is told of only while there is no run."""
        notices = []
        for code, count in self._by_reason[catalogue.SKIPPED.name].items():
            traces = plural(int(count), "trace")
            if code in SKIPPED and SKIPPED[code].cure:
                headline = f"{traces} looked like an agent's, but gave no run"
                notices.append(Notice(code, headline, *SKIPPED[code], tuple(sorted(self._scopes[code]))))
            elif code in _NOT_AGENTS and not has_runs:
                notices.append(Notice(code, f"{traces} gave no run", SKIPPED[code].meaning, _NOT_AGENTS[code]))
        if unreadable := self._by_reason[catalogue.DEAD_LETTERS.name]:
            cause = "The reasons: " + ", ".join(f"{code} ({count:,.0f})" for code, count in unreadable.items())
            cure = "Send OTLP traces, as protobuf or JSON. The log says what was wrong with each"
            headline = f"{plural(int(sum(unreadable.values())), 'message')} could not be read"
            notices.append(Notice("unreadable", headline, cause, cure))
        if self._by_reason[catalogue.RUBRIC_STALE.name][""]:
            cause, cure = "The one before it is still in force", "The log gives the file and line to mend"
            notices.append(Notice("rubric", "The changed rubric could not be loaded", cause, cure))
        return notices
