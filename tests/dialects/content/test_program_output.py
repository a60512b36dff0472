"""What a program prints about an error that it got past is no failure of the call."""

import pytest

from classifier.model.missing import TOOL_OUTCOME_MISSING
from tests.support.transcripts import ask, read, result, say

OPENING = "ERROR: the resolver does not take all installed packages into account.\n"


@pytest.mark.parametrize(
    ("last_line", "outcome"),
    [("Successfully installed left-pad-1.0", TOOL_OUTCOME_MISSING), ("ERROR: No matching distribution", "failed")],
)
def test_the_last_line_says_whether_an_error_ended_the_program(last_line, outcome):
    run = read(ask("bash", {"command": "pip install left-pad"}), result(OPENING + last_line), say("Installed."))
    assert [call.outcome for call in run.calls] == [outcome]
