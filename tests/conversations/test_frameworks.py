"""Real frameworks' chats, one trace a turn, through the installed command."""

from functools import cache

import pytest

from tests.conversations.chats import FIXTURES
from tests.conversations.expected import EXPECTED, RUBRIC, summary
from tests.support.command import classify


@cache
def turns(folder):
    by_conversation = {}
    for record in sorted(classify("--rubric", RUBRIC, FIXTURES / folder), key=lambda record: record["started_at"]):
        by_conversation.setdefault(record["conversation_id"], []).append(summary(record))
    return list(by_conversation.values())


@pytest.mark.parametrize("folder", EXPECTED)
def test_each_turn_gets_its_own_findings(folder):
    assert turns(folder) == list(EXPECTED[folder].values())
