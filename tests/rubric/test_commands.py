import json
from collections import Counter

import pytest

from classifier.config.settings import Settings
from classifier.model.errors import UsageError
from classifier.worker.reload import RubricReloader
from tests.rubric.helpers import CUSTOMER_SERVICE, transcript, write, write_lines
from tests.support.command import classify, run_command
from tests.support.paths import CAPTURES, public


def test_list_shows_rule_severity_fix_and_needs():
    text = run_command("rubric", "list").stdout
    entry = text[text.index("\noutput_truncated") :].split("\n\n")[0]
    for part in ("minor", "Fix: Raise the output token limit.", "Needs: finish_reasons", "finish_reason: length"):
        assert part in entry
    assert len(json.loads(run_command("rubric", "list", "--format", "json").stdout)["buckets"]) == 45


def test_the_starter_passes_its_check_and_is_never_overwritten(tmp_path):
    path = tmp_path / "mine.yaml"
    assert run_command("rubric", "init", path).returncode == 0
    assert path.read_text() == run_command("rubric", "init").stdout
    assert "46 buckets" in run_command("rubric", "check", path).stdout
    again = run_command("rubric", "init", path)
    assert (again.returncode, "exists" in again.stderr) == (2, True)


def test_a_failed_check_is_exit_1_and_stops_the_worker_at_start_up(tmp_path):
    path = write(tmp_path, "drop: [tool_lop]")
    checked = run_command("rubric", "check", "--rubric", path)
    worker = run_command("run", "--rubric", path)
    assert (checked.returncode, worker.returncode) == (1, 2)
    assert checked.stdout == worker.stderr
    assert worker.stderr == f"error: {path}:1: no bucket or pack 'tool_lop' (did you mean 'tool_loop'?)\n"


def test_a_misspelt_set_is_refused():
    done = run_command("rubric", "list", "--set", "judge_requierd=true")
    assert (done.returncode, "did you mean 'judge_required'" in done.stderr) == (2, True)


def test_the_audit_finds_no_flip_on_the_captures(sample):
    files = sample(sorted(CAPTURES.glob("*/*.pb.gz")), 120)
    done = run_command("rubric", "audit", *files)
    assert done.returncode == 0, done.stdout
    assert f"on {len(files)} runs" in done.stdout
    assert "No verdict flipped." in done.stdout


def test_the_audit_names_the_switch_that_cures_a_blind_spot():
    text = run_command("rubric", "audit", *CAPTURES.glob("pydantic_ai/*.off.pb.gz")).stdout
    blind = text[text.index("Never observed") :].split("\n\n")[0]
    assert "include_content" in blind


def test_the_audit_reports_twins_thin_buckets_and_unexplained_failures(tmp_path):
    failed = {"judge": {"success": False}}
    runs = [transcript(answer="The task is complete.", id=f"a{number}", **failed) for number in range(19)]
    runs.append(transcript(("search", {}, "Error: timed out"), answer="I could not search.", **failed))
    text = run_command("rubric", "audit", write_lines(tmp_path, runs)).stdout
    assert "hallucinated_done and true_tgc_fail: both on 19 of the 20" in text
    assert ["tool_error_unrecovered", "1", "20"] in [line.split() for line in text.splitlines()]
    assert "Unexplained by any cause: 19 of 20 judge failures (95.0%)" in text


@pytest.mark.parametrize(
    ("name", "runs", "failed", "budget", "unjudged"), [("tau-bench", 200, 111, 5, 0), ("tau2-sierra", 280, 81, 5, 1)]
)
def test_the_public_judged_runs(name, runs, failed, budget, unjudged):
    records = classify(*public(name).glob("*.json.gz"))
    fired = Counter(bucket for record in records for bucket in record["fired"])
    assert len(records) == runs
    assert (fired["true_tgc_fail"], fired["budget_no_eval"], fired["ran_without_judge"]) == (failed, budget, unjudged)
    assert fired["step_budget_exhausted"] == 0


@pytest.mark.parametrize("rubric", [(), ("--rubric", CUSTOMER_SERVICE)], ids=["default", "customer-service"])
@pytest.mark.full
def test_the_audit_finds_no_flip_on_the_public_runs(rubric):
    files = [*public("tau-bench").glob("*.gz"), *public("tau2-sierra").glob("*.gz")]
    files += [*public("otel-agentevals").glob("*.json"), *public("atif-harbor-golden").glob("*.json")]
    done = run_command("rubric", "audit", *rubric, *files)
    assert (done.returncode, "No verdict flipped." in done.stdout) == (0, True), done.stdout


def test_a_draft_can_be_tried_but_not_given_to_a_worker(tmp_path):
    draft = "buckets: [{id: asked, description: It asked., severity: minor, fix: Do not., rule: {ending: answered}}]"
    rubric, runs = write(tmp_path, draft), write_lines(tmp_path, [transcript()])
    tried = run_command("classify", runs, "--rubric", rubric)
    assert (tried.returncode, json.loads(tried.stdout)["fired"]) == (0, ["asked"])
    assert "tried as drafts: asked" in tried.stderr
    assert run_command("rubric", "check", rubric).returncode == 1
    with pytest.raises(UsageError, match="lacks a case"):
        RubricReloader(Settings(rubric=rubric)).load()
