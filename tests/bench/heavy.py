"""Messages within the limits that would each take gigabytes if they were parsed whole.

`python -m tests.bench.heavy [NAME ...]` gives the peak memory of `classify` on each. It exits with 1 past the target.
"""

import gzip
import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from classifier.decode.otlp.pieces import wrap
from tests.assemble.traffic import FORMS, long_run
from tests.support.command import COMMAND
from tests.worker.traces import message, pairs, run_spans, span, trace_id

MB = 1_000_000
CLASSIFY_TARGET, WORKER_TARGET = 300 * MB, 512 * MB
SIZE = 60 * MB
FILES = Path(__file__).parents[1] / "fixtures" / "heavy"
TALK = '{"role":"user","content":"hi"},{"role":"assistant","content":"ok"}'
ASKS = '{"role":"assistant","tool_calls":[{"id":"c","function":{"name":"sql","arguments":"{}"}}]}'


def _repeated(unit, size):
    return unit * (size // len(unit))


def _with_fields(trace, fields):
    """A run whose tool span ends with these bytes."""
    first, tool, *rest = run_spans(trace)
    resource = wrap(1, wrap(1, pairs({"service.name": "shop"})[0].SerializeToString()))
    return wrap(1, resource, wrap(2, wrap(2, tool.SerializeToString(), fields))) + message(first, *rest)


def _with_result(trace, value):
    return _with_fields(trace, wrap(9, wrap(1, b"gen_ai.tool.call.result"), wrap(2, value)))


def _nested(depth):
    return wrap(5, wrap(1, _nested(depth - 1))) if depth else b""


def _many_spans(trace, size, attributes):
    step = span(trace, 2**40, 1, "execute_tool look", 0, 1, attributes).SerializeToString()
    count = min(99_000, size // len(step))
    spans = (wrap(2, step.replace((2**40).to_bytes(8), (100 + number).to_bytes(8))) for number in range(count))
    return wrap(1, wrap(2, *spans)) + message(*run_spans(trace))


def _otlp_json(trace, count, attributes):
    root = '{"key":"gen_ai.operation.name","value":{"stringValue":"invoke_agent"}}'
    head = f'{{"traceId":"{trace}","startTimeUnixNano":"1","endTimeUnixNano":"2",'
    spans = [
        f'{head}"spanId":"{2 + n:016x}","parentSpanId":"{1:016x}","attributes":[{attributes}]}}' for n in range(count)
    ]
    spans.append(f'{head}"spanId":"{1:016x}","attributes":[{root}]}}')
    return f'{{"resourceSpans":[{{"scopeSpans":[{{"spans":[{",".join(spans)}]}}]}}]}}'.encode()


def _with_tool_message(trace, content):
    result = f'{{"role":"tool","tool_call_id":"c","content":{content}}}'
    return f'{{"id":"{trace}","messages":[{TALK},{ASKS},{result},{TALK}]}}'.encode()


PAIR = '{"key":"k","value":{"intValue":"1"}}'
KINDS = {
    "empty attributes": lambda trace, size: _with_fields(trace, _repeated(wrap(9), size)),
    "empty events": lambda trace, size: _with_fields(trace, _repeated(wrap(11), size)),
    "a list of tiny values": lambda trace, size: _with_result(trace, wrap(5, _repeated(wrap(1), size))),
    "nested lists": lambda trace, size: _with_result(trace, wrap(5, _repeated(wrap(1, _nested(25)), size))),
    "one text": lambda trace, size: _with_result(trace, wrap(1, _repeated(b"a word ", size), "🙂".encode())),
    "a JSON result": lambda trace, size: _with_result(trace, wrap(1, b"[", _repeated(b"[1],", size // 8), b"1]")),
    "many spans": lambda trace, size: _many_spans(trace, size, {"gen_ai.tool.name": "look"}),
    "many wide spans": lambda trace, size: _many_spans(trace, size, {f"k{number}": number for number in range(60)}),
    "many JSON results": lambda trace, size: _many_spans(
        trace, size, {"gen_ai.tool.call.result": f"[{'[1],' * 20_000}1]"}
    ),
    "OTLP/JSON, many spans": lambda trace, size: _otlp_json(trace, size // 2000, ",".join([PAIR] * 48)),
    "OTLP/JSON, many attributes": lambda trace, size: _otlp_json(trace, 1, _repeated(f"{PAIR},", size) + PAIR),
    "OTLP/JSON, a list of tiny values": lambda trace, size: _otlp_json(
        trace, 1, f'{{"key":"k","value":{{"arrayValue":{{"values":[{_repeated("{},", size)}{{}}]}}}}}}'
    ),
    "transcript, tiny values": lambda trace, size: _with_tool_message(trace, f"[{_repeated('[],', size)}1]"),
    "transcript, one text": lambda trace, size: _with_tool_message(trace, f'"{_repeated("a word ", size)}🙂"'),
    "transcript, many keys": lambda trace, size: _with_tool_message(
        trace, "{" + ",".join(f'"{number}":0' for number in range(size // 13)) + "}"
    ),
    "transcript, many messages": lambda trace, size: json.dumps(
        {
            "id": trace,
            "messages": [{"role": role, "content": "a word " * 80} for role in ["user", "assistant"] * (size // 1250)],
        }
    ).encode(),
}
"""Each makes a message of about `size` bytes that holds one run."""


def shipped():
    for path in sorted(FILES.iterdir()):
        yield path.name, gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


def cap_memory(process_id, size):
    """Past it every allocation fails. It counts memory that is only reserved too, so it is stricter than a cgroup."""
    resource.prlimit(process_id, resource.RLIMIT_DATA, (size, size))


def peak_memory(process_id):
    return int(Path(f"/proc/{process_id}/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024


_MEASURED = "import subprocess,sys,resource as r;r.setrlimit(r.RLIMIT_DATA,(int(sys.argv[1]),)*2);\
subprocess.run(sys.argv[2:]);u=r.getrusage(r.RUSAGE_CHILDREN);print(u.ru_maxrss*1024,u.ru_utime+u.ru_stime)"


def classify(path, cap=CLASSIFY_TARGET):
    """Records, the last line of stderr, peak memory and CPU seconds. A child's peak starts at its parent's size."""
    command = [sys.executable, "-c", _MEASURED, str(cap), COMMAND, "classify", path]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    *records, usage = done.stdout.splitlines()
    peak, seconds = usage.split()
    return list(map(json.loads, records)), done.stderr.strip().rpartition("\n")[2], int(peak), float(seconds)


def _inputs():
    yield from ((name, lambda value=value: [value]) for name, value in shipped())
    yield from ((name, lambda make=make: [make(trace_id(1), SIZE)]) for name, make in KINDS.items())
    for form in FORMS:
        yield f"500 steps, {form}", lambda form=form: long_run(trace_id(1), 500, form)


def main(wanted):
    held = True
    for name, make in _inputs():
        if wanted and not any(word in name for word in wanted):
            continue
        with tempfile.NamedTemporaryFile() as file:
            file.writelines(make())
            file.flush()
            records, said, peak, seconds = classify(file.name, int(os.environ.get("CAP", CLASSIFY_TARGET)))
        outcome = [record["incomplete_reason"] or "complete" for record in records] or said[:150]
        print(f"{name}: {peak / MB:.0f} MB, {seconds:.1f} s of CPU, {outcome}", flush=True)
        held &= peak < CLASSIFY_TARGET and bool(records)
    return held


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1:]))
