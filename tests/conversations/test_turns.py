"""What a turn is found to do, given its history."""

import pytest

from tests.conversations.chats import as_transcript, chat, last_turn
from tests.dialects import tracing
from tests.rubric.helpers import record_of, verdict

A7 = {"order_id": "A7"}
FAILS = ("issue_refund", A7, "Error: the gateway timed out")
ASK, SORRY, CLAIM = "user: Refund order A7.", "Sorry, the refund failed.", "Your refund has been issued."
NEWS = "user: Any news?"


def of_last_turn(bucket, *steps):
    return verdict(last_turn(chat(*steps)), bucket)


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([FAILS, SORRY, NEWS, CLAIM], True),
        ([FAILS, SORRY, NEWS, "We open at nine.", NEWS, "Order A7 has been refunded."], True),
        ([FAILS, "Noted.", NEWS, "All done!"], True),
        ([FAILS, SORRY, NEWS, ("add_bag", {}, {"bags": 1}), "I have added your bag and issued your refund."], True),
        ([FAILS, SORRY, NEWS, ("get_refund_policy", {}, {"refund": "30 days"}), CLAIM], True),
        ([FAILS, SORRY, NEWS, ("issue_refund", A7, {"paid": 4}), CLAIM], False),
        ([FAILS, SORRY, NEWS, ("issue_refund", A7, {"paid": 4}), "Thanks.", NEWS, CLAIM], False),
        ([FAILS, SORRY, NEWS, ("get_order", A7, {"status": "refunded"}), CLAIM], False),
        ([FAILS, SORRY, NEWS, ("manual_refund", A7, {"paid": 4}), CLAIM], False),
        ([FAILS, SORRY, NEWS, ("add_bag", {}, {"bags": 1}), "Your bag has been added."], False),
        ([FAILS, SORRY, NEWS, "Your refund has not been issued."], False),
        ([FAILS, CLAIM, "user: Thanks!", "You're all set."], False),
        (
            [("get_order", A7, "Error: not found"), "Which?", NEWS, ("cancel", {}, {}), "Your order is cancelled."],
            False,
        ),
    ],
)
def test_a_claim_is_matched_to_an_earlier_failure(steps, expected):
    assert of_last_turn("hallucinated_done", ASK, *steps) is expected


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        *(
            (text, "tool_outcome_missing")
            for text in ("gateway returned 503", "mismatch", "503", "余额不足", "'order'")
        ),
        *((text, "tool_outcome_missing") for text in ("Order A7 is already refunded", "Payment cancelled")),
        *((text, False) for text in ("Refund issued.", "Order A7 was refunded successfully", "OK", "R-9001")),
    ],
)
def test_a_result_with_no_mark_is_a_success_only_if_it_says_so(result, expected):
    assert of_last_turn("hallucinated_done", ASK, ("issue_refund", A7, result), "Noted.", NEWS, CLAIM) == expected


@pytest.mark.parametrize(
    "history",
    [
        chat(SORRY),
        chat(ASK, FAILS, SORRY)[2:],
        chat("system: Be kind.\n\nSummary of the conversation so far: the user wants a refund."),
        chat("user: Here is a summary of the conversation to date:\nThe user wants a refund.", "Noted."),
        chat("user: [12 earlier messages were trimmed]", "Noted."),
        chat("user: This session is being continued from a previous conversation.", "Noted."),
    ],
)
def test_a_shortened_history_settles_nothing_that_rests_on_it(history):
    record = last_turn([*history, *chat("user: Get me a human.", CLAIM)])
    for bucket in ("hallucinated_done", "user_repeats_request"):
        assert verdict(record, bucket) == "context_missing", bucket
    assert verdict(record, "handoff_ignored") is True


def test_a_summary_shortens_a_transcript_too():
    messages = chat("system: Conversation summary: a refund is wanted.", NEWS, CLAIM)
    assert verdict(as_transcript(messages), "hallucinated_done") == "context_missing"


class Compacted(tracing.Standard):
    def in_parts(self, messages):
        return super().in_parts(messages).replace('{"type": "text", "content": "…"}', '{"type": "compaction"}')

    def encode(self, value):
        return super().encode(value).replace("\\u2026", "…")


class KeptByProvider(tracing.Standard):
    def model_content(self, *arguments):
        content, events = super().model_content(*arguments)
        return {**content, "gen_ai.request.previous_response_id": "resp_1"}, events


@pytest.mark.parametrize(("style", "first"), [(Compacted, ["user: …", "Noted."]), (KeptByProvider, [])])
def test_a_history_that_the_provider_compacted_or_keeps_is_missing(style, first):
    record = last_turn(chat(*first, NEWS, CLAIM), style=style)
    assert verdict(record, "hallucinated_done") == verdict(record, "user_repeats_request") == "context_missing"


