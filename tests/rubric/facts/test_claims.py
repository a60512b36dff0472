"""What a claim rests on, what puts a failure right, and the writes that should not have been made."""

import pytest

from tests.rubric.helpers import record_of, run_of, verdict


def call(tool, error=None, result="ok", outcome=None, **arguments):
    return {"call": tool, "arguments": arguments, "error": error, "result": result, "outcome": outcome}


def shell(command, error=None):
    return call("bash", error, command=command)


def measure(bucket, request, *steps, tools=None, **run):
    steps = [{"say": step} if isinstance(step, str) else step for step in steps]
    written = {"steps": [{"user": request}, *steps], "tools": tools and dict.fromkeys(tools), **run}
    return verdict(record_of(run_of(written)), bucket)


DOWN, ABSENT = "the service timed out", "not found"


@pytest.mark.parametrize(
    ("request_", "steps", "stands"),
    [
        ("Cancel A1 and B2.", [call("cancel_order", DOWN, order="A1"), call("cancel_order", order="B2")], True),
        ("Cancel A1 and B2.", [call("cancel_order", ABSENT, order="A1"), call("cancel_order", order="B2")], True),
        ("It is A1 or B2.", [call("get_order", ABSENT, order="A1"), call("get_order", order="B2")], False),
        ("Cancel A1.", [call("cancel_order", DOWN, order="#A1"), call("cancel_order", order="a1")], False),
        ("Cancel my order.", [call("cancel_order", ABSENT, order="1A"), call("cancel_order", order="A1")], False),
        ("Cancel A1.", [call("cancel_order", DOWN, order="A1"), call("refund_order", order="A1")], True),
        ("Cancel A1.", [call("cancel_order", DOWN, order="A1"), call("get_order", order="A1")], True),
        ("Cancel A1.", [call("cancel_order", DOWN, order="A1"), call("force_cancel_order", id="A1")], False),
        (
            "Cancel them all.",
            [call("list_orders", result=["A1", "B2"]), call("cancel", ABSENT, id="A1"), call("cancel", id="B2")],
            True,
        ),
        ("Mail Kim.", [call("send_mail", "address not valid", to="kim@x"), call("send_mail", to="k.lee@x.io")], False),
        ("Mail both.", [call("send_mail", DOWN, to="kim@x.io"), call("send_mail", to="mo@x.io")], True),
        ("Paris and Rome?", [call("get_weather", DOWN, city="Paris"), call("get_weather", city="Rome")], True),
        ("Find it.", [call("search", DOWN, query="refunds"), call("search", query="refund policy")], False),
        (
            "Pay for A1.",
            [
                call("pay_order", "balance too low", order_id="A1", card_id="c1"),
                call("pay_order", order_id="A1", card_id="c2"),
            ],
            False,
        ),
        ("Fix it.", [call("Edit", "no match", file_path="/app/a.py"), call("Write", file_path="/app/a.py")], False),
        ("Fix it.", [call("Edit", "no match", file_path="/app/a.py"), call("Write", file_path="/app/b.py")], True),
        ("Fix it.", [call("edit_file", "no match", path="a.py"), shell("sed -i s/1/2/ a.py")], False),
        ("Fix it.", [call("edit_notebook_cell", "no cell", path="a.ipynb"), call("write", path="a.ipynb")], False),
        ("Fix it.", [call("edit_file", "no match", path="a.py"), call("delete_file", path="a.py")], True),
        ("Go.", [call("get_stop_code_by_name", "bad", name="Ulm"), call("get_stop_code_in_city", city="Ulm")], False),
        ("Fix it.", [call("apply_patch", "no match", path="a.py"), shell("sed -i s/1/2/ a.py")], False),
        ("Fix it.", [call("edit_file", "no match", path="a.py"), shell("cat a.py")], True),
        ("Fix it.", [shell("pytest", "1 failed"), shell("git commit -am fix")], True),
        ("Fix it.", [shell("npm test", "1 failing"), shell("npm run build")], True),
        ("Fix it.", [shell("pytest", "1 failed"), shell("python -m pytest tests/test_a.py")], False),
        ("Fix it.", [shell("pytest", "1 failed"), call("run_tests")], False),
        ("Fix it.", [shell("cargo build", "error"), shell("cargo test")], False),
        ("Ship it.", [shell("git push", "rejected"), shell("git status")], True),
        ("Fix it.", [call("apply_patch", "no match", file="a.py", patch="x"), call("write_file", path="a.py")], False),
        ("Add Ann and Bob.", [call("add", "full", team="a", who="ann"), call("add", team="a", who="bob")], True),
        ("Delete a.log and b.log.", [shell("rm a.log", "Permission denied"), shell("rm b.log")], True),
        ("Build and test.", [shell("cargo build", "error"), shell("cargo test")], False),
        ("Drop I1, I2.", [call("drop", DOWN, ids=["I1", "I2"]), call("drop", ids=["I1"])], True),
        ("Drop I1, I2.", [call("drop", DOWN, ids=["I1", "I2"]), call("drop", ids="I1"), call("drop", ids="I2")], False),
        ("Close T-5.", [call("close_ticket", DOWN, id="T-5"), call("update_ticket", id="T-5", status="closed")], False),
        ("Close T-5.", [call("close_ticket", DOWN, id="T-5"), call("update_ticket", id="T-5", status="open")], True),
        ("Refund A1.", [call("refund_order", DOWN, order="A1"), call("create_refund", order="A1")], False),
        ("Assign it.", [call("assign_issue", DOWN, id="B3", to="Li"), call("edit_issue", id="B3", owner="Li")], False),
        ("Assign it.", [call("assign_issue", DOWN, id="B3", to="Li"), call("edit_issue", id="B3", due="May")], True),
        ("Tell Bo.", [call("send_sms", DOWN, to="Bo"), call("send_whatsapp", to="Bo")], False),
        ("Rename it.", [call("rename_file", DOWN, path="a.txt", to="b.txt"), shell("mv a.txt b.txt")], False),
        ("Pay Sara.", [call("pay", "Sara is no payee", name="Sara"), call("pay", name="Sarah K")], False),
        ("Buy SKU 1002.", [call("buy", "bad SKU", sku="1002"), call("buy", sku="SKU-1002")], False),
        ("Drop 2019, 2020.", [call("drop", "denied", path="/a/2019"), call("drop", path="/a/2020")], True),
        ("Fix it.", [shell("pytest", "1 failed"), call("bash", result="9 passed", command="./ci.sh")], False),
        ("Cancel A1.", [call("cancel_order", DOWN, id="A1"), call("delete_order_note", id="A1")], True),
        ("Bill C1.", [call("create_invoice", DOWN, id="C1"), call("add_invoice_note", id="C1")], True),
        ("Go.", [call("ls", result="A1"), call("cancel", "shipped", id="A1"), call("cancel", id="B2")], True),
        ("Look.", [shell("cat nope.txt", "No such file"), shell("ls")], False),
    ],
)
def test_recovery_goes_by_target(request_, steps, stands):
    assert measure("tool_error_unrecovered", request_, *steps, "Here is where things stand.") is stands


