"""Turning a rubric case's shorthand steps into a run."""

from dataclasses import dataclass, field
from typing import Any

from classifier.dialects import builder
from classifier.dialects.builder import Agent, Event, History
from classifier.dialects.content.documents import as_documents
from classifier.dialects.content.errors import read_refusal
from classifier.dialects.content.stops import is_handoff_tool
from classifier.dialects.content.values import read_label
from classifier.dialects.content.written_calls import unexecuted_calls
from classifier.dialects.endings import End, answer_in, answered, gives_answer
from classifier.model.missing import RETRIEVAL_DETAILS_MISSING, TOOL_DEFINITIONS_MISSING
from classifier.model.run import Document, Evaluation, Message, ModelCall, Retrieval, Run, SubAgent, ToolCall
from classifier.rubric.facts.evaluations import TRANSCRIPT_JUDGE
from classifier.rubric.loading.spec import CaseRun, CaseStep
from classifier.rubric.values import as_text


@dataclass
class _CaseEvents:
    tools: dict[str, Any] | None
    agent: Agent
    events: list[Event] = field(default_factory=list)
    reply: ModelCall | None = None
    calls: list[ToolCall] = field(default_factory=list)
    """Those of the last reply."""
    user_turn: int = 0
    sub_agents: int = 0

    def read(self, steps: list[CaseStep]) -> "_CaseEvents":
        for step in steps:
            if step.agent not in (None, self.agent.name):
                self._hand_off(step.agent)
            if step.user is not None:
                self.user_turn += 1
                self.events.append(Event(Message(role="user", text=step.user)))
            elif step.system is not None:
                self.events.append(Event(Message(role="system", text=step.system)))
            elif step.say is not None:
                self._reply(step, step.say)
            elif step.call is not None:
                if not (step.parallel and self.calls):
                    self._reply(step, None)
                self._call(step, step.call)
            elif step.sub_agent is not None:
                self._sub_agent(step, step.sub_agent)
            else:
                self._retrieval(step)
        return self

    def end(self) -> End:
        if self.reply is None or self.reply.failed:
            return End("provider_error" if self.reply else "answered", None)
        if self.reply.requested_tools is not True:
            return answered(self.reply.text)
        final = next(filter(gives_answer, reversed(self.calls)), None)
        return answered(answer_in(final, "")) if final else End("budget", None, stopped_on_tool=True)

    def _hand_off(self, name: str | None) -> None:
        for call in self.calls:
            if is_handoff_tool(call.name) and call.outcome != "failed":
                call.outcome, call.passes_control = "handoff", True
        self.agent = Agent(name, via="handoff", giver=self.agent) if self.reply or self.sub_agents else Agent(name)

    def _reply(self, step: CaseStep, text: str | None) -> None:
        """`text` is None for a reply that asks for a tool."""
        failed = text is not None and step.error is not None
        usual = step.finish_reason == "stop"
        offered = TOOL_DEFINITIONS_MISSING if self.tools is None else self.tools
        self.calls = []
        self.reply = ModelCall(
            failed=failed,
            finish_reason="error" if failed else "tool_calls" if usual and text is None else step.finish_reason,
            text=text or step.text,
            has_text=bool((text or step.text).strip()),
            requested_tools=text is None,
            written_calls=[step.written_call] if step.written_call else unexecuted_calls(text or "", offered, ()),
            attributes={} if text is None else step.attributes,
        )
        self.events.append(Event(self.reply, self.agent))

    def _call(self, step: CaseStep, name: str) -> None:
        outcome = step.outcome or ("ok" if step.error is None else "failed")
        call = ToolCall(
            name=name,
            arguments={} if step.arguments is None else step.arguments,
            malformed=isinstance(step.arguments, str),
            outcome=outcome,
            result=step.result if outcome == "ok" else None,
            offered=self.tools is None or name in self.tools,
            schema=(self.tools or {}).get(name),
            error_type=step.error_type,
            error_message=step.error or "",
            refusal=step.refusal or read_refusal(None, step.error or "", name),
            read_documents=as_documents,
            read_only=step.read_only,
            user_turn=self.user_turn,
            attributes=step.attributes,
        )
        self.calls.append(call)
        self.events.append(Event(call, self.agent, asker=self.reply))

    def _sub_agent(self, step: CaseStep, name: str) -> None:
        self.sub_agents += 1
        worker = SubAgent(
            number=self.sub_agents,
            name=name,
            task=step.task,
            answer=as_text(step.result) if step.error is None else None,
            outcome=step.outcome or ("ok" if step.error is None else "failed"),
            role=step.role,
            offered_tools=tuple,
            error_message=step.error or "",
            attributes=step.attributes,
        )
        agent = Agent(name, worker.number, self.agent, "call", self.agent, worker, inspections=step.inspections)
        self.events.append(Event(worker, agent))

    def _retrieval(self, step: CaseStep) -> None:
        unscored: dict[str, Any] = {"score": RETRIEVAL_DETAILS_MISSING}
        documents = [Document(**unscored | one.model_dump(exclude_none=True)) for one in step.retrieve or ()]
        retrieval = Retrieval(documents=documents, failed=step.error is not None, attributes=step.attributes)
        self.events.append(Event(retrieval, self.agent))


def build_run(written: CaseRun) -> Run:
    attributes = written.attributes
    lead = Agent(read_label(attributes, "gen_ai.agent.name"))
    history = History(_CaseEvents(written.tools, lead).read(written.earlier).events)
    own = _CaseEvents(written.tools, lead).read(written.steps)
    results = written.evaluations | ({} if written.judge is None else {TRANSCRIPT_JUDGE: written.judge})
    events = own.events + [Event(Evaluation(name=name, result=result)) for name, result in results.items()]
    end = own.end()._replace(cause=written.stop_cause)
    if written.ending:
        end = end._replace(ending=written.ending, stopped_on_tool=False)
    run = builder.build_run("0" * 31 + "1", "0" * 15 + "1", events, end, history, attributes)
    run.offered_tools = lambda: written.tools or {call.name for call in run.calls if isinstance(call.name, str)}
    run.output_type, run.model = written.output_type, attributes.get("gen_ai.request.model")
    run.input_tokens = attributes.get("gen_ai.usage.input_tokens")
    run.output_tokens = attributes.get("gen_ai.usage.output_tokens")
    return run
