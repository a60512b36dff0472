"""A script as the OTLP bytes that someone would get by instrumenting an agent by hand, in one convention or another."""

import json
from itertools import count

from tests.decode.forms import START, TRACE_ID, export, log, logs, span
from tests.dialects.scripts import TOOLS, Agent, Call, Judge, ModelFails, Retrieve, Say

DEFINITIONS = [{"type": "function", "name": name, "parameters": schema} for name, schema in TOOLS.items()]


def text_of(value):
    return value if isinstance(value, str) else json.dumps(value)


class Standard:
    """The GenAI convention in full. Messages are kept in OpenAI's chat form until a span needs them."""

    def __init__(self, *agents, content=True, trace_id=TRACE_ID, history=(), first_span=1):
        self.content, self.trace_id = content, trace_id
        self.spans, self.logs = [], []
        self._numbers = count(first_span)
        parent = next(self._numbers) if len(agents) > 1 else None
        for agent in agents:
            self._run(agent, parent, history)
        if parent:
            self.add(parent, None, "series", {})

    def messages(self):
        spans = export(*self.spans, resource={"service.name": "front-desk"})
        return [spans, logs(*self.logs)] if self.logs else [spans]

    def add(self, number, parent, name, attributes, content=None, error=None, events=()):
        attributes = {**attributes, **(content if content and self.content else {})}
        fields = {"name": name, "events": list(events)}
        if error:
            fields["status"] = {"code": 2, "message": error[1]}
            attributes["error.type"] = error[0]
        times = {"start_time_unix_nano": self.time(number), "end_time_unix_nano": self.time(next(self._numbers))}
        attributes = {key: value for key, value in attributes.items() if value is not None}
        self.spans.append(span(number, parent, attributes, self.trace_id, **fields, **times))

    def time(self, number):
        return START + number * 1_000_000

    def event(self, number, name, attributes):
        return {"name": name, "time_unix_nano": self.time(number), "attributes": span(0, 0, attributes)["attributes"]}

    def _run(self, agent, parent, earlier=()):
        top, events = next(self._numbers), []
        history = [*earlier, {"role": "user", "content": agent.task}]
        for step in agent.steps:
            number = next(self._numbers)
            match step:
                case Agent():
                    self._run(step, top)
                case Retrieve():
                    self.retrieval(number, top, step)
                case Judge():
                    events += self.judge(number, top, step)
                case ModelFails():
                    self.model(number, top, history, None, None, step.error)
                case Say():
                    reply = {"role": "assistant", "content": step.text}
                    self.model(number, top, history, reply, step.finish)
                    history = [*history, reply]
                case Call():
                    function = {"name": step.name, "arguments": text_of(step.arguments)}
                    reply = {"role": "assistant", "tool_calls": [{"id": f"call_{number}", "function": function}]}
                    self.model(number, top, history, reply, "tool_calls")
                    self.tool(next(self._numbers), top, step, f"call_{number}")
                    shown = f"Error: {step.error[1]}" if step.error else text_of(step.result)
                    history = [*history, reply, {"role": "tool", "tool_call_id": f"call_{number}", "content": shown}]
        self.history = history
        self.agent(top, parent, agent, events)

    def encode(self, value):
        return json.dumps(value)

    def in_parts(self, messages):
        def parts(message):
            if message["role"] == "tool":
                return [{"type": "tool_call_response", "id": message["tool_call_id"], "response": message["content"]}]
            calls = [{"type": "tool_call", "id": one["id"], **one["function"]} for one in message.get("tool_calls", ())]
            return calls or [{"type": "text", "content": message["content"]}]

        return self.encode([{"role": message["role"], "parts": parts(message)} for message in messages])

    def agent_content(self, agent):
        return {}

    def agent(self, number, parent, agent, events):
        own = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": agent.name, **agent.attributes}
        self.add(number, parent, f"invoke_agent {agent.name}", own, self.agent_content(agent), agent.error, events)

    def model_content(self, number, history, reply):
        """Its attributes that hold content, and its events."""
        return {
            "gen_ai.input.messages": self.in_parts(history),
            "gen_ai.output.messages": reply and self.in_parts([reply]),
            "gen_ai.tool.definitions": self.encode(DEFINITIONS),
        }, []

    def model(self, number, parent, history, reply, finish, error=None):
        own = {"gen_ai.operation.name": "chat", "gen_ai.request.model": "m-1"}
        own["gen_ai.response.finish_reasons"] = finish and [finish]
        content, events = self.model_content(number, history, reply) if self.content else ({}, [])
        self.add(number, parent, "chat m-1", own, content, error, events)

    def tool(self, number, parent, call, call_id):
        own = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": call.name, "gen_ai.tool.call.id": call_id}
        content = {"gen_ai.tool.call.arguments": text_of(call.arguments)}
        content["gen_ai.tool.call.result"] = None if call.error else text_of(call.result)
        self.add(number, parent, f"execute_tool {call.name}", own, content, call.error)

    def retrieval(self, number, parent, step):
        documents = self.encode([{"id": name, "score": score} for name, score in step.scores.items()])
        own = {"gen_ai.operation.name": "retrieval"}
        self.add(number, parent, "retrieval handbook", own, {"gen_ai.retrieval.documents": documents})

    def judge(self, number, parent, step):
        verdict = {"gen_ai.evaluation.name": step.name, "gen_ai.evaluation.score.label": step.label}
        return [self.event(number, "gen_ai.evaluation.result", verdict)]


class Nested(Standard):
    """Structured values as nested attribute values."""

    def encode(self, value):
        return value


class ModelSpansOnly(Standard):
    def tool(self, number, parent, call, call_id):
        pass