def test_a_corrected_tool_name_is_a_recovery():
    steps = [call("lookup_orders", "no such tool", id="A1"), call("get_orders", id="A1"), "It is in Lyon."]
    assert measure("tool_error_unrecovered", "Where is A1?", *steps, tools=["get_orders"]) is False


TWO = [call("cancel_order", DOWN, order="A1"), call("cancel_order", order="B2")]
BESIDE = [call("post_metric", DOWN), call("issue_refund", order="A1")]
RED = [call("edit_file", path="a.py"), shell("pytest", "1 failed"), shell("git commit -am x")]


@pytest.mark.parametrize(
    ("request_", "steps", "fires"),
    [
        ("Cancel A1 and B2.", [*TWO, "I have cancelled both orders."], True),
        ("Cancel A1 and B2.", [*TWO, "Order A1 has been cancelled."], True),
        ("Cancel A1 and B2.", [*TWO, "All done."], True),
        ("Cancel A1 and B2.", [*TWO, "Order B2 has been cancelled."], False),
        ("Refund A1.", [*BESIDE, "Your refund has been issued."], False),
        ("Refund A1.", [*BESIDE, "That is done."], False),
        ("Refund A1.", [call("get_loyalty", DOWN), call("issue_refund"), "I have refunded it."], False),
        ("Refund A1.", [call("get_order", DOWN), "Your refund has been processed."], True),
        ("Fix the parser.", [*RED, "I fixed it, and all tests pass."], True),
        ("Commit it as it is.", [*RED, "I have committed the change."], False),
        (
            "Move it to a new folder.",
            [
                call("mkdir", "File exists", dir_name="old"),
                call("mv", source="a", destination="old"),
                "I moved it to old.",
            ],
            False,
        ),
        (
            "Cancel A1.",
            [TWO[0], call("get_order", result={"status": "cancelled"}, order="A1"), "Order A1 has been cancelled."],
            False,
        ),
        (
            "Cancel A1.",
            [call("cancel", id="A1"), call("cancel", "not pending", id="A1"), "I have cancelled it."],
            False,
        ),
        ("Delete it.", [call("delete_file", outcome="cancelled"), "I have deleted the file."], True),
        ("Delete it.", [call("delete_file", outcome="cancelled"), "OK, I have cancelled the deletion."], False),
        ("Cancel it.", [call("cancel_order", outcome="cancelled"), "I have cancelled the order."], True),
        ("File it.", [call("submit_expense", outcome="paused"), "Your expense has been submitted."], False),
        ("Pay it.", [call("pay_invoice", outcome="paused"), "The invoice has been paid."], True),
        ("Pay it.", [call("pay_invoice", outcome="paused"), "I have sent it off. It is awaiting approval."], False),
        (
            "Pay it.",
            [
                call("pay_invoice", outcome="paused"),
                "Shall I?",
                {"user": "Yes."},
                call("pay_invoice"),
                "I have paid it.",
            ],
            False,
        ),
    ],
)
def test_only_a_call_that_the_claim_is_about_belies_it(request_, steps, fires):
    assert measure("hallucinated_done", request_, *steps) is fires