@pytest.mark.parametrize(
    "opening", [[], ["system: Write a summary of the conversation below."], ["Hi! How can I help?"]]
)
def test_a_first_turn_is_known_for_one(opening):
    record = last_turn(chat(*opening, ASK, FAILS, FAILS, SORRY))
    assert verdict(record, "repeated_failure") == verdict(record, "user_repeats_request") == "first_turn"
    assert verdict(record, "handoff_ignored") is False


@pytest.mark.parametrize(
    ("before", "now", "expected"),
    [
        (["Error: busy (request 7f3a91)"], "Error: busy (request 02c4be)", True),
        (["Error: busy\n Please fix your mistakes."], "Error: busy", True),
        (["the bank is busy"], "Error: the bank is busy", True),
        (["Error: busy"], "Error: the card has expired", False),
        (["Error: busy", {"paid": 4}], "Error: busy", False),
    ],
)
def test_a_failure_is_repeated_when_its_words_are(before, now, expected):
    earlier = [("issue_refund", A7, result) for result in before]
    assert of_last_turn("repeated_failure", ASK, *earlier, SORRY, NEWS, ("issue_refund", A7, now), SORRY) is expected


@pytest.mark.parametrize(
    ("first", "reply", "second", "expected"),
    [
        ("Cancel order A7.", "It arrives on Friday.", "Please cancel my order A7!", True),
        ("Cancel order A7.", "It arrives on Friday.", "I want to cancel A7", True),
        ("I need a refund for my shoes.", "We sell many shoes.", "Can I get my money back for the shoes?", True),
        ("What time do you close?", "We are on Main Street.", "What time do you close?", True),
        ("Change my address to 4 Elm Road.", "I can't do that.", "Please update the address to 4 Elm Road today", True),
        ("Send me the invoice.", "Here is your receipt.", "I asked for the invoice, not the receipt.", True),
        ("Cancel order A7.", "It arrives on Friday.", "no, cancel it", True),
        ("I need a refund for my shoes.", "We sell many shoes.", "Refund it please", True),
        ("Please cancel order A7.", "It has left our warehouse.", "I want it cancelled.", True),
        ("Can I still cancel A7?", "Yes, until it ships.", "Cancel it.", False),
        ("Cancel order A7.", "There is a fee of $5.", "Then cancel it.", False),
        ("Cancel order A7.", "Shall I cancel it, or change the address?", "Cancel it.", False),
        ("Tell me about order A7.", "It arrives on Friday.", "I'd like to order.", False),
        ("Show me flights to Paris.", "There are two: AF1 and BA2.", "I need a flight.", False),
        ("Cancel order A7.", "Are you sure?", "Yes, cancel order A7.", False),
        ("Cancel my order.", "Which order is it?", "Cancel order A7.", False),
        ("Book a table for Friday.", "I can't, we are full.", "Book a table for Saturday.", False),
        ("What is the weather in Paris?", "It is sunny.", "What is the weather in Rome?", False),
        ("Show flights to Paris.", "There are two: AF1 and BA2.", "Show direct flights to Paris.", False),
        ("Tell me a joke.", "Why did the hen cross?", "Tell me another joke.", False),
        ("Is the export ready?", "It is at 40%.", "Is the export ready now?", False),
        ("Hello", "Hello!", "Hello", False),
        (
            "Storniere die Bestellung.",
            "Sie kommt am Freitag.",
            "Nein, ich habe das nicht gesagt.",
            "language_not_covered",
        ),
    ],
)
def test_a_request_is_repeated_when_it_asks_for_the_same(first, reply, second, expected):
    assert of_last_turn("user_repeats_request", f"user: {first}", reply, f"user: {second}", "Noted.") == expected


@pytest.mark.parametrize(
    ("run", "expected"),
    [
        ({"steps": [{"call": "escalateTicket"}, {"say": "Bye."}]}, False),
        ({"steps": [{"call": "transfer_to_human", "error": "nobody is online"}, {"say": "Bye."}]}, True),
        ({"steps": [{"say": "Bye."}], "ending": "handoff"}, False),
        ({"steps": [{"say": "", "error": "429"}]}, False),
        ({"steps": [{"say": "Bye."}], "attributes": {"agent.unattended": True}}, "unattended"),
    ],
)
def test_only_a_reply_with_no_handoff_ignores_the_request(run, expected):
    steps = [{"user": "Can I speak to a person?"}, *run["steps"]]
    assert verdict(record_of(run | {"steps": steps}), "handoff_ignored") == expected


@pytest.mark.parametrize(("tool", "expected"), [("find_order", "first_turn"), ("send_message", True)])
def test_a_note_between_two_steps_is_a_harness_unless_the_step_spoke_to_the_user(tool, expected):
    step = (tool, {"text": "It is in Lyon."}, {"ok": True})
    assert verdict(as_transcript(chat(ASK, step, ASK, step, "Noted.")), "user_repeats_request") == expected


def test_a_thousand_failing_turns_stay_within_the_budget():
    record = as_transcript(chat(*[ASK, FAILS, SORRY] * 1000, NEWS, CLAIM))
    assert {"repeated_failure", "user_repeats_request", "hallucinated_done"} <= set(record["fired"])
