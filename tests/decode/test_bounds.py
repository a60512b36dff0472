"""Messages that would take too much memory to parse whole."""

import gzip
import json
import subprocess
import sys

import pytest

from classifier.config.settings import LimitSettings
from classifier.decode import build_trace, decode_message, jsontext
from classifier.decode.otlp.pieces import PIECE_BYTES, wrap
from classifier.decode.otlp.skim import skim
from classifier.model.errors import Rejected
from tests.assemble.feeding import classified
from tests.assemble.traffic import long_run, web_message, web_spans
from tests.bench import heavy
from tests.support.paths import ROOT
from tests.worker.traces import capture_files, cut_capture, message, run_spans, span, trace_id

A, LIMITS = trace_id(1), LimitSettings()


def built(value):
    return build_trace(decode_message(value, LIMITS), LIMITS)


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted(heavy.FILES.iterdir()), ids=lambda path: path.name)
def test_classify_records_a_heavy_file_under_a_memory_cap(path):
    records, said, peak, _ = heavy.classify(path)
    assert (len(records), peak < heavy.CLASSIFY_TARGET) == (1, True), said


@pytest.mark.parametrize(
    ("kind", "field"),
    [
        ("empty attributes", "dropped_attributes"),
        ("empty events", "dropped_events"),
        ("nested lists", "dropped_attributes"),
    ],
)
def test_what_is_past_a_span_s_bound_is_counted_as_dropped(kind, field):
    tool = built(heavy.KINDS[kind](A, 4 * heavy.MB)).spans[2]
    assert (getattr(tool, field), tool.attributes["gen_ai.tool.name"], tool.parent_id) == (1, "lookup", f"{1:016x}")


@pytest.mark.parametrize(
    ("kind", "size"), [("one text", 9), ("transcript, tiny values", 2), ("transcript, one text", 13)]
)
def test_a_result_that_is_past_the_bound_reads_as_cut(kind, size):
    value = heavy.KINDS[kind](A, size * heavy.MB)
    trace = built(value)
    kept = (
        trace.spans[2].attributes["gen_ai.tool.call.result"]
        if trace.spans
        else trace.transcripts[0]["messages"][3]["content"]
    )
    assert ("[truncated by a limit" in kept, len(kept) < 2000, len(classified(value))) == (True, True, 1)


def test_a_large_message_gives_the_fragments_of_its_parts():
    runs = [b"".join(long_run(trace_id(number), 50)) for number in range(2)]
    fragments = decode_message(b"".join(runs), LIMITS)
    assert [(each.span_count, each.has_root, each.service_name) for each in fragments] == [(102, True, "coder")] * 2
    assert len(runs[0]) > PIECE_BYTES
    with pytest.raises(Rejected, match="cut short"):
        decode_message(runs[0][:-5], LIMITS)


def test_a_resource_that_every_trace_would_repeat_is_refused():
    value = message(*(span(trace_id(number), 1, 0, "GET", 0, 1) for number in range(3000)), service="a b" * 20_000)
    with pytest.raises(Rejected, match="once split by trace"):
        decode_message(value, LIMITS)


@pytest.fixture
def small_bound(monkeypatch):
    monkeypatch.setattr(jsontext, "MAX_WEIGHT", 200_000)
    monkeypatch.setattr(jsontext, "_BATCH_WEIGHT", 25_000)


def test_a_heavy_export_is_read_in_parts_and_loses_nothing(request):
    value = heavy.KINDS["OTLP/JSON, many spans"](A, 100_000)
    whole = built(value)
    request.getfixturevalue("small_bound")
    assert jsontext.is_heavy(value)
    assert built(value) == built(json.dumps({"trace": json.loads(value)}, indent=1).encode()) == whole
    with pytest.raises(Rejected, match="cut short"):
        decode_message(value[:-5], LIMITS)


def test_a_transcript_that_loses_messages_is_incomplete(small_bound):
    (record,) = classified(heavy.KINDS["transcript, many messages"](A, 500_000))
    assert not record["complete"]


def test_skimming_agrees_with_decoding():
    values = [web_message(A), web_message(A, parent=5), message(*run_spans(A, parent=9, flags=0x300))]
    values += [
        value for path in capture_files("*/loop.off.*") for own in cut_capture(path, 2).values() for value in own
    ]
    skimmed = [(value, found) for value in values if (found := skim(value, 100))]
    assert len(skimmed) > 0.9 * len(values)
    for value, found in skimmed:
        (decoded,) = decode_message(value, LIMITS)
        for field in ("trace_id", "kind", "payload", "span_count", "has_root", "service_name"):
            assert getattr(found, field) == getattr(decoded, field)
    damaged = web_message(A).replace(b"postgresql", b"postgre\xff\xffl")
    assert [
        skim(value, 100) for value in (damaged, web_message(A)[:-3], web_message(A) + web_message(trace_id(2)))
    ] == [None] * 3


def test_a_collector_s_file_of_one_message_is_read_as_that_message():
    value = message(*run_spans(A))
    assert built(len(value).to_bytes(4) + value) == built(value)


def test_a_root_is_skimmed_as_the_collector_writes_it_with_an_empty_parent():
    query, request = (each.SerializeToString() for each in web_spans(A))
    found = skim(wrap(1, wrap(1), wrap(2, wrap(2, query), wrap(2, request, wrap(4)))), 100)
    assert (found.span_count, found.has_root) == (2, True)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("kind", ["empty attributes", "OTLP/JSON, many attributes"])
def test_a_compressed_message_is_held_twice_at_most(kind):
    code = """
import os, sys
from tests.bench import heavy
from classifier.config.settings import LimitSettings
from classifier.decode import decode_message
message, before = sys.stdin.buffer.read(), heavy.peak_memory(os.getpid())
assert decode_message(message, LimitSettings())
print(heavy.peak_memory(os.getpid()) - before)
"""
    value = gzip.compress(heavy.KINDS[kind](A, heavy.SIZE), 1)
    done = subprocess.run([sys.executable, "-c", code], input=value, capture_output=True, check=True, cwd=ROOT)
    assert int(done.stdout) < 2.5 * heavy.SIZE
