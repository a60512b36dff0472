"""Files as people really save and type them."""

import json

import pytest

from tests.decode.forms import read, saved
from tests.dialects.test_traits import settings_with
from tests.support.command import classify
from tests.support.transcripts import USER, ask, result, say

CHAT = json.dumps({"messages": [USER]})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"```json\n{CHAT}\n```", "code fence"),
        (f"// exported\n{CHAT}", "no comments"),
        (CHAT[:-1] + ",\n}", "comma after the last item"),
        (CHAT[:-1] + ', "complete": "false"}', "`complete` must be true or false"),
    ],
)
def test_the_cause_is_named(tmp_path, text, cause):
    assert cause in read(saved(tmp_path, text.encode()))[1][0]


@pytest.mark.parametrize("flag", [True, 1, "true", "True"])
def test_a_flag_or_a_role_that_went_through_a_table_is_read(tmp_path, flag):
    messages = [USER | {"role": " User "}, ask("get_order"), result("{}") | {"is_error": flag}, say("Sorry.")]
    assert classify(saved(tmp_path, {"messages": messages}))[0]["tools"]["get_order"]["failures"] == 1


def test_a_word_fits_however_its_accents_are_stored(tmp_path):
    own = settings_with(tmp_path, {"name": "A", "words": {"results": {"failed": "Refuse\u0301*"}}})
    path = saved(tmp_path, {"messages": [USER, ask("refund"), result("Refus\u00e9."), say("Sorry.")]})
    assert classify(path, *own)[0]["tools"]["refund"]["failures"] == 1
