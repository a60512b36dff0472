"""Whatever the input, the only outcomes are fragments that read back, or Rejected."""

import gzip
import json
import os
import random

import pytest
import zstandard
from msgspec.structs import replace
from opentelemetry.proto.logs.v1.logs_pb2 import LogsData

from classifier.decode import PartlyRejected, build_trace
from classifier.model.errors import Rejected
from tests.decode.forms import (
    LIMITS,
    TRACE_ID,
    as_jaeger,
    as_json,
    decode,
    dump,
    export,
    log,
    logs,
    read,
    saved,
    span,
    trace_of,
    transcript,
)
from tests.decode.test_whole_runs import atif, said, tau2, tau_bench

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "250"))
VALUES = {"text": "é", "n": 300, "real": 0.5, "raw": b"\0", "list": ["a", {"b": True}]}
EVENT = {"name": "exception", "time_unix_nano": 5, "attributes": [{"key": "k", "value": {"int_value": 1}}]}
SPANS = export(span(1, attributes={"n": 1}), span(2, 1, {"a": "b"}, events=[EVENT]), resource={"service.name": "s"})
RICH = export(span(1, attributes=VALUES, status={"code": 2}), span(2, 1, trace_id="ab" * 16, flags=0x300))
LOGS = logs(log(1, VALUES, {"event.name": "e"}, time_unix_nano=3))
CONSOLE = {"attributes": {"a": [1]}, "resource": {"attributes": {"service.name": "s"}}, "timestamp": "2026-01-01"}
STEP = said(
    "hi",
    timestamp="2026-01-01",
    tool_calls=[{"tool_call_id": "c", "function_name": "f", "arguments": {}}],
    observation={"results": [{"content": "x", "subagent_trajectory_ref": [{"trajectory_path": "in.json"}]}]},
    metrics={"prompt_tokens": 1},
)
DOCUMENTS = {
    "otlp": as_json(RICH + SPANS),
    "logs": as_json(LOGS, kind=LogsData),
    "jaeger": {"data": [as_jaeger(trace_of(SPANS))]},
    "console span": {
        "context": {"trace_id": TRACE_ID, "span_id": "0x1"},
        "start_time": "2026-01-01T00:00:00Z",
        "status": {"status_code": "OK"},
        "events": [CONSOLE],
        **CONSOLE,
    },
    "console log": {"body": {"a": 1}, "trace_id": TRACE_ID, "span_id": "0x1", "severity_number": 9, **CONSOLE},
    "transcript": transcript(id="a", tools=[{}], attributes={"service.name": "s", "agent.judge.required": True}),
    "tau-bench": tau_bench({"reward_info": {"reward": 1}}),
    "tau2": tau2("llm_agent_solo"),
    "atif": atif(STEP, index=1, continued_trajectory_ref="b.json"),
}
BINARIES = {
    "spans": SPANS + RICH,
    "logs": LOGS,
    "prefixed": len(SPANS).to_bytes(4) + SPANS,
    "gzip": gzip.compress(SPANS, mtime=0),
    "zstd": zstandard.compress(dump(transcript())),
    "lines": b"\n".join(map(dump, DOCUMENTS.values())),
    "pretty": json.dumps([DOCUMENTS["logs"], DOCUMENTS["transcript"]], indent=1).encode(),
    "utf-16": json.dumps(DOCUMENTS["transcript"]).encode("utf-16"),
}
ODD = [None, True, -1, 0, 2**64, 10**400, 1e308, float("nan"), float("inf"), "", "x", "\ud800", "²", "é=", "9" * 5000]
ODD += ["1e999", "0001-01-01T00:00+23:59", "\0", [], [None], [[]], [{}], {}, {"values": 1}, {"key": {}}]


def check_message(message):
    try:
        fragments = decode(message)
    except PartlyRejected as error:
        fragments = error.fragments
    except Rejected:
        return False
    for fragment in fragments:
        [again] = decode(fragment.payload)
        assert replace(again, parsed=None) == replace(fragment, parsed=None)
        assert repr(build_trace([again], LIMITS)) == repr(build_trace([fragment], LIMITS))
    return bool(fragments)


def slots(value):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from slots(value[key])


@pytest.mark.parametrize("name", DOCUMENTS)
def test_any_value_in_any_field(tmp_path, name):
    rng = random.Random(name)
    outcomes = set()
    for _ in range(ROUNDS):
        document = json.loads(dump(DOCUMENTS[name]))
        for holder, key in rng.sample(list(slots(document)), rng.randint(1, 2)):
            holder[key] = rng.choice(ODD)
        outcomes.add(check_message(document))
        if name == "atif":
            assert any(read(saved(tmp_path, document)))
    assert outcomes == {True, False}


@pytest.mark.parametrize("name", BINARIES)
def test_any_damage_to_the_bytes(tmp_path, name):
    rng = random.Random(name)
    rejected = 0
    for _ in range(ROUNDS):
        data = bytearray(BINARIES[name])
        for _ in range(rng.randint(1, 3)):
            start, source = rng.randrange(len(data) + 1), rng.randrange(len(data) + 1)
            patch = rng.choice([b"", rng.randbytes(1), rng.randbytes(1), data[source : source + 9], b"\n", b'"', b"}"])
            data[start : start + rng.choice([0, 1, 1, 1, 9, len(data)])] = patch
        check_message(bytes(data))
        rejected += bool(read(saved(tmp_path, bytes(data)))[1])
    assert rejected > ROUNDS // 4