class EndsOnAgent(Standard):
    """The task, the answer and the tools are on the agent's span. Model spans have no content."""

    def agent_content(self, agent):
        answer = None if agent.answer is None else self.in_parts([{"role": "assistant", "content": agent.answer}])
        return {
            "gen_ai.input.messages": self.in_parts([{"role": "user", "content": agent.task}]),
            "gen_ai.output.messages": answer,
            "gen_ai.tool.definitions": self.encode(DEFINITIONS),
        }

    def model_content(self, number, history, reply):
        return {}, []


class NoModelSpans(EndsOnAgent):
    """None, until a model call goes wrong."""

    def model(self, number, parent, history, reply, finish, error=None):
        if error or finish == "length" or any(one["name"] == "chat m-1" for one in self.spans):
            super().model(number, parent, history, reply, finish, error)


class AnswerOnly(Standard):
    """Tool spans without call ids, and a model span for the last reply alone."""

    def model(self, number, parent, history, reply, finish, error=None):
        if finish != "tool_calls":
            super().model(number, parent, history[:1], reply, finish, error)

    def tool(self, number, parent, call, call_id):
        super().tool(number, parent, call, None)


class DetailsLogs(Standard):
    """Content and verdicts as log events."""

    def emit(self, number, name, body=None, attributes=None, time=None):
        when = self.time(time or number) + len(self.logs)
        self.logs.append(log(number, body, attributes, self.trace_id, event_name=name, time_unix_nano=when))

    def model_content(self, number, history, reply):
        details = {
            key: json.loads(value) for key, value in super().model_content(0, history, reply)[0].items() if value
        }
        self.emit(number, "gen_ai.client.inference.operation.details", attributes=details)
        return {}, []

    def judge(self, number, parent, step):
        verdict = {"gen_ai.evaluation.name": step.name, "gen_ai.evaluation.score.label": step.label}
        self.emit(parent, "gen_ai.evaluation.result", attributes=verdict, time=number)
        return []


class MessageLogs(DetailsLogs):
    """The older convention: one log event a message."""

    def model_content(self, number, history, reply):
        for message in history:
            body = {"id" if key == "tool_call_id" else key: value for key, value in message.items() if key != "role"}
            self.emit(number, f"gen_ai.{message['role']}.message", body)
        if reply:
            self.emit(number, "gen_ai.choice", {"index": 0, "message": reply})
        return {}, []


class MessageEvents(Standard):
    """The same as span events, whose attributes are flat."""

    def model_content(self, number, history, reply):
        events = [
            self.event(number, f"gen_ai.{message['role']}.message", {"gen_ai.event.content": json.dumps(message)})
            for message in history
        ]
        return {}, events + [self.event(number, "gen_ai.choice", {"message": json.dumps(reply)})] * bool(reply)


def flattened(prefix, value):
    if not isinstance(value, dict | list):
        return {prefix: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {key: leaf for name, item in items for key, leaf in flattened(f"{prefix}.{name}", item).items()}


class Indexed(Standard):
    """`gen_ai.prompt.N.*` and `gen_ai.completion.N.*`, as older instrumentations write them."""

    def model_content(self, number, history, reply):
        functions = [{"name": one["name"], "parameters": json.dumps(one["parameters"])} for one in DEFINITIONS]
        found = flattened("gen_ai", {"prompt": history, "completion": [reply] if reply else []})
        found = {key.replace(".function.", "."): value for key, value in found.items()}
        return {**found, **flattened("llm.request.functions", functions)}, []


class OpenInference(Standard):
    def agent(self, number, parent, agent, events):
        own = {"openinference.span.kind": "AGENT", **agent.attributes}
        self.add(
            number, parent, agent.name, own, {"input.value": agent.task, "output.value": agent.answer}, agent.error
        )

    def model_content(self, number, history, reply):
        def wrapped(message):
            calls = [{"tool_call": call} for call in message.get("tool_calls", ())]
            return {"message": {**message, "tool_calls": calls}}

        tools = [{"tool": {"json_schema": json.dumps({"type": "function", "function": one})}} for one in DEFINITIONS]
        said = {"input_messages": [*map(wrapped, history)], "output_messages": [wrapped(reply)] if reply else []}
        return flattened("llm", {**said, "tools": tools}), []

    def model(self, number, parent, history, reply, finish, error=None):
        own = {"openinference.span.kind": "LLM", "llm.model_name": "m-1", "llm.finish_reason": finish}
        self.add(number, parent, "ChatCompletion", own, self.model_content(number, history, reply)[0], error)

    def tool(self, number, parent, call, call_id):
        content = {"input.value": text_of(call.arguments), "output.value": None if call.error else text_of(call.result)}
        self.add(number, parent, call.name, {"openinference.span.kind": "TOOL"}, content, call.error)

    def retrieval(self, number, parent, step):
        documents = [{"document": {"id": name, "score": score}} for name, score in step.scores.items()]
        own = {"openinference.span.kind": "RETRIEVER"}
        self.add(number, parent, "handbook", own, flattened("retrieval.documents", documents))

    def judge(self, number, parent, step):
        own = {"openinference.span.kind": "EVALUATOR"}
        self.add(number, parent, step.name, own, {"output.value": json.dumps({"label": step.label})})
        return []


class PlainValues(OpenInference):
    """`input.value` and `output.value` alone, as OpenInference's decorators record them."""

    def model_content(self, number, history, reply):
        return {"input.value": history[0]["content"], "output.value": reply and reply.get("content")}, []


STYLES = [
    *(Standard, Nested, ModelSpansOnly, EndsOnAgent, NoModelSpans, AnswerOnly),
    *(DetailsLogs, MessageLogs, MessageEvents, Indexed, OpenInference, PlainValues),
]
