"""Python orders a set of strings by PYTHONHASHSEED, and no output may follow it."""

import os
import subprocess
import sys

from tests.rubric.helpers import CUSTOMER_SERVICE
from tests.support.paths import ROOT

CAPTURES = ROOT / "tests" / "fixtures" / "captures"
BROKEN_RUBRIC = """
drop: [tool_lop, retrieva]
parameters: {loop_repeat: 2, judge_tool: [x]}
buckets: [{id: tool_loop, severity: grave, fix: "", rule: {endin: budget}}]
"""
# One process for all the commands spares each its start-up.
SCRIPT = """
import sys
from classifier.cli import main
for arguments in {commands!r}:
    sys.argv = ["trace-classifier", *arguments]
    try:
        main()
    except SystemExit as stopped:
        print("exit", stopped.code or 0, flush=True)
"""


def test_rubrics_reports_and_generated_files_are_the_same_under_two_seeds(tmp_path):
    (tmp_path / "broken.yaml").write_text(BROKEN_RUBRIC)
    first, second, rubric = str(CAPTURES / "strands"), str(CAPTURES / "pydantic_ai"), str(CUSTOMER_SERVICE)
    commands = [
        ["rubric", "check", str(tmp_path / "broken.yaml")],
        ["rubric", "list", rubric, "--format", "json"],
        ["rubric", "audit", first, "--rubric", rubric],
        ["report", first, "--by", "ending", "--format", "json"],
        ["report", first, "--format", "baseline"],
        ["compare", first, second, "--format", "json"],
        ["generate", "alerts", "--rubric", rubric],
        ["generate", "dashboard"],
        ["generate", "schema", "rubric"],
    ]

    def under(seed):
        script, env = SCRIPT.format(commands=commands), {**os.environ, "PYTHONHASHSEED": seed}
        done = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True, check=True)
        return done.stdout.splitlines(), done.stderr

    output, errors = under("1")
    assert [line for line in output if line.startswith("exit ")] == ["exit 1"] + ["exit 0"] * 8, errors
    assert under("2") == (output, errors)
