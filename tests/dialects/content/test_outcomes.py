"""A call that did not do the work is no success, however its result says so."""

import pytest

from classifier.dialects.content.calls import new_call, set_outcome, unwrapped
from classifier.dialects.content.errors import Error
from classifier.dialects.content.said import Response
from classifier.dialects.content.values import Truncation
from classifier.model.missing import Missing
from classifier.model.tools import purposes_of


def outcome(tool, result, arguments=None, error=None):
    call = new_call(tool, 0)
    call.arguments = arguments or {}
    shown = None if result is None else unwrapped(Response(None, result))
    set_outcome(call, shown, error, Truncation(()), recorded=True)
    return "unknown" if isinstance(call.outcome, Missing) else call.outcome


def called_fine(text):
    return {"content": [{"type": "text", "text": text}], "isError": False}


@pytest.mark.parametrize(
    ("tool", "result", "arguments", "expected"),
    [
        ("reserve_table", {"available": False}, None, "failed"),
        ("disable_listing", {"available": False}, None, "ok"),
        ("book_room", {"success": True, "available": False}, None, "ok"),
        ("update_issue", {"status": "needs_info"}, {"status": "needs_info"}, "ok"),
        ("update_issue", {"status": "Needs Info"}, {"status": "needs info"}, "unknown"),
        ("create_pull_request", {"number": 4, "state": "awaiting_review"}, None, "unknown"),
        ("reserve_table", {"status": "awaiting_payment"}, None, "unknown"),
        ("place_order", {"status": "awaiting_shipment"}, None, "ok"),
        ("send_transfer", {"status": "otp_required"}, None, "paused"),
        ("update_salary", "Change sent to the HR director for approval.", None, "paused"),
        ("create_shipment", "Which address should I use?", None, "unknown"),
        ("cancel_flight", "The customer chose not to go ahead.", None, "cancelled"),
        ("bash", "[ERROR] Failed to execute goal", {"command": "mvn package | tail"}, "failed"),
        ("bash", "! [rejected]\nerror: failed to push", {"command": "git push 2>&1 | tail"}, "failed"),
    ],
)
def test_work_that_did_not_go_through(tool, result, arguments, expected):
    assert outcome(tool, result, arguments) == expected


REFUSALS = [
    ("tracker.create_task", "Owner address not valid. Please choose from the team."),
    ("create_event", "Start time not provided."),
    ("create_task", "Missing task details."),
    ("create_chart", "Kind must be one of 'bar', 'line'"),
    ("delete_event", "Event not found."),
    ("cancel_order", "The order has shipped and cannot be cancelled."),
    ("cancel_order", "Only pending orders can be cancelled."),
    ("transfer_funds", "Insufficient balance."),
    ("book_table", "That slot is no longer available; we are fully booked."),
    ("sendInvoice", "You don't have permission to send invoices."),
    ("scale_cluster", "Refusing to scale db: it is protected. Nothing was changed."),
    ("update_record", "No record with that id."),
    ("update_record", "Error: the record is locked"),
    ("book_seat", "Seat 14C is already taken."),
    ("book_seat", "Booking rejected by the airline"),
    ("book_seat", "Booking window closed."),
    ("book_seat", "Duplicate booking"),
    ("refund", "OrderNotFound('order B-404 not found')"),
    ("update_rows", "0 rows affected"),
    ("get_visits", "End date not provided."),
    ("crm", "Stage not valid."),
    ("mail.find", "mail.find is not a valid tool, try one of [mail.search]."),
    ("create_task", "Board not valid. Please choose from: " + ", ".join(f"'board {n}'" for n in range(60))),
]


@pytest.mark.parametrize("wrap", [str, called_fine, lambda text: {"message": text}, lambda text: {"result": text}])
@pytest.mark.parametrize(("tool", "text"), REFUSALS)
def test_a_refusal_in_plain_words_is_a_failure(tool, text, wrap):
    assert outcome(tool, wrap(text)) == "failed"


