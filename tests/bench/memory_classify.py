"""Peak memory of `classify` on one large JSON Lines file.

    python -m tests.bench.memory_classify [--megabytes 1024] [--form otlp|transcripts]

In the OTLP form every trace's root is in the last lines of the file, so all traces are open at once.
Exits 1 when the peak is over the target, or a run has no complete record.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from itertools import count, cycle
from pathlib import Path

from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from classifier.decode.otlp.protobuf import partition
from tests.decode.forms import as_json, capture, decode
from tests.support.command import COMMAND

TARGET_MEGABYTES = 300
CAPTURES = ("pydantic_ai/paging.on", "langchain_oi/loop.on", "vercel_ai/clean.on", "google_adk/long_clean.on")


def write_otlp(file, size):
    templates = []
    for name in CAPTURES:
        [fragment] = decode(capture(name))
        parts = dict(partition(TracesData.FromString(fragment.payload), lambda span: span.parent_span_id and b"child"))
        lines = [json.dumps(as_json(parts[key].SerializeToString())) + "\n" for key in (b"child", b"")]
        templates.append((fragment.trace_id, *lines))
    runs = written = 0
    for trace_id, children, root in cycle(templates):
        if written >= size:
            break
        runs += 1
        written += file.write(children.replace(trace_id, f"{runs:032x}")) + len(root)
    for number, (trace_id, _, root) in zip(range(1, runs + 1), cycle(templates)):
        file.write(root.replace(trace_id, f"{number:032x}"))
    return runs


def write_transcripts(file, size):
    call = {"id": "c", "type": "function", "function": {"name": "lookup_order", "arguments": '{"id": "A1"}'}}
    written = 0
    for runs in count(1):
        messages = [
            {"role": "user", "content": f"Where is order {runs}?"},
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "c", "content": "The parcel passed a depot. " * 150},
            {"role": "assistant", "content": "It is on its way."},
        ]
        written += file.write(json.dumps({"messages": messages}) + "\n")
        if written >= size:
            return runs


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--megabytes", type=int, default=1024)
    parser.add_argument("--form", choices=("otlp", "transcripts"), default="otlp")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "traces.jsonl"
        with path.open("w") as file:
            write = write_otlp if arguments.form == "otlp" else write_transcripts
            runs = write(file, arguments.megabytes << 20)
        size = path.stat().st_size >> 20
        with subprocess.Popen([COMMAND, "classify", path], stdout=subprocess.PIPE) as process:
            complete = sum(b'"complete":true' in line for line in process.stdout)
            _, status, usage = os.wait4(process.pid, 0)
    peak = usage.ru_maxrss >> (20 if sys.platform == "darwin" else 10)
    print(f"{size} MB, {runs} runs, {complete} complete records")
    print(f"peak resident memory {peak} MB, {usage.ru_utime + usage.ru_stime:.0f} s of CPU")
    return int(status != 0 or complete != runs or peak >= TARGET_MEGABYTES)


if __name__ == "__main__":
    sys.exit(main())
