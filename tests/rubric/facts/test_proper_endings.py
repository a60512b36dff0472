"""Tools on which a run may stop, and a scroll whose screen the next call reads."""

import pytest

from tests.rubric.helpers import record_of


@pytest.mark.parametrize(
    ("tool", "ending"),
    [
        *((name, "answered") for name in ("finish_call", "stop_conversation", "end_phone_call", "disconnect")),
        *((name, "paused") for name in ("request_approval", "ask_for_confirmation", "wait_for_user")),
        *((name, "handoff") for name in ("transferCall", "connect_live_agent", "contact_support")),
        *((name, "budget") for name in ("close_ticket", "get_support_hours", "endpoint_call")),
    ],
)
def test_a_run_may_stop_at_a_hang_up_an_approval_or_a_person(tool, ending):
    assert record_of({"steps": [{"call": tool}]})["ending"] == ending


@pytest.mark.parametrize(("screens", "loops"), [("AAAA", True), ("ABCD", False)])
def test_a_look_after_a_scroll_shows_its_screen(screens, loops):
    pairs = (({"call": "scroll_down", "result": "OK"}, {"call": "read_screen", "result": one}) for one in screens)
    steps = [*(step for pair in pairs for step in pair), {"say": "It is not there."}]
    assert record_of({"steps": steps})["buckets"]["tool_loop"]["value"] is loops
