"""Agents traced with an unmodified OpenTelemetry SDK, whose judge reports by log event."""

import json
import threading
from contextlib import contextmanager, suppress
from itertools import count

from opentelemetry.exporter.otlp.proto.http.log_exporter import OTLPLogExporter
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import BatchLogRecordProcessor
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

RUNS_A_SECOND = 20
_CHAT = {
    "gen_ai.operation.name": "chat",
    "gen_ai.request.model": "m",
    "gen_ai.usage.input_tokens": 100,
    "gen_ai.usage.output_tokens": 10,
}
_REACTIONS = [(4, "The order service is down."), (4, ""), (1, None), (1, "Done, your order was found successfully.")]
"""How often `refunds` tries a tool that raises, and what it says then. With None it crashes."""


class Agents:
    """`lookup_order` raises on every call once `outage` is set. `notes` has content capture off."""

    def __init__(self, endpoint):
        resource = Resource({"service.name": "support", "deployment.environment.name": "prod"})
        self.outage = threading.Event()
        self.runs = self.judged = 0
        self.traces, self.logs = TracerProvider(resource=resource), LoggerProvider(resource=resource)
        spans, events = OTLPSpanExporter(f"{endpoint}/v1/traces"), OTLPLogExporter(f"{endpoint}/v1/logs")
        self.traces.add_span_processor(BatchSpanProcessor(spans, max_queue_size=50_000, schedule_delay_millis=200))
        self.logs.add_log_record_processor(BatchLogRecordProcessor(events, schedule_delay_millis=200))

    @contextmanager
    def working(self):
        stop = threading.Event()
        thread = threading.Thread(target=self._work, args=[stop])
        thread.start()
        try:
            yield self
        finally:
            stop.set()
            thread.join()
            self.traces.shutdown()
            self.logs.shutdown()

    def _work(self, stop):
        for number in count():
            if stop.wait(1 / RUNS_A_SECOND):
                return
            cohort = "ab"[number % 2]
            if number % 10 == 9:
                self._run("notes", "a", ["opening_hours"], content=False)
            elif number % 3 == 0:
                self._run("refunds", cohort, ["opening_hours"] * (4 if number % 50 == 0 else 1))
            elif self.outage.is_set():
                tries, last_words = _REACTIONS[number // 3 % len(_REACTIONS)]
                self._run("refunds", cohort, ["lookup_order"] * tries, last_words, raising=True)
            else:
                self._run("refunds", cohort, ["lookup_order"])

    def _run(self, name, cohort, tools, last_words="We open at nine.", content=True, raising=False):
        span = self.traces.get_tracer("agents").start_as_current_span
        top = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name, "agent.cohort": cohort}
        with suppress(RuntimeError), span(f"invoke_agent {name}", attributes=top):
            self.runs += 1
            verdict = {"gen_ai.evaluation.name": "correctness", "gen_ai.evaluation.score.label": "pass"}
            if not raising:
                self.judged += 1
                self.logs.get_logger("judge").emit(event_name="gen_ai.evaluation.result", attributes=verdict)
            for number, tool in enumerate([*tools, None]):
                if not tool and last_words is None:
                    raise RuntimeError("no order")
                call = {"type": "tool_call", "id": f"call-{number}", "name": tool, "arguments": {}}
                with span("chat", attributes=_CHAT) as chat:
                    chat.set_attribute("gen_ai.response.finish_reasons", ["tool_calls" if tool else "stop"])
                    if content:
                        reply = call if tool else _text(last_words)
                        chat.set_attribute("gen_ai.input.messages", _message("user", _text("When do you open?")))
                        chat.set_attribute("gen_ai.output.messages", _message("assistant", reply))
                if tool:
                    named = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": tool}
                    with suppress(ConnectionError), span(f"execute_tool {tool}", attributes=named) as run:
                        run.set_attribute("gen_ai.tool.call.id", call["id"])
                        if content:
                            run.set_attribute("gen_ai.tool.call.arguments", "{}")
                        if raising:
                            raise ConnectionError("the order service is down")
                        if content:
                            run.set_attribute("gen_ai.tool.call.result", "From nine")


def _text(text):
    return {"type": "text", "content": text}


def _message(role, part):
    return json.dumps([{"role": role, "parts": [part]}])
