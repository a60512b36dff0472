"""Cases for a suggested bucket: real runs in the rubric's shorthand, cut down to what the rule needs."""

import json
import re
from bisect import insort
from collections.abc import Iterator
from typing import Any

from classifier.analysis.suggest.terms import Rule, condition_of
from classifier.model.missing import Missing
from classifier.model.run import Message, Retrieval, Run, SubAgent, ToolCall
from classifier.pipeline.cases import build_run
from classifier.rubric import Rubric
from classifier.rubric.facts.context import STEP_BUDGET, Facts, RuleTimeout
from classifier.rubric.hiding import EvidenceKind, hide
from classifier.rubric.language.compiler import Compiler
from classifier.rubric.loading.spec import CaseRun
from classifier.rubric.logic import Truth

_KINDS = ("call", "say", "user", "system", "sub_agent", "retrieve", "id")
_HIDDEN_IN_TURN: tuple[EvidenceKind, ...] = ("content", "steps")
_SENTENCE_END = re.compile(r"(?<=[.!?。])\s+|\n+")
_LONGEST_TEXT, _RUNS_TRIED = 160, 12


class Cases:
    """Measures a rule, and keeps the shortest of the runs that it is offered as cases."""

    def __init__(self, rule: Rule, rubric: Rubric) -> None:
        self._rubric, self._slots = rubric, [term.slot for term in rule]
        self._compared = [term.values[0][1] for term in rule if term.slot.test == "compared"]
        self._test = Compiler({}).rule(condition_of(rule), ()).test
        self._offered: dict[bool, list[Run]] = {True: [], False: []}
        # The keys that the rule reads stay in a near miss, though it would be quiet without them.
        self._read = set(re.findall(r"[^.'\s(),]+", str([(term.slot.path, term.values) for term in rule])))
        if any(slot.test in ("unseen", "ungrounded") for slot in self._slots):
            self._read.add("arguments")

    def fires(self, facts: Facts) -> Truth | None:
        """None if the rule runs out of time."""
        facts.budget = STEP_BUDGET
        try:
            return self._test(None, facts)
        except RuleTimeout:
            return None

    def offer(self, run: Run, fires: bool) -> None:
        runs = self._offered[fires]
        insort(runs, run, key=lambda one: (len(one.calls), one.trace_id, one.span_id))
        del runs[_RUNS_TRIED:]

    def written(self) -> list[dict[str, Any]] | None:
        """None if the shorthand cannot show what the rule sees in any of the runs."""
        fires, misses = self._first(True), self._first(False)
        if not fires or not misses:
            return None
        hidden = next((kind for kind in _HIDDEN_IN_TURN if isinstance(self._holds(fires[1], kind), Missing)), None)
        cases: list[dict[str, Any]] = [
            {"name": f"from trace {fires[0]}", "expect": "fires", "run": fires[1]},
            {"name": f"a near miss, from trace {misses[0]}", "expect": "quiet", "run": misses[1]},
            {"name": "the first with its evidence hidden", "expect": "unavailable", "hide": hidden},
        ]
        return cases if hidden else None

    def _holds(self, case: dict[str, Any], hidden: EvidenceKind | None = None) -> Truth | None:
        facts = Facts(build_run(CaseRun.model_validate(case)), self._rubric.parameters, self._rubric.wording, {})
        if hidden:
            facts = Facts(hide(facts.run, hidden, facts), facts.parameters, facts.wording, {})
        return self.fires(facts)

    def _first(self, expected: bool) -> tuple[str, dict[str, Any]] | None:
        for run in self._offered[expected]:
            case = _shorthand(run)
            if self._holds(case) is expected:
                self._shrink(case, case, expected, self._anchors(case["steps"]))
                return run.trace_id, case
        return None

    def _anchors(self, steps: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """The steps that the rule is about. Without them a near miss would shrink to nothing."""
        found = [*{step["call"]: step for step in steps if step.get("call") in self._compared}.values()]
        for items, owner, path, test in self._slots:
            kind = {"calls": "call", "sub_agents": "sub_agent", "documents": "retrieve"}.get(items)
            name = dict(owner).get("tool") or dict(owner).get("name")
            about = [step for step in steps if kind in step and name in (None, step[kind])]
            found += about[-1:] + [step for step in steps if "say" in step and (path == "answer" or test == "unquoted")]
        return found or steps[-1:]

    def _shrink(self, node: Any, case: dict[str, Any], expected: bool, anchors: list[Any], depth: int = 0) -> None:
        """Takes out each step, key, item and sentence in turn, and puts it back if the verdict changes."""
        is_list = type(node) is list
        for key in reversed(range(len(node))) if is_list else list(node):
            value = node[key]
            needed = key == "steps" or key in self._read or (key in _KINDS and depth in (2, 4) and not is_list)
            if not needed and not any(value is anchor for anchor in anchors) and not (is_list and len(node) == 1):
                del node[key]
                if self._holds(case) is expected:
                    continue
                node.insert(key, value) if is_list else node.update({key: value})
            if type(value) in (dict, list):
                self._shrink(value, case, expected, anchors, depth + 1)
            elif type(value) is str and (" " in value or len(value) > _LONGEST_TEXT):
                for node[key] in (*_parts(value), value):
                    if self._holds(case) is expected:
                        break


def _parts(text: str) -> Iterator[str]:
    """Each sentence, and overlapping pieces of a long one."""
    for sentence in filter(None, _SENTENCE_END.split(text)[:200]):
        starts = range(0, max(1, min(len(sentence), 20_000) - _LONGEST_TEXT // 2), _LONGEST_TEXT // 2)
        yield from (sentence[start : start + _LONGEST_TEXT] for start in starts)


def _shorthand(run: Run) -> dict[str, Any]:
    case: dict[str, Any] = {"earlier": [], "steps": []}
    last_turn = None
    for step in run.steps():
        written: dict[str, Any] = {}
        match step:
            case Message(role="user" | "system"):
                written = {step.role: step.text}
            case ToolCall() | SubAgent():
                if isinstance(step, ToolCall):
                    written = {"call": step.name, "arguments": step.arguments, "result": step.result}
                    written |= {"error_type": step.error_type, "parallel": step.turn == last_turn}
                    written["agent"], last_turn = step.agent_name if len(run.agent_turns) > 1 else None, step.turn
                else:
                    written = {"sub_agent": step.name, "task": step.task, "result": step.answer}
                if step.outcome == "failed":
                    written["error"] = step.error_message if isinstance(step.error_message, str) else ""
                elif step.outcome != "ok":
                    written["outcome"] = step.outcome
            case Retrieval() if not isinstance(step.documents, Missing):
                found = ({"score": one.score, "text": one.text, "metadata": one.metadata} for one in step.documents)
                written = {"retrieve": [{"id": "d", **_in_sight(document)} for document in found]}
        if not _in_sight(written).keys().isdisjoint(_KINDS):
            case["earlier" if step.position < 0 else "steps"].append(_in_sight(written))
    if isinstance(run.answer, str):
        case["steps"].append({"say": run.answer})
    if not case["earlier"]:
        del case["earlier"]
    case |= _in_sight({"ending": run.ending})
    text = json.dumps(case, ensure_ascii=False, default=lambda _: None)
    plain: dict[str, Any] = json.loads(text.encode(errors="replace"), parse_constant=lambda _: None)
    return plain


def _in_sight(values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None and not isinstance(value, Missing)}
