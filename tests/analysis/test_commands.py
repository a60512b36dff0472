"""Sources, arms, saved baselines and exit codes, through the command."""

import gzip
import json
import re
from pathlib import Path

import pytest
import zstandard

from tests.analysis.making import HIDDEN, failing, record, runs, save
from tests.support.command import run_command
from tests.support.paths import public

PINNED = Path(__file__).parent / "pinned"
FORMS = {
    "gzip": lambda text: gzip.compress(text.encode()),
    "zstd": lambda text: zstandard.compress(text.encode()),
    "windows": lambda text: text.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "array": lambda text: f"[{','.join(text.splitlines())}]".encode(),
    "pretty": lambda text: "".join(
        json.dumps(json.loads(line), indent=2) + "\n" for line in text.splitlines()
    ).encode(),
    "nan": lambda text: text.replace('"pass_percentage": null', '"pass_percentage": NaN').encode(),
}


def transcripts(total, passing):
    messages = [{"role": "user", "content": "What is 2 + 2?"}, {"role": "assistant", "content": "4"}]
    return [{"id": f"run-{n}", "messages": messages, "judge": {"success": n < passing}} for n in range(total)]


@pytest.mark.parametrize("form", FORMS)
def test_records_are_read_however_they_were_saved(cli, tmp_path, form):
    plain = save(tmp_path / "plain", failing(2, 5))
    (tmp_path / "other").write_bytes(FORMS[form](plain.read_text()))
    assert (
        cli("report", tmp_path / "other", "--format", "json").json() == cli("report", plain, "--format", "json").json()
    )


def test_raw_traces_give_what_their_records_give(cli, tmp_path):
    traces = save(tmp_path / "traces.jsonl", transcripts(5, 3))
    (tmp_path / "records.jsonl").write_text(cli("classify", traces).out)
    expected = cli("report", tmp_path / "records.jsonl", "--format", "json").json()
    assert expected["groups"][0]["judge"]["pass_rate"] == 0.6
    raw = cli("report", traces, "--format", "json").out
    assert json.loads(raw)["groups"][0]["fixes"][0]["example_runs"][0]["source"] == f"{traces}:4"
    piped = [
        run_command("report", "-", "--format", "json", stdin=path.read_text()).stdout for path in tmp_path.iterdir()
    ]
    for output in (raw, *piped):
        assert json.loads(re.sub(r'"source": ".*"', '"source": null', output)) == expected


def test_a_trace_that_mentions_buckets_is_still_a_trace(cli, tmp_path):
    trace = transcripts(1, 1)[0] | {"attributes": {"aggregation": {"buckets": {}}}}
    assert (
        cli("report", save(tmp_path / "t.json", [trace]), "--format", "json").json()["groups"][0]["judge"]["passed"]
        == 1
    )


def test_an_arm_can_be_a_folder_a_pattern_or_several_files(cli, tmp_path):
    for arm, failures in (("old", 0), ("new", 30)):
        (tmp_path / arm).mkdir()
        (tmp_path / arm / "README").write_text("Not data.")
        for part in "ab":
            save(tmp_path / arm / f"{part}.jsonl", failing(failures, 100))
    old, new = tmp_path / "old", tmp_path / "new"
    for arms in ((old, new), (f"{old}/*.jsonl", f"{new}/*.jsonl")):
        (row,) = cli("compare", *arms, "--format", "json").json()["buckets"]
        assert (row["baseline"]["observed"], row["candidate"]["failures"]) == (200, 60)
    files = new / "a.jsonl", new / "b.jsonl"
    assert "0 of 200" in cli("gate", *files, "--baseline", old / "a.jsonl", "--baseline", old / "b.jsonl").out
    expanded = cli("gate", *files, "--baseline", old / "a.jsonl", old / "b.jsonl")
    assert (expanded.code, "quote a pattern" in expanded.err) == (2, True)
    assert "quoted pattern" in cli("compare", old, *files).err