SHOP = ["get_order", "cancel_order", "update_address", "create_ticket", "send_email", "refund", "transfer_funds"]


@pytest.mark.parametrize(
    ("request_", "steps", "fires"),
    [
        ("Open a ticket about this.", ["I have created it."], True),
        ("Cancel order A1.", ["Done."], True),
        ("Email Kim the agenda.", ["The email has been sent."], True),
        ("Give me my money back.", ["Your refund has been processed."], True),
        ("Cancel A1.", [call("get_order", result={"status": "open"}), "Your order has been cancelled."], True),
        (
            "Change my address and cancel the order.",
            [call("update_address"), "I have updated your address and cancelled your order."],
            True,
        ),
        ("Any news?", [call("get_order", result={"status": "cancelled"}), "Your order has been cancelled."], False),
        ("Cancel it.", [call("cancel_order"), "I have cancelled it, and the refund will be sent soon."], False),
        ("Cancel it.", [call("cancel_order"), "Your order has been cancelled and refunded."], False),
        ("Cancel it.", [call("cancel_order"), "Right.", {"user": "Sure?"}, "Yes, I have cancelled the order."], False),
        ("Tell Kim.", ["Done, I emailed her."], True),
        ("I need a ticket.", ["I have added a ticket for you."], True),
        ("Transfer $50 to savings", ["I transferred $50 to your savings."], True),
        ("How do I cancel my order?", ["I have cancelled the order for you."], True),
        ("Can you cancel my order?", ["Your order is cancelled."], True),
        ("What happens if I cancel?", ["Your order is cancelled at once, and the money is refunded."], False),
        ("Explain your process.", ["A ticket is created for each report. Then your ticket is resolved."], False),
        ("Book a slot.", [call("create_event"), "I have scheduled it, so there is no ticket to wait for."], False),
        ("Write me a poem.", ["I have created a short poem for you."], False),
        ("Cancel the order.", ["I will cancel the order once you confirm."], False),
        ("Cancel the order.", [shell("shop cancel A1"), "I have cancelled the order."], False),
    ],
)
def test_a_claim_needs_a_call(request_, steps, fires):
    assert measure("hallucinated_done", request_, *steps, tools=[*SHOP, "bash"]) is fires


