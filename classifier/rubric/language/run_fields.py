"""The fields of a run."""

from collections.abc import Callable
from typing import Any, get_args

from classifier.model.attributes import CITATIONS_REQUIRED, COHORT, UNATTENDED
from classifier.model.missing import Missing, missing
from classifier.model.run import Ending, StopCause
from classifier.rubric.facts import (
    calls,
    checkpoints,
    delegation,
    ending,
    flow,
    judge,
    reference,
    replies,
    retrieval,
    turns,
)
from classifier.rubric.facts.context import Facts, Items
from classifier.rubric.facts.evaluations import Verdict, latest_evaluations
from classifier.rubric.language.condition import Field, Getter

USAGE_MISSING = missing("usage_missing")
MODEL_CALLS_MISSING = missing("model_calls_missing")
CONTENT = ("content",)
JUDGE = ("judge",)
REFERENCE = ("reference",)
ROOT = ("root_span",)


def _fact(derive: Callable[[Facts], Any]) -> Getter:
    return lambda _, facts: derive(facts)


def _label(name: str, meaning: str) -> Field:
    def get(_: Any, facts: Facts) -> Any:
        value = getattr(facts.run, name)
        return facts.run.hidden_attributes if value is None else value

    return Field("name", get, meaning)


def _tokens(name: str) -> Field:
    def get(_: Any, facts: Facts) -> Any:
        count = getattr(facts.run, name)
        return facts.lost if facts.lost is not None else USAGE_MISSING if count is None else count

    return Field("number", get, f"The run's {name.replace('_', ' ')}")


def _duration(facts: Facts) -> float | Missing:
    start, end = facts.run.start_ns, facts.run.end_ns
    if facts.lost is not None:
        return facts.lost
    return (end - start) / 1e9 if start and end and end >= start else USAGE_MISSING


def _model_calls(_: Any, facts: Facts) -> Items:
    # No agent runs without a model, so a run that shows none was not traced that deep.
    return facts.run.model_calls, facts.lost if facts.run.model_calls else MODEL_CALLS_MISSING


def _last_model_call(_: Any, facts: Facts) -> Items:
    last = ending.last_model_call(facts)
    return ((last,) if last and facts.lost is None else ()), facts.lost


def _pass_percentage(facts: Facts) -> Any:
    verdict = judge.judgement(facts).verdict
    if not isinstance(verdict, Verdict):
        return verdict
    return USAGE_MISSING if verdict.pass_percentage is None else verdict.pass_percentage


def _judge_step(facts: Facts) -> Any:
    return judge.judgement(facts).source