@pytest.mark.parametrize(
    ("tool", "result", "expected"),
    [
        ("send_email", "Email sent successfully.", "ok"),
        ("send_email", "Sent. No further action is required.", "ok"),
        ("create_ticket", "Ticket 'Cannot log in' created.", "ok"),
        ("create_task", "00000412", "ok"),
        ("reject_request", "Request rejected.", "ok"),
        ("lock_doors", "Doors locked", "ok"),
        ("write_file", "wrote 12 bytes to /srv/not/found.txt", "ok"),
        ("import_rows", "40 rows imported, 0 failed.", "ok"),
        ("search_events", "No events found.", "ok"),
        ("get_policy", "A passport is required. Pets must be in a box.", "ok"),
        ("validate_email", "Address not valid.", "ok"),
        ("get_weather", "Sunny, 21 degrees", "ok"),
        ("get_request", {"status": "pending_approval"}, "ok"),
        ("update_claim", {"status": "approved"}, "ok"),
        ("reject_claim", {"status": "rejected"}, "ok"),
        ("create_contact", {"data": {"createContact": {"id": "c9", "userErrors": []}}, "errors": []}, "ok"),
        ("update_doc", {"matched_count": 1, "modified_count": 0}, "ok"),
        ("close_plan", {"status": "cancelled"}, "ok"),
        # Fields that say no
        ("update_doc", {"matched_count": 0, "modified_count": 0}, "failed"),
        ("book_seat", {"success": "false"}, "failed"),
        ("charge_card", {"status": "declined", "code": "do_not_honor"}, "failed"),
        ("update_user", {"updated": False}, "failed"),
        (
            "create_contact",
            {"data": {"createContact": None}, "errors": [{"message": "taken"}], "extensions": {}},
            "failed",
        ),
        ("graphql", {"data": {"a": None, "b": None}, "errors": [{"message": "no"}]}, "failed"),
        ("graphql", {"data": {"productCreate": {"product": None, "userErrors": [{"message": "no"}]}}}, "failed"),
        ("graphql", {"data": {"a": 1, "b": None}, "errors": [{"message": "no"}]}, "unknown"),
        # Declined, or cut off
        ("pay_bonus", "The reviewer rejected this call.", "cancelled"),
        ("drop_table", "Error: blocked by the data retention policy", "cancelled"),
        ("drop_table", {"status": "denied_by_user"}, "cancelled"),
        ("deploy", {"error": "Approval was denied"}, "cancelled"),
        ("researcher", "Agent stopped due to iteration limit or time limit.", "cancelled"),
        ("book_seat", {"approved": False}, "cancelled"),
        ("book_seat", {"action": "decline"}, "cancelled"),
        ("book_seat", {"status": "cancelled"}, "cancelled"),
        # Waiting
        ("book_seat", "Sent to your manager for approval.", "paused"),
        ("book_seat", "Please authorize access by visiting https://id.example/start", "paused"),
        ("issue_refund", {"status": "awaitingApproval", "ticket": "t-1"}, "paused"),
        ("issue_refund", {"requires_confirmation": True}, "paused"),
        ("issue_refund", "The refund is pending a manager's approval.", "paused"),
        ("delete_layer", {"error": "This tool needs confirmation before it runs"}, "paused"),
        ("send_email", "Please sign in to continue: visit https://id.example/start", "paused"),
        ("taxi_agent", {"kind": "task", "status": {"state": "auth-required"}}, "paused"),
        ("issue_refund", "Refund issued. No approval is required.", "ok"),
        ("send_email", {"error": "401 Unauthorized: authentication required"}, "failed"),
        ("create_expense", {"id": "e1", "status": "pending_approval"}, "unknown"),
        # Words that we cannot read, or that show no sign
        ("save_note", "Speicherfehler: Die Datenbank konnte nicht geöffnet werden.", "unknown"),
        ("save_note", "Fehlgeschlagen", "unknown"),
        ("save_note", "保存失败", "unknown"),
        ("get_order", "No se pudo encontrar el pedido.", "unknown"),
        ("get_order", {"message": "Заказ не найден"}, "unknown"),
        ("book_room", "The calendar is in maintenance.", "unknown"),
        ("book_room", "Request ignored", "unknown"),
    ],
)
def test_what_a_result_says_of_its_call(tool, result, expected):
    assert outcome(tool, result) == expected


