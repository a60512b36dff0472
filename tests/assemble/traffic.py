"""Traffic that is hard on the worker: web requests, and long runs that repeat their history."""

import json
import random

from opentelemetry.proto.logs.v1.logs_pb2 import LogsData

from classifier.decode.otlp.values import write_attributes, write_value
from tests.worker.traces import message, pairs, span

FORMS = ("json", "flattened", "openinference", "logs", "span events", "structured")
WORDS = [random.Random(number).randbytes(3).hex() for number in range(2000)]


def web_spans(trace, *, parent=0, top=77):
    """A query and the request above it. With a `parent`, which nobody exports, the trace has no root."""
    request = {
        "http.request.method": "GET",
        "http.route": "/orders/{id}",
        "http.response.status_code": 200,
        "url.path": f"/orders/{trace[:6]}",
        "url.scheme": "https",
        "server.address": "shop.example",
        "client.address": "192.0.2.7",
        "network.protocol.version": "1.1",
        "user_agent.original": "Mozilla/5.0 (X11; Linux x86_64) Gecko/20100101 Firefox/128.0",
    }
    query = {"db.system.name": "postgresql", "db.query.text": "SELECT * FROM orders WHERE id = $1"}
    return [
        span(trace, top + 1, top, "SELECT orders", 0, 0.05, query),
        span(trace, top, parent, "GET /orders/{id}", 0, 0.1, request),
    ]


def web_message(trace, **options):
    return message(*web_spans(trace, **options), service="web")


def long_run(trace, steps, form="json", *, stamped=False):
    """Each step's messages, and then the root's. The last three calls fail alike, so the run's end matters.

    With `stamped`, the system prompt holds the step's number, so that no history starts like the one before.
    """
    chance = random.Random(steps)
    history = [_entry(form, "system", "You fix bugs."), _entry(form, "user", "Fix the build.")]
    for step in range(steps + 1):
        if stamped:
            history[0] = _entry(form, "system", f"It is step {step}. You fix bugs.")
        fails, is_last = step >= steps - 3, step == steps
        call = {"id": f"call-{step}", "name": "read_file", "arguments": {"path": "gone" if fails else f"{step}.py"}}
        part = {"type": "text", "content": "The build is fixed."} if is_last else {"type": "tool_call", **call}
        reply = [{"role": "assistant", "parts": [part], "finish_reason": "stop" if is_last else "tool_call"}]
        attributes = {
            "gen_ai.operation.name": "chat",
            "gen_ai.request.model": "large",
            "gen_ai.usage.input_tokens": 400 * step,
            "gen_ai.usage.output_tokens": 20,
            "gen_ai.output.messages": json.dumps(reply),
        }
        if form == "openinference":
            said = _entry(form, "assistant", part.get("content"), None if is_last else call)[0]
            attributes = {"openinference.span.kind": "LLM", "llm.model_name": "large"}
            attributes |= {f"llm.output_messages.0.message.{key}": value for key, value in said.items()}
        spans = [span(trace, 2 + 2 * step, 1, "chat large", 2 * step, 2 * step + 1, attributes)]
        yield from _record_history(spans[0], history, form)
        if not is_last:
            result = "No such file" if fails else " ".join(chance.choices(WORDS, k=214))
            attributes = {
                "gen_ai.operation.name": "execute_tool",
                "gen_ai.tool.name": "read_file",
                "gen_ai.tool.call.id": call["id"],
                "gen_ai.tool.call.arguments": json.dumps(call["arguments"]),
                "gen_ai.tool.call.result": result,
            }
            if form == "openinference":
                attributes = {"openinference.span.kind": "TOOL", "tool.name": "read_file", "output.value": result}
                attributes["input.value"] = json.dumps(call["arguments"])
            attributes |= {"error.type": "FileNotFoundError"} if fails else {}
            spans.append(span(trace, 3 + 2 * step, 1, "execute_tool read_file", 2 * step + 1, 2 * step + 2, attributes))
            history += [_entry(form, "assistant", call=call), _entry(form, "tool", result, call)]
        yield message(*spans, service="coder")
    root = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "coder", "agent.cohort": "new"}
    yield message(span(trace, 1, 0, "invoke_agent coder", 0, 2 * steps + 2, root), service="coder")


def _entry(form, role, text=None, call=None):
    """One message of the history, in the shape that its form repeats."""
    if form in ("json", "structured"):
        if role == "tool":
            part = {"type": "tool_call_response", "id": call["id"], "response": text}
        else:
            part = {"type": "tool_call", **call} if call else {"type": "text", "content": text}
        entry = {"role": role, "parts": [part]}
        return json.dumps(entry) if form == "json" else _value(entry)
    if form == "openinference":
        fields = {"role": role} | ({"content": text} if text else {})
        fields |= {"tool_call_id": call["id"]} if role == "tool" else {}
        if role != "assistant" or not call:
            return fields, json.dumps(fields)
        function = {"name": call["name"], "arguments": json.dumps(call["arguments"])}
        flat = {"id": call["id"]} | {f"function.{key}": value for key, value in function.items()}
        whole = json.dumps(fields | {"tool_calls": [{"id": call["id"], "function": function}]})
        return fields | {f"tool_calls.0.tool_call.{key}": value for key, value in flat.items()}, whole
    if form == "flattened":
        fields = {"role": role} | ({"content": text} if text else {})
        if role == "tool":
            return fields | {"tool_call_id": call["id"]}
        return fields | {f"tool_calls.0.{key}": str(value) for key, value in (call or {}).items()}
    fields = {"content": text} if text else {"tool_calls": [{"id": call["id"], "function": call}]}
    fields |= {"id": call["id"]} if role == "tool" else {}
    return f"gen_ai.{role}.message", _value(fields) if form == "logs" else pairs({"content": json.dumps(fields)})


def _value(plain):
    value = pairs({"": ""})[0].value
    write_value(value, plain)
    return value


def _record_history(chat, history, form):
    """Gives the message of log events, for the form that has one."""
    start = chat.start_time_unix_nano
    if form == "json":
        write_attributes(chat.attributes, {"gen_ai.input.messages": f"[{', '.join(history)}]"})
    elif form == "structured":
        chat.attributes.add(key="gen_ai.input.messages").value.array_value.values.extend(history)
    elif form == "flattened":
        for index, fields in enumerate(history):
            for key, value in fields.items():
                chat.attributes.add(key=f"gen_ai.prompt.{index}.{key}").value.string_value = value
    elif form == "openinference":  # which records the history twice
        request = f'{{"messages": [{", ".join(whole for _, whole in history)}], "model": "large"}}'
        write_attributes(chat.attributes, {"input.value": request})
        for index, (fields, _) in enumerate(history):
            for key, value in fields.items():
                chat.attributes.add(key=f"llm.input_messages.{index}.message.{key}").value.string_value = value
    elif form == "span events":
        for index, (name, attributes) in enumerate(history):
            chat.events.add(name=name, time_unix_nano=start + index, attributes=attributes)
    else:
        export = LogsData()
        records = export.resource_logs.add().scope_logs.add().log_records
        ids = {"trace_id": chat.trace_id, "span_id": chat.span_id}
        for index, (name, body) in enumerate(history):
            records.add(event_name=name, time_unix_nano=start + index, body=body, **ids)
        yield export.SerializeToString()