def test_two_values_of_a_label_are_two_arms_even_with_the_same_ids(cli, tmp_path):
    control = failing(0, 100, cohort="control")
    records = control + [
        each | {"id": twin["id"]} for each, twin in zip(failing(30, 100, cohort="alpha"), control, strict=True)
    ]
    path = save(tmp_path / "all.jsonl", records)
    assert cli("compare", path, "--by", "cohort", "--format", "json").json()["buckets"][0]["change"] == 0.3
    assert (
        cli("compare", path, "--by", "cohort", "--baseline", "alpha", "--format", "json").json()["buckets"][0]["change"]
        == -0.3
    )
    assert cli("gate", path, "--by", "cohort", "--baseline", "control").code == 1
    absent = cli("gate", path, "--by", "cohort", "--baseline", "control", "--candidate", "alpah")
    assert (absent.code, "did you mean 'alpha'" in absent.out) == (3, True)
    three = cli("compare", save(path, records + failing(0, 1, cohort="beta")), "--by", "cohort")
    assert (three.code, "'alpha', 'beta', 'control'" in three.err) == (2, True)


@pytest.mark.parametrize(
    ("candidate", "code", "words"),
    [
        (failing(0, 200), 0, "PASS"),
        (failing(40, 200), 1, "tool_loop rose"),
        (runs((200, {"tool_loop": HIDDEN})), 3, "tool_loop is not comparable"),
        ([], 3, "The candidate has no runs"),
        ([*failing(0, 200), {"not": "a record"}], 1, "could not be read"),
    ],
)
def test_the_gates_exit_code_words_and_summary(cli, tmp_path, candidate, code, words):
    arms = save(tmp_path / "new", candidate), "--baseline", save(tmp_path / "old", failing(0, 200))
    done = cli("gate", *arms, "--summary", tmp_path / "summary.md")
    assert (done.code, words in done.out) == (code, True)
    assert words in (tmp_path / "summary.md").read_text()
    assert cli("gate", *arms, "--format", "markdown").out == (tmp_path / "summary.md").read_text()
    assert cli("gate", *arms, "--format", "json").json()["exit_code"] == code


def test_the_ceiling_comes_from_the_rubric(cli, tmp_path):
    (tmp_path / "rubric.yaml").write_text(
        "name: strict\nextends: default\nbuckets:\n  - id: tool_loop\n    alert: {ceiling: 0.01}\n"
    )
    arms = save(tmp_path / "new", failing(20, 1000)), "--baseline", save(tmp_path / "old", failing(20, 1000))
    assert cli("gate", *arms).code == 0
    done = cli("gate", *arms, "--rubric", tmp_path / "rubric.yaml")
    assert (done.code, "tool_loop is at 20 of 1,000 (2.0%), over its ceiling of 1%" in done.out) == (1, True)


def suite(worse):
    """Two trials of 60 tasks, and some runs of no task."""
    verdicts = [True, False, True, "not_reached", True, "broken", True]
    tasked = [
        record(
            {"tool_loop": n % 60 < worse, "unknown_tool": HIDDEN if n % 9 else False},
            verdicts[n % 7],
            n % 100,
            f"t{n % 60}",
        )
        for n in range(120)
    ]
    return tasked + failing(1, 10, others={"unknown_tool": False})


def without_sources(comparison):
    return comparison | {"baseline": comparison["baseline"] | {"name": ""}}


def test_a_saved_baseline_stands_for_its_records(cli, tmp_path):
    old, new = save(tmp_path / "old", suite(3)), save(tmp_path / "new", suite(30))
    saved = tmp_path / "baseline.json"
    saved.write_text(cli("report", old, "--format", "baseline").out)
    assert saved.stat().st_size < old.stat().st_size / 10
    expected = without_sources(cli("compare", old, new, "--format", "json").json())
    assert (expected["buckets"][0]["finding"], expected["buckets"][0]["paired"]) == ("worse", True)
    for baseline in (saved, PINNED / "baseline-1.json"):
        assert without_sources(cli("compare", baseline, new, "--format", "json").json()) == expected
    saved.write_text(json.dumps(json.loads(saved.read_text()) | {"later": 1}, indent=2, sort_keys=True), "utf-16")
    assert cli("gate", new, "--baseline", saved).code == 1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"schema_version":1', '"schema_version":2', "Upgrade"),
        ('"runs":130', '"runs":13', "do not add up"),
        ('"runs":130', '"runs":"many"', "damaged"),
        ('"marked":["tool_loop",', '"marked":[', "do not add up"),
        ("}}\n", "", "damaged"),
    ],
)
def test_a_baseline_that_cannot_be_trusted_is_refused(cli, tmp_path, old, new, message):
    (tmp_path / "baseline.json").write_text((PINNED / "baseline-1.json").read_text().replace(old, new))
    done = cli("gate", save(tmp_path / "new", suite(3)), "--baseline", tmp_path / "baseline.json")
    assert (done.code, message in done.err) == (2, True)


