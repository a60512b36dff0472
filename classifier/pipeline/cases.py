"""Turning a rubric case's shorthand steps into a run."""

from dataclasses import dataclass, field
from typing import Any

from classifier.dialects.content.answers import End, answer_in, answered, gives_answer
from classifier.dialects.content.documents import as_documents
from classifier.dialects.content.labels import set_labels
from classifier.dialects.content.refusals import read_refusal
from classifier.dialects.content.written_calls import unexecuted_calls
from classifier.model.missing import RETRIEVAL_DETAILS_MISSING, TOOL_DEFINITIONS_MISSING
from classifier.model.run import (
    Conversation,
    Document,
    Evaluation,
    Message,
    ModelCall,
    Retrieval,
    Run,
    SubAgent,
    ToolCall,
)
from classifier.rubric.facts.evaluations import TRANSCRIPT_JUDGE
from classifier.rubric.loading.spec import CaseRun, CaseStep
from classifier.rubric.values import as_text


@dataclass
class _CaseSteps:
    tools: dict[str, Any] | None
    calls: list[ToolCall] = field(default_factory=list)
    model_calls: list[ModelCall] = field(default_factory=list)
    retrievals: list[Retrieval] = field(default_factory=list)
    sub_agents: list[SubAgent] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list)

    def add(self, step: CaseStep, position: int) -> None:
        """A step takes two positions: one for the reply that asks for it, one for itself."""
        if step.user is not None:
            self.messages.append(Message(position=position, role="user", text=step.user))
        elif step.system is not None:
            self.messages.append(Message(position=position, role="system", text=step.system))
        elif step.say is not None:
            self._reply(step, position, step.say)
            self.messages.append(Message(position=position, role="assistant", text=step.say))
        elif step.call is not None:
            if not (step.parallel and self.calls):
                self._reply(step, position, None)
            self._call(step, step.call, position + 1)
        elif step.sub_agent is not None:
            self._sub_agent(step, step.sub_agent, position)
        else:
            documents = [
                Document(id=one.id, score=RETRIEVAL_DETAILS_MISSING if one.score is None else one.score, text=one.text)
                for one in step.retrieve or ()
            ]
            failed = step.error is not None
            self.retrievals.append(
                Retrieval(position=position, documents=documents, failed=failed, attributes=step.attributes)
            )

    def _reply(self, step: CaseStep, position: int, text: str | None) -> None:
        """`text` is None for a reply that asks for a tool."""
        failed = text is not None and step.error is not None
        usual = step.finish_reason == "stop"
        self.model_calls.append(
            ModelCall(
                position=position,
                turn=len(self.model_calls),
                failed=failed,
                finish_reason="error" if failed else "tool_calls" if usual and text is None else step.finish_reason,
                text=text or step.text,
                has_text=bool((text or step.text).strip()),
                requested_tools=text is None,
                written_calls=[step.written_call]
                if step.written_call
                else unexecuted_calls(text or "", TOOL_DEFINITIONS_MISSING if self.tools is None else self.tools, ()),
                attributes={} if text is None else step.attributes,
            )
        )

    def _call(self, step: CaseStep, name: str, position: int) -> None:
        outcome = step.outcome or ("ok" if step.error is None else "failed")
        self.calls.append(
            ToolCall(
                position=position,
                turn=len(self.model_calls) - 1,
                name=name,
                arguments={} if step.arguments is None else step.arguments,
                malformed=isinstance(step.arguments, str),
                outcome=outcome,
                result=step.result if outcome == "ok" else None,
                offered=self.tools is None or name in self.tools,
                schema=(self.tools or {}).get(name),
                error_message=step.error or "",
                refusal=step.refusal or read_refusal(None, step.error or "", name),
                read_documents=as_documents,
                read_only=step.read_only,
                user_turn=sum(message.role == "user" for message in self.messages),
                attributes=step.attributes,
            )
        )

    def _sub_agent(self, step: CaseStep, name: str, position: int) -> None:
        self.sub_agents.append(
            SubAgent(
                position=position,
                end_position=position,
                number=len(self.sub_agents) + 1,
                name=name,
                task=step.task,
                answer=as_text(step.result) if step.error is None else None,
                outcome=step.outcome or ("ok" if step.error is None else "failed"),
                inspections=step.inspections,
                role=step.role,
                error_message=step.error or "",
                attributes=step.attributes,
            )
        )


def _end(last: ModelCall | None, calls: list[ToolCall]) -> End:
    if last is None or last.failed:
        return End("provider_error" if last else "answered", None)
    if last.requested_tools is not True:
        return answered(last.text)
    final = next((call for call in reversed(calls) if call.turn == last.turn and gives_answer(call)), None)
    return answered(answer_in(final, "")) if final else End("budget", None, stopped_on_tool=True)


def build_run(written: CaseRun) -> Run:
    earlier = _CaseSteps(written.tools)
    for number, step in enumerate(written.earlier, -len(written.earlier)):
        earlier.add(step, 2 * number)
    for call in earlier.calls:
        call.turn -= len(earlier.model_calls)
    steps = _CaseSteps(written.tools)
    for number, step in enumerate(written.steps):
        steps.add(step, 2 * number)
    last = steps.model_calls[-1] if steps.model_calls else None
    end = _end(last, steps.calls)
    ending = written.ending or end.ending
    results = written.evaluations | ({} if written.judge is None else {TRANSCRIPT_JUDGE: written.judge})
    run = Run(
        trace_id="0" * 31 + "1",
        span_id="0" * 15 + "1",
        ending=ending,
        stopped_on_tool=end.stopped_on_tool and written.ending is None,
        stop_cause=written.stop_cause,
        answer=end.answer,
        calls=steps.calls,
        model_calls=steps.model_calls,
        retrievals=steps.retrievals,
        sub_agents=steps.sub_agents,
        evaluations=[Evaluation(position=2 * len(written.steps), name=name, result=results[name]) for name in results],
        conversation=lambda: Conversation(messages=[*earlier.messages, *steps.messages], earlier_calls=earlier.calls),
        offered_tools=lambda: written.tools or {call.name for call in steps.calls if isinstance(call.name, str)},
        output_type=written.output_type,
        attributes=written.attributes,
        model=written.attributes.get("gen_ai.request.model"),
        input_tokens=written.attributes.get("gen_ai.usage.input_tokens"),
        output_tokens=written.attributes.get("gen_ai.usage.output_tokens"),
    )
    set_labels(run, ())
    return run
