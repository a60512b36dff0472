"""What is kept of a record in order to count it, and how a run is pointed to."""

from collections.abc import Callable, Collection
from typing import Any

from msgspec import Struct

from classifier.model.feedback import FeedbackVerdict
from classifier.tally.codes import CODES, Codes, RunSummary
from classifier.tally.stored import StoredAgentUse, StoredEvidence, StoredMeasurement, StoredToolUse

TraceLink = Callable[[str, str], str | None]
"""From a trace id and a span id to the address of a trace viewer."""
TOOL, ERROR_TYPE, SUB_AGENT = "tool", "error_type", "sub_agent"
EVIDENCE_DIMENSIONS = (TOOL, ERROR_TYPE, SUB_AGENT)


class CountedRun(Struct, array_like=True, gc=False):
    """A figure that the record does not hold is None, never 0."""

    codes: Codes
    id: str | None
    trace_id: str | None
    span_id: str | None
    task: str | None
    conversation: str | None
    time: float | None
    """When it started or, failing that, ended."""
    ended: float | None
    """When it ended or, failing that, started."""
    weight: float
    score: float | None
    evidence: dict[str, tuple[StoredEvidence, ...]]
    """For each bucket that fired."""
    awaiting: dict[str, StoredMeasurement]
    """The measurements that a late verdict would change."""
    input_tokens: float | None
    output_tokens: float | None
    seconds: float | None
    tool_calls: float | None
    ending: str | None
    answered_without_call: bool | None
    refused: bool | None
    tools: dict[str, StoredToolUse] | None
    agents: dict[str, StoredAgentUse] | None
    """Those that took a turn. Empty for an agent that worked alone."""
    labels: dict[str, Any]
    attributes: dict[str, Any]
    response_id: str | None
    source: str | None = None
    """The file that it came from. The reader sets it; no record holds it."""
    clean_but_for_verdict: bool = False
    """Only a late verdict flagged it."""
    feedback: FeedbackVerdict | None = None
    """`fail` if any evaluator's latest verdict is. None with no feedback."""
    evaluator: str | None = None
    """One that gave that verdict."""

    @property
    def summary(self) -> RunSummary:
        return CODES.summaries[self.codes[0]]

    @property
    def failed(self) -> bool:
        """Whether its judge or any feedback failed it."""
        return self.feedback == "fail" or CODES.summaries[self.codes[0]].verdict == "failed"

    @property
    def unexplained(self) -> bool:
        """Whether it failed and no bucket says why. One that fired only because the judge said no does not."""
        if self.summary.verdict == "failed":
            return CODES.causes.isdisjoint(self.codes)
        return self.feedback == "fail" and CODES.findings.isdisjoint(self.codes)

    def replaces(self, earlier: "CountedRun") -> bool:
        """Whether it takes the place of an earlier record with its id. An incomplete one may be only the run's tail."""
        return earlier.summary.incomplete or not self.summary.incomplete

    def named_by(self, bucket: str, dimension: str) -> set[str]:
        """The tools, error types or sub-agents that a bucket's evidence names.

        Of agents, those at fault: the first entry's, and any other of which the evidence says the same.
        """
        evidence = self.evidence.get(bucket, ())
        if dimension != SUB_AGENT:
            return {name for each in evidence if (name := getattr(each, dimension))}
        if self.agents == {}:
            return set()
        return {each.agent for each in evidence if each.agent and each.detail == evidence[0].detail}

    def used(self, dimension: str) -> set[str]:
        """The tools that it called, the error types that it met, or the agents that took a turn."""
        if dimension == ERROR_TYPE:
            return {kind for use in (self.tools or {}).values() for kind in use.error_types or ()}
        return set(self.participants(dimension) or ())

    def participants(self, dimension: str) -> Collection[str] | None:
        """Its tools or its agents. None if the record does not list them."""
        return self.tools if dimension == TOOL else self.agents


class Example(Struct):
    """Part of the JSON, so fields are only ever added."""

    trace_id: str | None
    run_id: str | None
    task_id: str | None
    conversation_id: str | None
    source: str | None
    """The file, and the place in it, where that is needed to find the run."""
    link: str | None
    detail: str | None = None


def example_of(
    run: CountedRun, link: TraceLink | None, bucket: str | None = None, detail: str | None = None
) -> Example:
    """With a bucket, the link opens the span of its evidence."""
    first = next(iter(run.evidence.get(bucket or "", ())), None)
    span_id = (first.span_id if first else None) or run.span_id or ""
    address = link(run.trace_id, span_id) if link and run.trace_id else None
    return Example(
        run.trace_id, run.id, run.task, run.conversation, run.source, address, first.detail if first else detail
    )