RUN_FIELDS: dict[str, Field] = {
    "service_name": _label("service_name", "The service"),
    "agent": _label("agent_name", "The top agent's name"),
    "environment": _label("environment", "The deployment environment"),
    "model": _label("model", "The top agent's model"),
    "version": _label("version", "The agent's or service's version"),
    "cohort": Field("name", lambda _, facts: facts.attribute(COHORT), "The arm of an experiment"),
    "attributes": Field("attributes", lambda _, facts: facts.attribute, "The top span's and the resource's"),
    "ending": Field(
        "name", _fact(ending.ending), "How it ended", ROOT, choices=get_args(Ending), step=ending.ending_step
    ),
    "stop_cause": Field(
        "name",
        lambda _, facts: facts.run.stop_cause,
        "What stopped the model, if it was the context's size or a filter",
        ROOT,
        choices=get_args(StopCause),
        step=ending.last_model_call,
    ),
    "handed_off": Field("flag", _fact(ending.handed_off), "The top agent's last calls include one of `handoff_tools`"),
    "answer": Field(
        "text",
        lambda _, facts: facts.run.answer,
        "The final answer; null when the run ended without one",
        CONTENT,
        step=ending.last_model_call,
    ),
    "last_words": Field(
        "text", _fact(replies.last_words), "The top agent's last text, also in a run with no answer", CONTENT
    ),
    "closing_words": Field(
        "text",
        _fact(replies.closing_words),
        "The answer or, in a finished run with none, the reply sent through a tool or written beside the last call",
        CONTENT,
        step=ending.last_model_call,
    ),
    "plain_answer": Field(
        "flag",
        _fact(replies.is_plain_answer),
        "The run wrote nothing, and closes with facts and no report of work",
        CONTENT,
    ),
    "replied_by_tool": Field("flag", _fact(replies.replied_by_tool), "A reply went out through one of `message_tools`"),
    "format_declared": Field("flag", _fact(ending.format_declared), "There is `answer_schema` or a JSON output type"),
    "answer_breaks_format": Field(
        "flag",
        _fact(ending.answer_breaks_format),
        "The answer is not JSON, or breaks the schema",
        CONTENT,
        step=ending.last_model_call,
    ),
    "input_tokens": _tokens("input_tokens"),
    "output_tokens": _tokens("output_tokens"),
    "duration_seconds": Field("number", _fact(_duration), "From its start to its end", ROOT),
    "unattended": Field(
        "flag",
        lambda _, facts: facts.parameters.unattended or facts.flag(UNATTENDED),
        "Nobody is there to answer",
    ),
    "citations_required": Field(
        "flag",
        lambda _, facts: facts.parameters.citations_required or facts.flag(CITATIONS_REQUIRED),
        "The answer must cite its sources",
    ),
    "required_checks_passed": Field(
        "flag", _fact(calls.required_checks_passed), "Each of `required_checks` was called and succeeded"
    ),
    "judge.required": Field("flag", _fact(judge.judge_required), "The run must end with a verdict"),
    "judge.has_verdict": Field("flag", _fact(judge.has_verdict), "The judge gave a verdict", JUDGE),
    "judge.success": Field(
        "flag", _fact(judge.judge_success), "The verdict; null when there was none", JUDGE, step=_judge_step
    ),
    "judge.pending": Field("flag", _fact(judge.is_pending), "There is no verdict yet, and `judge_later` is set"),
    "judge.confirmed": Field(
        "flag",
        _fact(judge.confirmed),
        "The judge has passed it. Without `judge_name`, a thumb or a check of one fault is not enough",
        JUDGE,
    ),
    "judge.pass_percentage": Field(
        "number", _fact(_pass_percentage), "The partial score, from 0 to 100", JUDGE, step=_judge_step
    ),
    "judge.lists_failed_checks": Field(
        "flag", _fact(reference.lists_failed_checks), "The judge says which of its checks failed", JUDGE
    ),
    "judge.failed_checks": Field(
        "items", _fact(reference.failed_checks), "The checks that failed", JUDGE, of="check", step=_judge_step
    ),
    "evaluations": Field(
        "items", _fact(latest_evaluations), "The last evaluation of each evaluator", JUDGE, of="evaluation"
    ),
    "reference.has_actions": Field(
        "flag",
        lambda _, facts: reference.is_set(reference.ACTIONS, facts),
        "It lists expected actions, or says that there are none",
        REFERENCE,
    ),
    "reference.actions": Field(
        "items", _fact(reference.expected_actions), "The expected actions", REFERENCE, of="action"
    ),
    "reference.answer": Field(
        "json", lambda _, facts: facts.attribute(reference.ANSWER), "The expected answer", REFERENCE
    ),
    "reference.answer_findable": Field(
        "flag",
        _fact(reference.has_findable_answer),
        "There is an expected answer, and it is not a yes or a no",
        REFERENCE,
    ),
    "reference.answer_retrieved": Field(
        "flag",
        _fact(reference.answer_retrieved),
        "A result or a document holds the expected answer's words",
        (*CONTENT, *REFERENCE),
    ),
    "reference.answer_given": Field(
        "flag",
        lambda _, facts: reference.holds_expected_answer(replies.closing_words(facts), facts),
        "The closing words hold the expected answer's words",
        (*CONTENT, *REFERENCE),
    ),
    "checkpoint.index": Field("number", _fact(checkpoints.checkpoint_index), "Its place in a series, from 1"),
    "checkpoint.recurs": Field(
        "flag",
        lambda _, facts: facts.recurs,
        "Its failure label is that of an earlier checkpoint. A bucket that reads this is never primary",
        ("labels", "judge"),
        second_pass=True,
    ),
    "calls": Field(
        "items", lambda _, facts: (facts.run.calls, facts.calls_gap), "Tool calls, sub-agents' too", of="call"
    ),
    "model_calls": Field("items", _model_calls, "Model calls, sub-agents' too", of="model_call"),
    "last_model_call": Field("items", _last_model_call, "The top agent's last model call, if any", of="model_call"),
    "messages": Field("items", _fact(flow.own_messages), "The messages of this run", CONTENT, of="message"),
    "turns": Field("items", _fact(turns.own_turns), "The conversation's turns in this run", CONTENT, of="turn"),
    "has_earlier_turn": Field(
        "flag", _fact(turns.has_earlier_turn), "The user has had more than one turn, here or in the history", CONTENT
    ),
    "sub_agents": Field(
        "items",
        _fact(delegation.sub_agents),
        "Workers that were called, handed the run or reached by an edge",
        of="sub_agent",
    ),
    "handoffs": Field(
        "items", _fact(delegation.handoffs), "Each time that control passed from one agent to another", of="handoff"
    ),
    "retrievals": Field(
        "items", _fact(retrieval.retrievals), "Retrieval spans, or else calls of `retrieval_tools`", of="retrieval"
    ),
    "documents": Field("items", _fact(retrieval.documents), "All retrieved documents", CONTENT, of="document"),
    "citations": Field(
        "items",
        _fact(retrieval.citations),
        "The sources that the answer cites",
        CONTENT,
        of="citation",
        step=ending.last_model_call,
    ),
    "expected_chunks": Field(
        "items", _fact(retrieval.expected_chunks), "Those of `agent.retrieval.expected_ids`", of="chunk"
    ),
    "expected_chunks_adjacent": Field(
        "flag", _fact(retrieval.expected_chunks_adjacent), "All were retrieved with nothing between them", CONTENT
    ),
}