def test_a_result_that_repeats_an_argument_is_not_read_by_its_words():
    assert outcome("add_reminder", "Added: do not call before nine", {"text": "do not call before nine"}) == "ok"
    assert outcome("update_claim", {"status": "rejected"}, {"status": "rejected"}) == "ok"


@pytest.mark.parametrize(
    ("command", "output", "expected"),
    [
        ("cargo build 2>&1 | tail -5", "error: could not compile `tally`", "failed"),
        ("cd web && npm run build | head -40", "src/a.ts(3,1): error TS2304: Cannot find name", "failed"),
        ("python -m pytest -q | tee log", "2 failed, 9 passed in 0.4s", "failed"),
        ("./gradlew test || true", "BUILD FAILED in 3s", "failed"),
        ("make 2>&1 | tail", "make: *** [all] Error 2", "failed"),
        ("pytest | tail -1", "12 passed, 0 failed", "ok"),
        ("cat old.log | tail", "2 failed, 9 passed", "ok"),
        ("grep -r pytest . | head", "notes.txt: 2 failed", "ok"),
        ("pytest -q", "expected: 2 failed", "ok"),
    ],
)
def test_a_failed_build_behind_a_pipe(command, output, expected):
    assert outcome("bash", {"exit_code": 0, "stdout": output}, {"command": command}) == expected


@pytest.mark.parametrize(
    ("kind", "message", "expected"),
    [
        ("HandoffFinished", "A colleague has the chat", "handoff"),
        ("support.TransferToHuman", "", "handoff"),
        ("HandoffError", "the queue is closed", "failed"),
        ("HandoffException", "no agent is available", "failed"),
        ("ToolApprovalRequired", "", "paused"),
        ("CallerHungUp", "", "cancelled"),
        ("RuntimeError", "the caller hung up", "cancelled"),
    ],
)
def test_a_signal_is_no_failure(kind, message, expected):
    assert outcome("handoff", None, error=Error(kind, message)) == expected


@pytest.mark.parametrize(
    ("command", "purposes"),
    [
        ("CI=1 timeout 60 python3 -m pytest -x tests/", {"test"}),
        ("git add -A && git commit -m 'make tests pass' && git push", {"commit", "push"}),
        ("go test ./... ; go vet ./...", {"test", "lint"}),
        ("ls tests; cat Makefile | grep make", set()),
    ],
)
def test_what_a_command_is_for(command, purposes):
    assert purposes_of(command) == purposes


@pytest.mark.parametrize(
    ("tool", "result", "expected"),
    [
        ("add_member", "Channel is archived", "unknown"),
        ("archive_channel", "Channel is archived", "ok"),
        ("change_seat", "Seat 4A is assigned to another passenger.", "unknown"),
        ("delete_bucket", "Bucket deleted. This cannot be undone.", "ok"),
        ("create_shipment", {"status": "out_of_stock"}, "failed"),
        ("delete_bucket", "Are you sure? Call again with confirm=true.", "paused"),
        ("transfer", "Enter the code sent to your phone to finish.", "paused"),
        ("grant_role", "An approval request was sent to the security team.", "paused"),
        ("grant_role", {"status": "queued_for_approval"}, "paused"),
        ("grant_role", "The user clicked Deny.", "cancelled"),
        ("transfer", {"status": "denied", "by": "reviewer"}, "cancelled"),
        ("delegate_task", {"status": "max_turns_reached"}, "cancelled"),
        ("cancel_order", "Order 8 cancelled by user.", "ok"),
        ("cancel_order", "Tool call cancelled by user.", "cancelled"),
    ],
)
def test_a_word_in_the_past_is_not_always_a_success(tool, result, expected):
    assert outcome(tool, result) == expected
