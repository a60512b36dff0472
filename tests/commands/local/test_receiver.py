import gzip
import json
import uuid
import zlib

import pytest
import zstandard
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)

from classifier.commands.local import LocalService
from classifier.commands.local.receiver import create_app
from classifier.config.settings import Settings
from classifier.monitoring.metrics import Metrics
from classifier.pipeline import Pipeline
from tests.support.local import JSON, PROTOBUF, capture, running_local
from tests.support.paths import CAPTURES
from tests.support.servers import wait_for

LIMIT = 200_000
CLEAN = CAPTURES / "pydantic_ai" / "clean.on.pb.gz"


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    settings = {"CLASSIFIER_ASSEMBLY__GRACE_SECONDS": "0", "CLASSIFIER_LIMITS__MAX_MESSAGE_BYTES": str(LIMIT)}
    with running_local(tmp_path_factory.mktemp("local"), **settings) as running:
        yield running
        assert running.stop() == 0
        assert "Traceback" not in running.stderr.read_text()


def json_export(trace_id):
    operation = {"key": "gen_ai.operation.name", "value": {"stringValue": "invoke_agent"}}
    span = {"traceId": trace_id, "spanId": "ab" * 8, "name": "agent", "attributes": [operation]}
    span |= {"startTimeUnixNano": "1700000000000000000", "endTimeUnixNano": "1700000001000000000"}
    return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}).encode()


@pytest.mark.parametrize(
    ("digit", "headers", "encode"),
    [
        ("1", {"Content-Type": "Application/JSON; charset=utf-8"}, bytes),
        ("2", {"Content-Encoding": "gzip"}, gzip.compress),
        ("3", {"Content-Encoding": "deflate"}, zlib.compress),
        ("4", {"Content-Encoding": "zstd"}, zstandard.compress),
        ("5", {}, lambda body: iter([body[:50], body[50:]])),
    ],
    ids=["charset", "gzip", "deflate", "zstd", "chunked"],
)
def test_json_is_read_however_it_is_sent(local, digit, headers, encode):
    status, answer_headers, answer = local.post(encode(json_export(digit * 32)), JSON | headers)
    assert (status, answer_headers["Content-Type"], answer) == (200, "application/json", b"{}")
    wait_for(lambda: digit * 32 in [json.loads(line)["trace_id"] for line in local.lines()], "the record")


@pytest.mark.parametrize(("body", "headers"), [(b"", PROTOBUF), (gzip.compress(b"", mtime=0), PROTOBUF), (b"{}", JSON)])
def test_an_empty_export_is_a_success(local, body, headers):
    assert local.post(body, headers)[::2] == (200, b"" if headers is PROTOBUF else b"{}")


def test_one_bad_span_is_a_partial_success(local):
    export = ExportTraceServiceRequest.FromString(capture(CLEAN))
    spans = export.resource_spans[0].scope_spans[0].spans
    spans.add(trace_id=b"short", span_id=b"12345678")
    status, _, body = local.post(export.SerializeToString())
    partial = ExportTraceServiceResponse.FromString(body).partial_success
    assert (status, partial.rejected_spans, partial.error_message.split(":")[0]) == (200, 1, "invalid_id")
    wait_for(lambda: spans[0].trace_id.hex() in local.stdout.read_text(), "the rest's record")


@pytest.mark.parametrize(
    ("body", "encoding", "status", "reason"),
    [
        (capture(CLEAN)[:-9], "identity", 400, "invalid_protobuf"),
        (gzip.compress(capture(CLEAN))[:-20], "gzip", 400, "invalid_compression"),
        (zlib.compress(capture(CLEAN))[:-20], "deflate", 400, "invalid_compression"),
        (b"plain", "deflate", 400, "invalid_compression"),
        (b"\n" * (LIMIT + 1), "identity", 413, "too_large"),
        (gzip.compress(b"\n" * LIMIT * 50), "gzip", 413, "too_large"),
        (zlib.compress(b"\n" * LIMIT * 50), "deflate", 413, "too_large"),
    ],
    ids=["cut", "cut gzip", "cut deflate", "not deflate", "large", "large gzip", "large deflate"],
)
def test_bad_input_is_refused_by_name_and_counted(local, body, encoding, status, reason):
    def counted():
        prefix = f'classifier_dead_letters_total{{reason="{reason}"}} '
        return sum(float(line.split()[1]) for line in local.get("/metrics").splitlines() if line.startswith(prefix))

    before = counted()
    answer = local.post(body, PROTOBUF | {"Content-Encoding": encoding})
    assert (answer[0], Status.FromString(answer[2]).message.split(":")[0]) == (status, reason)
    assert counted() == before + 1


@pytest.mark.parametrize("body", [b"", b'{"resourceSpans": [', b'{"hello": 1}'])
def test_bad_json_is_answered_in_json(local, body):
    status, headers, answer = local.post(body, JSON)
    assert (status, headers["Content-Type"], list(json.loads(answer))) == (400, "application/json", ["message"])


@pytest.mark.parametrize(
    ("method", "path", "headers", "status"),
    [
        ("POST", "/v1/traces", {"Content-Type": "text/plain"}, 415),
        ("POST", "/v1/traces", JSON | {"Content-Encoding": "br"}, 415),
        ("POST", "/v1/traces", JSON | {"Origin": "https://example.com"}, 403),
        ("POST", "/v1/traces", JSON | {"Origin": "null"}, 403),
        ("OPTIONS", "/v1/traces", {"Origin": "https://example.com", "Access-Control-Request-Method": "POST"}, 403),
        ("PUT", "/v1/traces", JSON, 405),
        ("POST", "/", JSON, 404),
        ("POST", "/v1/metrics", JSON, 200),
    ],
)
def test_other_requests_get_their_status_and_give_no_record(local, method, path, headers, status):
    answer = local.post(json_export("f" * 32), headers, path, method)
    assert answer[0] == status
    assert "Access-Control-Allow-Origin" not in answer[1]
    local.post(json_export(later := uuid.uuid4().hex), JSON)
    wait_for(lambda: later in local.stdout.read_text(), "a later record")
    assert "f" * 32 not in local.stdout.read_text()


def test_a_stopping_receiver_tells_the_sender_to_retry():
    settings = Settings()
    pipeline = Pipeline(settings)
    service = LocalService(pipeline, Metrics(pipeline.rubric, settings.metrics), print)
    service.stop()
    answer = (
        create_app(service, settings.limits).test_client().post("/v1/traces", data=capture(CLEAN), headers=PROTOBUF)
    )
    assert (answer.status_code, answer.headers["Retry-After"]) == (503, "1")
