"""The shipped error patterns, on model-written messages."""

import pytest

from tests.rubric.helpers import record_of, verdict


def measured(bucket, tool, error):
    return verdict(record_of({"steps": [{"call": tool, "error": error}]}), bucket)


@pytest.mark.parametrize(
    ("error", "fires"),
    [
        ("Unknown method 'listUser'. Did you mean 'listUsers'?", True),
        ('{"error":{"code":-32601,"message":"Method not found"}}', True),
        ("HTTP 422: app bank has no API called send_cash", True),
        ("the app has no API 'send_cash'", True),
        ("unsupported operation: frobnicate", True),
        ("Invalid method name: orders.lst", True),
        ("Could not find the endpoint '/v1/usr'", True),
        ("422 Unprocessable: unknown payment method 'btc'", False),
        ("422: invalid shipping method: drone", False),
        ("No user named 'Bob'. Did you mean 'Rob'?", False),
        ("No API key provided", False),
    ],
)
def test_a_wrong_method_is_told_from_a_wrong_value(error, fires):
    assert measured("wrong_method_422", "call_api", error) is fires


@pytest.mark.parametrize(
    ("error", "fires"),
    [
        ("tool `shell` isn't in the registry", True),
        ("No tool named 'browse' is registered", True),
        ("Could not resolve tools: browse, fetch", True),
        ("quota exceeded", False),
        ("Could not resolve host", False),
    ],
)
def test_unregistered_tools_are_told_from_other_failed_spawns(error, fires):
    assert measured("create_agent_tools_unavailable", "create_agent", error) is fires