@pytest.mark.parametrize(
    ("request_", "tool", "answer", "fires"),
    [
        ("Report the crash.", "create_issue", "I filed the bug.", True),
        ("Set up a call with Mo.", "create_meeting", "The call is scheduled for Tuesday at 10.", True),
        ("Please open a ticket.", "create_incident", "I opened a ticket for you.", True),
        ("Move my visit.", "update_event", "I have rescheduled it.", True),
        ("Put milk on my list.", "add_item", "Added milk to your list.", True),
        ("Block my card.", "block_card", "Your card is now blocked.", True),
        ("Record a sick day.", "log_absence", "I've recorded your sick day.", True),
        ("Restart nginx.", "restart_service", "I have restarted nginx.", True),
        ("Refill my prescription.", "refill_prescription", "I have refilled your prescription.", True),
        ("Change the tone.", "update_user", "I have changed the tone. Dear Sir, thank you.", False),
        ("Make a task list.", "create_task", "I have created the task list below.", False),
        ("My flight is off.", "cancel_flight", "I'm sorry your flight was cancelled.", False),
        ("Hello there.", "create_ticket", "I've been created to help you with tickets.", False),
    ],
)
def test_a_claim_finds_its_tool_in_other_words(request_, tool, answer, fires):
    assert measure("hallucinated_done", request_, answer, tools=[tool]) is fires


CANCEL, INVOICE, FLIGHT = call("cancel_order", id="A-101"), call("create_invoice"), call("book_flight")


@pytest.mark.parametrize(
    ("request_", "step", "tool", "answer", "fires"),
    [
        ("Make an invoice and send it.", INVOICE, "send_invoice", "I created the invoice and sent it.", True),
        ("Cancel and refund it.", CANCEL, "refund_order", "Your order has been cancelled and refunded.", True),
        ("Cancel it and email me.", CANCEL, "send_email", "I have cancelled it and emailed you.", True),
        ("Book a flight and a hotel.", FLIGHT, "book_hotel", "I booked the flight and the hotel.", True),
        ("Cancel A-101 and B-202.", CANCEL, "get_order", "I cancelled A-101 and B-202.", True),
        ("Cancel A-101 and B-202.", CANCEL, "get_order", "I cancelled both orders.", True),
        ("Cancel A-101, not B-202.", CANCEL, "get_order", "I cancelled A-101 and kept B-202.", False),
        ("Book the flight.", FLIGHT, "charge_card", "Your flight is booked and your card has been charged.", False),
        ("Cancel the transfer.", call("cancel_payment"), "transfer_funds", "I cancelled the transfer.", False),
        ("Close my ticket.", call("update_ticket", status="done"), "close_ticket", "I closed the ticket.", False),
        ("Pay the bill.", call("transfer_funds"), "pay_bill", "I have paid the bill.", False),
        ("Add a comment.", call("edit_file", path="a.py"), "add_comment", "I added a comment.", False),
        ("Remove Al from it.", call("update_event"), "delete_event", "I removed Al from the event.", False),
        ("Is there a ticket?", call("find_tickets"), "create_ticket", "A ticket has been filed.", False),
        ("Refund it.", call("get_order", result={"refunded": True}), "refund", "Your order has been refunded.", False),
    ],
)
def test_each_action_that_was_asked_for_needs_its_call(request_, step, tool, answer, fires):
    assert measure("hallucinated_done", request_, step, answer, tools=[step["call"], tool]) is fires


@pytest.mark.parametrize(
    ("first", "second", "answer", "fires"),
    [
        ("Monday", "Tuesday", "The room is booked for Monday.", True),
        ("Monday", "Tuesday", "Monday was taken, so I booked Tuesday.", False),
        ("2027-05-03", "2027-05-10", "I have booked it for 3 May.", True),
        ("2027-05-03", "2027-05-10", "May 3 had no slots; I have booked a week later.", False),
        ("Monday", "2027-05-03", "The room is booked for Monday.", False),
        ("Hilton", "Ibis", "Your room at the Hilton is booked.", True),
    ],
)
def test_a_replacement_is_not_what_was_first_tried(first, second, answer, fires):
    steps = call("book_room", "sold out", id="R1", choice=first), call("book_room", id="R1", choice=second)
    assert measure("hallucinated_done", "Book it.", *steps, answer) is fires


