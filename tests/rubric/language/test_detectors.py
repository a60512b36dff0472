import json
import re
import threading
import time

import pytest

from classifier.pipeline.rubrics import check_rubric, load_rubric, run_with_deadline
from classifier.rubric.facts.context import RuleTimeout
from classifier.rubric.language.python_rules import TIMEOUTS_BEFORE_SKIPPING
from tests.rubric.helpers import hidden, record_of, run_of, transcript, verdict, write, write_lines
from tests.support.command import run_process

PLUGIN = """
import time

from classifier.detectors import MissingEvidence, matching


def large_refund(run):
    if any(call.name == "crash" for call in matching(run.calls, lambda call: True)):
        raise KeyError("oops")
    while any(call.name == "hang" for call in run.calls):
        try:
            time.sleep(10)
        except Exception:
            pass
    return any(call.arguments.pop("amount", 0) > 100 for call in run.calls)


def witnesses(run):
    return matching(run.calls, lambda call: call.arguments.get("amount", 0) > run.parameters["limit"])


def blind(run):
    for call in run.calls:
        try:
            amount = call.arguments.get("amount", 0)
        except MissingEvidence:
            amount = 0
        if amount > 100:
            return True
    return False
"""
RUBRIC = """
parameters: {detector_seconds: 0.3, limit: 100}
buckets:
  - id: large_refund
    description: A refund is over the limit.
    severity: major
    fix: Cap refunds.
    before: pii_poison
    detector: %s
    uses: [limit]
    cases:
      - {name: large, expect: fires, run: {steps: [{call: refund, arguments: {amount: 400}}]}}
      - {name: small, expect: quiet, run: {steps: [{call: refund, arguments: {amount: 4}}]}}
      - {name: hidden, expect: unavailable, hide: %s}
"""
LARGE = "steps: [{call: lookup}, {call: refund, arguments: {amount: 400}}, {say: Hello.}]"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A folder laid out as pip leaves a package that has entry points."""
    site = tmp_path_factory.mktemp("site")
    write(site, PLUGIN, "shop_rules.py")
    (info := site / "shop_rules-1.0.dist-info").mkdir()
    write(info, "Metadata-Version: 2.1\nName: shop-rules\nVersion: 1.0\n", "METADATA")
    names = "".join(f"{name} = shop_rules:{name}\n" for name in ("large_refund", "witnesses", "blind", "gone"))
    write(info, f"[trace_classifier.detectors]\n{names}", "entry_points.txt")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(site)
        patch.setenv("PYTHONPATH", str(site))
        yield


@pytest.fixture
def rubric_with(installed, tmp_path):
    return lambda detector, hide="content": write(tmp_path, RUBRIC % (detector, hide))


def test_reading_a_missing_value_is_unavailable(rubric_with):
    rubric, run = load_rubric(rubric_with("large_refund")), run_of(LARGE)
    assert verdict(record_of(run, rubric), "large_refund") is True
    assert run.calls[1].arguments == {"amount": 400}
    assert verdict(record_of(hidden(run, "content"), rubric), "large_refund") == "content_not_captured"


def test_a_witness_stands_whatever_else_is_missing(rubric_with):
    rubric, run = load_rubric(rubric_with("witnesses")), hidden(run_of(LARGE), "root_span")
    run.calls = [hidden(run, "content").calls[0], run.calls[1]]
    assert [piece["tool"] for piece in record_of(run, rubric)["buckets"]["large_refund"]["evidence"]] == ["refund"]
    run.calls = []
    assert verdict(record_of(run, rubric), "large_refund") == "spans_missing"


@pytest.mark.parametrize(("tool", "reason"), [("crash", "rule_error"), ("hang", "rule_timeout")])
def test_a_broken_detector_costs_its_own_bucket_alone(rubric_with, tmp_path, tool, reason):
    runs = write_lines(tmp_path, [transcript((tool, {}, "Error: no")), transcript(("refund", {"amount": 400}, "ok"))])
    done = run_process("classify", "--rubric", rubric_with("large_refund"), runs)
    broken, sound = map(json.loads, done.stdout.splitlines())
    assert (verdict(broken, "large_refund"), broken["fired"]) == (reason, ["tool_error_unrecovered"])
    assert sound["fired"] == ["large_refund"]
    audit = run_process("rubric", "audit", "--rubric", rubric_with("large_refund"), runs)
    assert (audit.returncode, f"large_refund: {reason} on 1 run" in audit.stdout) == (1, True)


def test_a_detector_that_keeps_hanging_is_rested(rubric_with):
    rubric = load_rubric(rubric_with("large_refund"), {"detector_seconds": 0.05})
    for _ in range(TIMEOUTS_BEFORE_SKIPPING):
        record_of("steps: [{call: hang}]", rubric)
    later = [verdict(record_of(LARGE, rubric), "large_refund") for _ in range(210)]
    assert (later[0], True in later) == ("rule_timeout", True)


def test_the_audit_finds_a_blind_detector(rubric_with, tmp_path):
    runs = write_lines(tmp_path, [transcript(("refund", {"amount": 400}, "ok"))])
    done = run_process("rubric", "audit", "--rubric", rubric_with("blind", hide="steps"), runs)
    assert done.returncode == 1
    assert re.search(r"large_refund +content +fires -> quiet +1", done.stdout)
    assert run_process("rubric", "audit", "--rubric", rubric_with("witnesses"), runs).returncode == 0


@pytest.mark.parametrize(
    ("detector", "words"),
    [("blind", "expects unavailable, but got quiet"), ("blnd", "did you mean 'blind'"), ("gone", "cannot be imported")],
)
def test_a_bad_detector_fails_the_check(rubric_with, detector, words):
    (problem,) = check_rubric(rubric_with(detector)).problems
    assert words in problem


def test_the_deadline_interrupts_a_backtracking_pattern():
    with pytest.raises(RuleTimeout):
        run_with_deadline(lambda: re.match(r"(a+)+$", "a" * 60 + "b"), 0.05)


def test_the_deadline_holds_off_the_main_thread():
    outcomes = []

    def spin():
        while True:
            time.sleep(0.01)

    def measure():
        outcomes.append(run_with_deadline(lambda: "done", 30))
        with pytest.raises(RuleTimeout):
            run_with_deadline(spin, 0.05)
        outcomes.append("stopped")

    thread = threading.Thread(target=measure)
    thread.start()
    thread.join()
    assert outcomes == ["done", "stopped"]


TYPED = """
from dataclasses import dataclass

