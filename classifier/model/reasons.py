"""Why a measurement has no value. The list is open: a rubric may give reasons of its own for not applying."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple


class Reason(NamedTuple):
    meaning: str
    cure: str = ""


UNAVAILABLE: dict[str, Reason] = {
    "content_not_captured": Reason("Messages, arguments or results are not in the trace", "Turn content capture on"),
    "content_redacted": Reason(
        "Telemetry put a marker in place of a value", "Scrub less before the worker, or turn content capture on"
    ),
    "content_truncated": Reason("A value was cut", "Raise OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT"),
    "content_too_large": Reason("A value has more parts than may be parsed", "Record a summary of very large results"),
    "content_unreadable": Reason("A value is in a shape that cannot be read", "Emit the GenAI convention's shapes"),
    "attributes_dropped": Reason("The SDK dropped attributes or events", "Raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT"),
    "attribute_missing": Reason("The rule reads an attribute that is not set", "Set it, or guard with `exists`"),
    "attribute_unreadable": Reason("An `agent.*` attribute has the wrong type", "Set it as docs/records.md says"),
    "tool_definitions_missing": Reason("The offered tools are not in the trace", "Record gen_ai.tool.definitions"),
    "schema_unusable": Reason(
        "A schema is invalid, refers to a URL, or is too costly to check", "Make the schema self-contained and smaller"
    ),
    "finish_reason_missing": Reason("A reply has no finish reason", "Record gen_ai.response.finish_reasons"),
    "tool_outcome_missing": Reason(
        "Nothing shows what came of a call", 'Trace tool execution, and have a tool that fails return an "error" key'
    ),
    "error_withheld": Reason(
        "Content is on, but a framework or a scrubber hid what a tool's error said", "Have the tool return its error"
    ),
    "tool_kind_unknown": Reason("Nothing says whether a tool writes", "List it in `write_tools` or `read_tools`"),
    "model_calls_missing": Reason("The run shows no model call", "Instrument the model client"),
    "usage_missing": Reason("A token count, time or score is not in the trace", "Record gen_ai.usage.*"),
    "ending_unknown": Reason("Nothing shows how the run ended", "Capture content, or give a known stop_reason"),
    "context_missing": Reason("Earlier messages are trimmed or kept by the provider", "Record the whole history"),
    "spans_missing": Reason("The trace lost spans", "Check the exporter's queue, the topic's keys and the waits"),
    "retrieval_details_missing": Reason("Documents lack ids or scores", "Record gen_ai.retrieval.documents"),
    "language_not_covered": Reason("The text is in a language with no phrases", "Add `phrases` to the rubric"),
    "judge_result_unparseable": Reason(
        "An evaluator's result is in no known shape, has an unknown label, or is a score with no threshold",
        "Report `success`, describe the evaluator in `evaluators`, or set judge_name or judge_threshold",
    ),
    "evaluator_failed": Reason("The evaluator ended with an error", "Repair the evaluator"),
    "verdict_pending": Reason("The judge comes later (`judge_later`)", "Give its feedback beside the records"),
    "judge_infrastructure_failure": Reason("The judge said that its own set-up failed", "Repair the judge"),
    "judge_ran_no_tests": Reason("The judge had no tests to run", "Give the task tests"),
    "required_failure_label_missing": Reason(
        "A checkpoint has no label and is not known to have passed",
        "Set agent.failure.label, or cure the unavailable buckets ahead of its primary one",
    ),
    "earlier_checkpoint_missing": Reason("An earlier checkpoint is out of sight", "Set agent.checkpoint.prior_labels"),
    "rule_error": Reason("The rule raised", "Run `rubric audit` on the trace to see the error"),
    "rule_timeout": Reason("The rule ran past its deadline", "Simplify the rule, or raise detector_seconds"),
}

NOT_APPLICABLE: dict[str, Reason] = {
    "waived": Reason("The rubric waives the bucket for this agent"),
    "out_of_scope": Reason("The rubric's scopes leave this run out"),
    "precondition_absent": Reason("The bucket's `applies_when` is false and names no reason"),
    "no_judge_expected": Reason("No judge is required, and none ran"),
    "judge_not_reached": Reason("A judge is required, and gave no verdict"),
    "judge_did_not_fail": Reason("No judge failed the run, so there is no verdict to explain"),
    "no_expected_actions": Reason("The run has no `agent.reference.actions`"),
    "no_expected_answer": Reason("The run has no `agent.reference.answer`, or it is a yes or a no"),
    "no_failed_checks": Reason("The judge does not say which checks failed"),
    "attended": Reason("Someone is there to answer"),
    "unattended": Reason("Nobody is there to ask for anything"),
    "first_turn": Reason("The conversation has no earlier turn"),
    "no_sub_agent": Reason("The run started no sub-agent"),
    "one_agent": Reason("Control never passed from one agent to another"),
    "no_verifier": Reason("No sub-agent is a verifier"),
    "no_retrieval": Reason("The run retrieved nothing"),
    "no_expected_chunks": Reason("The run names no expected chunks"),
    "citations_not_required": Reason("The answer need not cite"),
    "no_threshold": Reason("`min_retrieval_score` is not set"),
    "no_declared_format": Reason("No format is declared for the answer"),
    "not_a_checkpoint": Reason("The run has no `agent.checkpoint.index`"),
    "first_checkpoint": Reason("Nothing came before it"),
}

SKIPPED: dict[str, Reason] = {
    "no_agent_span": Reason("Nothing in the trace looks like an agent's work"),
    "unrecognised_spans": Reason(
        "Its spans look like a model's or a tool's, but are in no known convention",
        "Describe them in a convention file, and list it in runs.conventions (docs/stacks.md)",
    ),
    "no_model_span": Reason(
        "It has spans of tools or of a framework's steps, but none of an agent or a model",
        "Instrument the model's client, or the agent",
    ),
    "bare_model_call": Reason(
        "It is one model call, with no span above it",
        "Put a span round the agent's loop, or set runs.bare_model_calls to count each such call as a run",
    ),
    "service_excluded": Reason("runs.include_services or runs.exclude_services leaves its service out"),
    "input_lost": Reason("Its first messages may have been lost, to retention, an offset reset or lost state"),
}
"""Why a trace gave no run. Those with a cure look like an agent's, so users are told of them."""

REASONS = UNAVAILABLE | NOT_APPLICABLE
CURED_BY_CONTENT = ("content_not_captured", "content_redacted")
"""Their cures end where a stack's own switch for content capture can be added."""

_MAX_SCOPES = 1000


class SkippedTraces:
    """The tally of traces that gave no run."""

    def __init__(self) -> None:
        self.by_reason: Counter[str] = Counter()
        self.by_scope: Counter[tuple[str, str]] = Counter()
        """Those that look like an agent's, by reason and instrumentation scope. An unknown scope is empty."""
        self.first: dict[str, str] = {}
        """For each reason, where its first trace was."""

    def add(self, reason: str, scopes: Sequence[str] = (), where: str = "") -> None:
        self.by_reason[reason] += 1
        self.first.setdefault(reason, where)
        if reason in SKIPPED and SKIPPED[reason].cure:
            for scope in scopes or ("",):
                has_room = (reason, scope) in self.by_scope or len(self.by_scope) < _MAX_SCOPES
                self.by_scope[reason, scope if has_room else ""] += 1

    def scopes(self, reason: str) -> list[str]:
        """The named ones, commonest first."""
        return [scope for (own, scope), _ in self.by_scope.most_common() if own == reason and scope]