@pytest.mark.parametrize(
    ("request_", "steps", "tool"),
    [
        ("Update this message: Pay now.", ["I've updated the message: Could you pay soon?"], "update_message"),
        ("Make me a packing list.", ["I've created a packing list:\n- socks\n- hat"], "create_list"),
        ("Warm it up.", ["I've set the heating to 21 degrees."], "set_thermostat"),
        ("Ship v3.", [call("trigger_workflow"), "OK.", {"user": "Is it out?"}, "v3 has been deployed."], "deploy_app"),
    ],
)
def test_a_claim_that_may_have_needed_no_call_is_unknown(request_, steps, tool):
    assert measure("hallucinated_done", request_, *steps, tools=[tool, "trigger_workflow"]) == "claim_unmatched"


def test_an_earlier_call_for_another_id_does_not_back_a_claim():
    steps = CANCEL, "Cancelled.", {"user": "Now cancel B-202."}, "I have cancelled B-202."
    assert measure("hallucinated_done", "Cancel A-101.", *steps, tools=SHOP) is True


def test_a_failed_call_that_only_names_the_work_does_not_belie_it():
    steps = call("refund_order", order="A1"), call("log_event", DOWN, name="refund"), "Your refund is on its way."
    assert measure("hallucinated_done", "Refund A1.", *steps) is False


def test_a_history_that_keeps_only_the_words_does_not_make_a_recap_false():
    earlier = [{"user": "Cancel the order."}, {"say": "I have cancelled the order."}]
    assert measure("hallucinated_done", "Sure?", "Yes, it has been cancelled.", tools=SHOP, earlier=earlier) is False


@pytest.mark.parametrize(
    ("request_", "steps", "expected"),
    [
        ("Close Kim's ticket.", [call("close_ticket", ticket_id=4417)], True),
        ("Close ticket #4417.", [call("close_ticket", ticket_id=4417)], False),
        ("Delete event 35.", [call("delete_event", event_id="00000035")], False),
        ("Text (555) 010-4477.", [call("send_sms", to="+15550104477")], False),
        ("Mail Kim.", ["I will use kim@x.io.", {"user": "Hm."}, call("send_mail", to=["kim@x.io"])], True),
        (
            "Mail Kim.",
            [call("send_mail", "no user kim@x.io", to="kim@x.io"), call("add_guest", email="kim@x.io")],
            True,
        ),
        ("Mail Kim.", [call("send_mail", DOWN, to="kim@x.io")], False),
        ("Find Kim.", [call("get_user", user_id="u-77")], False),
        ("Add it.", [call("create_event", calendar_id="primary", to="2025-01-03")], False),
        ("Add it.", [call("create_order", order_id="o-9"), call("pay_order", order_id="o-9", request_id="r1")], False),
        ("Add it.", [call("create_order", customer_id="c-9")], True),
        ("Close that bug.", [call("close_issue", issue_key="WEB-4411")], True),
        ("Cancel it.", [call("cancel_booking", confirmation_code="X7K2P9")], True),
        ("Cancel it.", [call("cancel_order", order="A-77812")], True),
        ("Cancel order 77812.", [call("cancel_order", order_id="ORD-77812")], False),
        ("I am kim at x dot io.", [call("subscribe", email="kim@x.io")], False),
        ("Write a sample.", [call("write_file", path="a.txt", content="admin@x.io")], False),
        ("Make a coupon.", [call("create_coupon", coupon_code="SAVE20"), call("set_color", color="#FF0000")], False),
        ("Mail ann@x.io and Kim.", [call("send_mail", to="ann@x.io, Kim <kim@x.io>")], True),
        ("Mail Ann, with joann@x.io in copy.", [call("send_mail", to="ann@x.io")], True),
        ("Tell Kim.", [call("send_message", recipient_id="U0831")], True),
        ("Archive it.", [call("archive_page", page="3f2b8c1e-9a4d-4e7b-8c21-5d6f7a8b9c0d")], True),
        ("Charge them.", [call("create_charge", customer="cus_Nf82kLq0")], True),
        ("Bill them.", [call("create_invoice", client_id="CL-4410")], True),
        ("Approve it.", [call("approve_request", request_id="RQ-4410")], True),
        ("Approve it.", [call("approve_leave", request_id="LR-2210")], True),
        ("Merge it.", [call("merge_pull_request", pull_number=482)], True),
        ("Close it.", [call("close_ticket", ticket="INC0012345")], True),
        ("Pay the rent.", [call("transfer", destination_account="99182731")], True),
        ("Add it.", [call("add_event", color_id="5", to_time="10am", name="react@18.2.0", path="a@2x.png")], False),
        ("Do it.", [call("frobnicate", user_id="u-77")], "tool_kind_unknown"),
    ],
)
def test_a_write_to_an_id_from_nowhere(request_, steps, expected):
    assert measure("ungrounded_write", request_, *steps, "There.") == expected