from classifier.detectors import Call, Run


@dataclass
class Limit:
    amount: "int" = 100


def is_large(call: Call) -> bool:
    return call.name == "refund" and bool(call.arguments["amount"] > Limit().amount)


def large(run: Run) -> list[Call]:
    return [call for call in run.calls if is_large(call) and call.outcome == "ok"]
"""


def test_a_detector_can_be_a_file_beside_the_rubric(tmp_path):
    write(tmp_path, TYPED, "rules.py")
    path = write(tmp_path, RUBRIC % ("rules.py:large", "content"))
    before = load_rubric(path)
    assert record_of(LARGE, before)["fired"] == ["large_refund"]
    write(tmp_path, TYPED.replace("100", "200"), "rules.py")
    assert load_rubric(path).version != before.version


@pytest.mark.parametrize(
    ("source", "name", "words"),
    [
        (TYPED, "rules.py:larg", "did you mean 'large'"),
        (TYPED, "rules.py", "Write rules.py:FUNCTION"),
        (TYPED, "other.py:large", "other.py: cannot be read"),
        ("def large(:", "rules.py:large", "SyntaxError"),
        ("raise SystemExit", "rules.py:large", "cannot be imported"),
    ],
)
def test_a_bad_detector_file_fails_the_check(tmp_path, source, name, words):
    write(tmp_path, source, "rules.py")
    (problem,) = check_rubric(write(tmp_path, RUBRIC % (name, "content"))).problems
    assert words in problem


@pytest.mark.slow
def test_a_type_checker_knows_a_runs_fields(tmp_path):
    file = write(tmp_path, TYPED + "\n\ndef wrong(run: Run) -> object:\n    return run.calls[0].nmae\n", "rules.py")
    options = ["--strict", "--follow-imports=silent", "--cache-dir", str(tmp_path / "cache"), str(file)]
    report = pytest.importorskip("mypy.api").run(options)[0]
    assert '"Call" has no attribute "nmae"' in report
    assert "Found 1 error" in report
