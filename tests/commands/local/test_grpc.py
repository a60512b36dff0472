import json
import socket
import sys

import grpc
import pytest

from classifier.commands.local.receiver import serve_grpc
from classifier.config.settings import LimitSettings
from classifier.model.errors import UsageError
from tests.support.command import run_command, run_process
from tests.support.local import capture, one_span_each, running_local
from tests.support.paths import CAPTURES

LOOP = CAPTURES / "pydantic_ai" / "loop.on.pb.gz"


def test_exports_over_grpc_give_the_records_of_classify_and_bad_ones_a_named_refusal(tmp_path):
    with running_local(tmp_path, CLASSIFIER_LIMITS__MAX_MESSAGE_BYTES="100000") as local:
        address = json.loads(local.stderr.read_text().splitlines()[0])["grpc_endpoint"].removeprefix("http://")
        with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)], grpc.Compression.Gzip) as channel:

            def export(body, service="trace.v1.TraceService"):
                return channel.unary_unary(f"/opentelemetry.proto.collector.{service}/Export")(body, timeout=120)

            assert {export(message) for message in one_span_each(capture(LOOP))} == {b""}
            assert export(b"") == export(b"", "logs.v1.LogsService") == b""
            assert b"discarded" in export(b"", "metrics.v1.MetricsService")
            for body, cause in ((b"no trace", "unknown_format"), (bytes(100_001), "too_large")):
                with pytest.raises(grpc.RpcError) as refusal:
                    export(body)
                assert refusal.value.code() == grpc.StatusCode.INVALID_ARGUMENT
                assert cause in refusal.value.details()
        assert address in local.get("/")
        assert local.stop() == 0
    assert local.lines() == run_command("classify", LOOP).stdout.splitlines()


def test_a_grpc_port_that_was_asked_for_and_is_taken_is_one_line():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run_process("local", "--port", 0, "--grpc-port", taken.getsockname()[1])
    [line] = done.stderr.splitlines()
    assert (done.returncode, "already in use" in line, "--grpc-port" in line) == (2, True, True)


def test_without_the_extra_the_error_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "grpc", None)
    with (
        pytest.raises(UsageError, match=r"trace-classifier\[grpc\]"),
        serve_grpc(None, LimitSettings(), "127.0.0.1", 0),
    ):
        pass