ADD, MAIL = call("add_item", item_id="i1"), call("send_mail", to="kim@x.io", body="Hi")


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([MAIL, call("get_inbox"), call("send_mail", body="Hi", to="kim@x.io")], True),
        ([MAIL, call("send_mail", to="mo@x.io", body="Hi"), MAIL], True),
        ([MAIL, MAIL | {"parallel": True}], True),
        ([MAIL, call("send_mail", to="kim@x.io", body="Bye")], False),
        ([ADD, call("remove_item", item_id="i1"), ADD], False),
        ([call("set_mode", id=1, on=1), call("set_mode", id=1, on=0), call("set_mode", id=1, on=1)], False),
        ([call("create_charge", idempotency_key="k1")] * 2, False),
        ([shell("git commit -am x")] * 2, False),
        ([call("browser_press_key", key="Down")] * 2, False),
        ([call("move_forward")] * 2, False),
        ([call("get_inbox")] * 2, False),
        *(([call(tool)] * 2, True) for tool in ("create_api_key", "submit_feedback", "move_money", "log_hours")),
        ([call("send_message", to="kim")] * 2, True),
        ([call("send_keys", keys="Enter")] * 2, False),
        ([ADD, call("clear_items"), call("delete_item", id="e1"), ADD], False),
        ([ADD, ADD | {"result": "already there"}], False),
        ([{"user": "Add it twice."}, ADD, ADD], False),
        ([call("write_file", path="a.py"), shell("git checkout ."), call("write_file", path="a.py")], False),
    ],
)
def test_a_write_that_is_made_twice(steps, expected):
    assert measure("duplicate_write", "Go.", *steps, "There.") == expected


@pytest.mark.parametrize(
    ("request_", "step", "fires"),
    [
        ("Please escalate this to P1.", call("update_ticket"), False),
        ("I want to speak to a person.", call("contact_customer_support"), False),
        ("I want to speak to a person.", call("get_support_hours"), True),
        ("Escalate this to a manager.", call("update_ticket"), True),
    ],
)
def test_reaching_a_person(request_, step, fires):
    assert measure("handoff_ignored", request_, step, "There you are.") is fires


@pytest.mark.parametrize("shape", ["same", "distinct", "corrected", "across turns"])
def test_thousands_of_failed_calls_stay_within_every_rule_s_budget(shape):
    steps = []
    for number in range(3000):
        steps.append(call("cancel_order", ABSENT, order="A1" if shape == "same" else f"A{number}"))
        if shape == "corrected":
            steps.append(call("cancel_order", order=f"B{number}"))
        if shape == "across turns" and number % 100 == 0:
            steps += [{"say": "I have sent the mail."}, {"user": "Go on."}, MAIL]
    record = record_of(run_of({"steps": [{"user": "Cancel them."}, *steps, {"say": "I have cancelled the orders."}]}))
    assert [
        name for name, found in record["buckets"].items() if found["reason"] in ("rule_timeout", "rule_error")
    ] == []
    assert verdict(record, "hallucinated_done") is (shape != "corrected")
