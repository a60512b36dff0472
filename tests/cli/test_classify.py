import gzip
import json
import os
import pty
import subprocess
from contextlib import suppress

import pytest
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from classifier.decode.otlp.protobuf import partition
from tests.decode.forms import as_jaeger, as_json, capture, decode, dump, export, saved, span, trace_of, transcript
from tests.support.command import COMMAND, classify, run_command
from tests.support.paths import public

CRASH = capture("pydantic_ai/tool_crash.on")


@pytest.mark.parametrize("command", ["classify", "report"])
def test_transcripts_that_are_alike_in_every_byte_count_once_and_it_says_so(command):
    done = run_command(command, "-", stdin='{"messages": [{"role": "user", "content": "Hi"}]}\n' * 3)
    assert "2 exact repeats of a transcript left out" in done.stdout + done.stderr


def test_every_form_of_a_trace_gives_the_same_record(tmp_path):
    """Each form has a trace id of its own, so that one run of the command can take them all."""
    trace_id = decode(CRASH)[0].trace_id
    ids = [f"{number:032x}" for number in range(1, 5)]
    plain, otlp, jaeger, scattered = (CRASH.replace(bytes.fromhex(trace_id), bytes.fromhex(new)) for new in ids)
    spans = dict(partition(TracesData.FromString(scattered), lambda span: span.span_id)).values()
    lines = [dump(as_json(part.SerializeToString())) for part in spans]
    saved(tmp_path, plain, "1.pb")
    saved(tmp_path, json.dumps(as_json(otlp), indent=2).encode("utf-16"), "2.JSON")
    saved(tmp_path, {"data": [as_jaeger(trace_of(jaeger))]}, "3.json")
    saved(tmp_path, gzip.compress(b"\r\n".join(lines[::-1] + lines)), "4.jsonl.gz")

    done = run_command("classify", tmp_path)
    records = [line.replace(new, trace_id) for line, new in zip(done.stdout.splitlines(), ids, strict=True)]
    assert len(set(records)) == 1
    assert "tool_error_unrecovered" in json.loads(records[0])["fired"]
    assert (done.returncode, done.stderr) == (0, "4 records from 4 traces\n")


def test_bad_input_is_named_and_counted_and_the_rest_is_classified(tmp_path):
    no_agent = as_json(export(span(1, name="GET /health")))
    stdin = "\n".join(["{broken", json.dumps(no_agent), json.dumps(transcript("SECRET")), '{"messages": ["SECRET'])
    done = run_command("classify", "-", saved(tmp_path, CRASH, "good.pb"), stdin=stdin)
    assert (done.returncode, len(done.stdout.splitlines())) == (1, 2)
    first, second, summary = done.stderr.splitlines()
    assert first.startswith("rejected <stdin>:1: invalid_json")
    assert second == "rejected <stdin>:4: invalid_json: the JSON is cut short"
    assert summary.startswith("2 records from 2 traces; skipped 1 trace (")
    assert summary.endswith("; rejected 2 inputs (invalid_json: 2)")

    again = run_command("classify", saved(tmp_path, done.stdout.encode() * 30, "records.jsonl"))
    assert (again.returncode, again.stdout) == (1, "")
    assert "records.jsonl:1: already_classified" in again.stderr
    assert again.stderr.endswith("(already_classified: 60)\n")
    assert len(again.stderr.splitlines()) == 22


def test_odd_values_and_times_give_strict_json(tmp_path):
    odd = TracesData.FromString(CRASH)
    for number, each in enumerate(odd.resource_spans[0].scope_spans[0].spans):
        each.start_time_unix_nano, each.end_time_unix_nano = (0, 0) if number % 2 else (2**64 - 1, 1)
        each.attributes.add(key="gen_ai.usage.input_tokens").value.double_value = float("nan")
        each.attributes.add(key="gen_ai.conversation.id").value.string_value = "@@"
    saved(tmp_path, odd.SerializeToString().replace(b"@@", b"\xff\xfe"), "odd.pb")
    saved(tmp_path, transcript("\ud800", judge={"success": False, "pass_percentage": float("nan")}, started_at=10**30))
    done = run_command("classify", tmp_path)
    whole_run, traced = (json.loads(line, parse_constant=pytest.fail) for line in done.stdout.splitlines())
    assert whole_run["judge"]["success"] is False
    assert "tool_error_unrecovered" in traced["fired"]


def test_transcripts_that_share_an_id_give_a_record_each(tmp_path):
    runs = [transcript(text, id=name) for name in ("run-7", "ab" * 16) for text in ("One", "Two", "One")]
    assert len({record["id"] for record in classify(saved(tmp_path, runs))}) == 4


def test_a_missing_file_is_wrong_usage_and_nothing_is_classified(tmp_path):
    done = run_command("classify", saved(tmp_path, CRASH), tmp_path / "absent.json")
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert "absent.json: No such file" in done.stderr


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no /dev/full")
def test_a_full_disk_is_one_line(tmp_path):
    with open("/dev/full", "wb") as full:
        done = subprocess.run([COMMAND, "classify", saved(tmp_path, CRASH)], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 2
    assert done.stderr == b"error: cannot write the output: No space left on device. Send it elsewhere.\n"


def test_a_terminal_gets_a_progress_bar_and_stdout_only_records(tmp_path):
    ours, theirs = pty.openpty()
    arguments = [COMMAND, "classify", saved(tmp_path, CRASH)]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=theirs, env={"TERM": "xterm"}) as process:
        os.close(theirs)
        shown = b""
        with suppress(OSError):
            while chunk := os.read(ours, 65536):
                shown += chunk
        os.close(ours)
        assert json.loads(process.stdout.read())["schema_version"] == 1
    assert all(part in shown for part in (b"Reading", b"Classifying", b"100%", b"1 record from 1 trace"))


@pytest.mark.parametrize(
    ("name", "records", "fired"),
    [
        ("tau-bench", 200, {"true_tgc_fail": 111, "budget_no_eval": 5, "step_budget_exhausted": 0}),
        ("tau2-sierra", 280, {"true_tgc_fail": 81, "budget_no_eval": 5, "ran_without_judge": 1}),
        ("atif-harbor-golden", 3, {"step_budget_exhausted": 0, "no_answer": 0}),
    ],
)
def test_public_benchmark_runs(name, records, fired):
    found = classify(public(name))
    assert len({record["id"] for record in found}) == records
    assert {bucket: sum(bucket in record["fired"] for record in found) for bucket in fired} == fired


def test_a_trace_that_may_be_an_agents_is_not_skipped_quietly():
    def span(number, scope, **attributes):
        ids = {"trace_id": f"{number:032x}", "span_id": "0a"}
        return json.dumps(ids | {"start_time": 1, "scope": {"name": scope}, "attributes": attributes})

    spans = [span(1, "acme\x1b[2J", prompt_tokens=5), span(2, "flask", route="/")]
    done = run_command("classify", "-", stdin="\n".join(spans))
    assert (done.returncode, done.stdout) == (0, "")
    assert done.stderr.count("warning: no record for 1 trace that may be an agent's (unrecognised_spans)") == 1
    assert "Instrumentation scope: 'acme\\x1b[2J'\n  Cure: Describe them in a convention file" in done.stderr
    assert "flask" not in done.stderr


def test_a_file_in_another_format_is_named_once():
    done = run_command("classify", "-", stdin='{"type": "user", "sessionId": "a"}\n' * 30)
    assert (done.returncode, done.stderr.count("Claude Code")) == (1, 1)
    assert "unknown_format: 30" in done.stderr
