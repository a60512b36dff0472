import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from classifier import feedback
from classifier.config.settings import Settings
from classifier.kafka.keys import partition_for
from classifier.pipeline import Pipeline
from tests.support.servers import free_port
from tests.support.topics import create_topic, read_topic

TRACE = "0af7651916cd43dd8448eb211c80319c"


def read(message):
    pipeline = Pipeline(Settings())
    [record] = pipeline.classify(pipeline.decode(message)).feedback
    return record


@contextmanager
def endpoint(status=200):
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append((self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(status)
            self.send_header("Location", "/login")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()


def test_importing_the_package_loads_nothing_more():
    script = "import sys; before = set(sys.modules); import classifier; print(*set(sys.modules) - before)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["classifier"]


def test_it_follows_the_sdks_variables(monkeypatch):
    with endpoint() as (url, requests):
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", url + "/")
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", "x-team=chat")
        feedback(int(TRACE, 16), False, evaluator="review", score=0.25, span_id=7)
    [(path, headers, body)] = requests
    assert (path, headers["x-team"]) == ("/v1/logs", "chat")
    said = [read(body)[name] for name in ("trace_id", "span_id", "evaluator", "verdict", "score")]
    assert said == [TRACE, f"{7:016x}", "review", "fail", 0.25]


def test_each_call_counts_unless_it_repeats_an_id():
    with endpoint() as (url, requests):
        for feedback_id in (None, None, "click-1", "click-1"):
            feedback(TRACE.upper(), "👎", feedback_id=feedback_id, endpoint=url)
    ids = [read(body)["id"] for _, _, body in requests]
    assert (len(set(ids)), ids[2]) == (3, ids[3])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"trace_id": "run-7"}, "32 hex digits"),
        ({"trace_id": 0}, "outside a span"),
        ({"span_id": TRACE}, "span_id must be 16"),
        ({"verdict": None}, "a verdict or a score"),
        ({"verdict": 4}, "score="),
        ({"verdict": "It was wrong. " * 20}, "1 to 128 characters"),
        ({"score": float("nan")}, "finite"),
        ({"bootstrap_servers": "unused"}, "not both"),
        ({"endpoint": "collector:4318"}, "http://"),
    ],
)
def test_a_wrong_argument_is_named_and_nothing_is_sent(arguments, cause):
    with endpoint() as (url, requests), pytest.raises(ValueError, match=cause):
        feedback(**{"trace_id": TRACE, "verdict": "fail", "endpoint": url} | arguments)
    assert requests == []


@pytest.mark.parametrize(("status", "cause"), [(404, "`logs` pipeline"), (302, "HTTP 302"), (503, "HTTP 503")])
def test_a_refusal_is_an_error(status, cause):
    with endpoint(status) as (url, _), pytest.raises(ConnectionError, match=cause):
        feedback(TRACE, "fail", endpoint=url)


def test_a_destination_that_is_away_is_an_error():
    address = f"127.0.0.1:{free_port()}"
    for destination in ({"endpoint": f"http://{address}"}, {"bootstrap_servers": address}):
        with pytest.raises(ConnectionError, match=address):
            feedback(TRACE, "fail", timeout_seconds=0.3, **destination)


@pytest.mark.server
def test_on_kafka_it_goes_to_the_judged_traces_partition(broker, admin, name):
    feedback(TRACE, "thumbs_down", bootstrap_servers=broker.bootstrap_servers, topic=create_topic(admin, name, 5))
    [message] = read_topic(broker.bootstrap_servers, name)
    assert (message.key, message.partition) == (TRACE.encode(), partition_for(TRACE.encode(), 5))
    assert read(message.value)["verdict"] == "fail"
    with pytest.raises(ConnectionError, match=f"topic '{name}-misspelt'"):
        feedback(TRACE, "up", bootstrap_servers=broker.bootstrap_servers, topic=f"{name}-misspelt", timeout_seconds=2)