def field_paths(value, path=""):
    if isinstance(value, list):
        return {found for item in value for found in field_paths(item, f"{path}[]")}
    if isinstance(value, dict):
        return {found for key, item in value.items() for found in field_paths(item, f"{path}.{key}")}
    return {path}


def test_the_json_formats_only_grow(cli, tmp_path):
    old, new = save(tmp_path / "old", suite(3)), save(tmp_path / "new", suite(30))
    outputs = {
        "report": cli("report", old, "--format", "json").json(),
        "comparison": cli("compare", old, new, "--format", "json").json(),
        "gate": cli("gate", new, "--baseline", old, "--format", "json").json(),
    }
    for name, output in outputs.items():
        assert (output["format"], output["schema_version"]) == (f"trace-classifier/{name}", 1)
    assert set((PINNED / "json-fields-1.txt").read_text().splitlines()) - field_paths(outputs) == set()


def test_a_fine_tune_that_passes_more_and_runs_out_of_steps(cli, tmp_path):
    for arm, pattern in (("old", "gpt-4.1_*"), ("new", "ft_*")):
        (tmp_path / arm).write_text(cli("classify", *public("tau2-sierra").glob(pattern)).out)
    text = cli("compare", tmp_path / "old", tmp_path / "new").out
    assert "Runs without a pass fell from 58 of 140 (41.4%) to 29 of 140 (20.7%): significant" in text
    assert "budget_no_eval rose from 0 of 140 (0.0%) to 5 of 140 (3.6%): not significant" in text
    done = cli("gate", tmp_path / "new", "--baseline", tmp_path / "old")
    assert (done.code in (1, 3), "budget_no_eval" in done.out) == (True, True)


def test_a_baseline_from_before_the_rubric_grew_still_gates(cli, tmp_path):
    """The first release saved it from `transcripts(100, 60)`."""
    baseline = "--baseline", PINNED / "baseline-1-default-rubric.json"
    same = save(tmp_path / "same", transcripts(100, 60))
    decision = cli("gate", same, *baseline, "--format", "json").json()
    new = {check["bucket"]: check["result"] for check in decision["checks"] if check["reason"] == "not_in_baseline"}
    assert (decision["result"], set(new.values())) == ("pass", {"not_checked"})
    assert {"tool_call_as_text", "missing_action"} <= new.keys()
    assert re.search("Not checked\n(.+\n)*  Not in the baseline.*tool_call_as_text", cli("gate", same, *baseline).out)
    assert cli("gate", save(tmp_path / "worse", transcripts(100, 20)), *baseline).code == 1


def test_traces_that_look_like_an_agents_but_give_no_run_are_told_of(cli, tmp_path):
    attributes = [{"key": "gen_ai.operation.name", "value": {"stringValue": "chat"}}]
    span = {"traceId": "ab" * 16, "spanId": "cd" * 8, "name": "chat", "attributes": attributes}
    export = {"resourceSpans": [{"scopeSpans": [{"scope": {"name": "acme.llm"}, "spans": [span]}]}]}
    path = save(tmp_path / "traces.jsonl", [export, *transcripts(1, 1)])
    assert re.search(
        "1 trace that looks like an agent's gave no run.*acme.llm.*bare_model_calls", cli("report", path).out
    )
    assert cli("report", path, "--format", "json").json()["skipped"] == {"bare_model_call": 1}
