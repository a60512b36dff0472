import gzip
import socket
import threading
from contextlib import ExitStack
from urllib.request import urlopen

import pytest
from pydantic import ValidationError

from classifier.config.settings import HttpSettings
from classifier.model.errors import UsageError
from classifier.monitoring.web import create_app, serve_status
from classifier.monitoring.web.server import MAX_CONNECTIONS
from tests.monitoring.samples import new_metrics, record


def test_probes_give_the_shells_answer_and_the_metrics_agree():
    problems = {"ready": "the broker is away"}
    probes = {"healthy": lambda: problems.get("healthy"), "ready": lambda: problems.get("ready")}
    client = create_app(new_metrics(), HttpSettings(), **probes).test_client()
    assert (client.get("/healthz").status_code, client.get("/readyz").status_code) == (200, 503)
    assert client.get("/readyz").text == "the broker is away\n"
    assert {"classifier_healthy 1.0", "classifier_ready 0.0"} <= set(client.get("/metrics").text.splitlines())

    problems = {"healthy": "the poll loop is stuck"}
    assert (client.get("/healthz").status_code, client.get("/readyz").status_code) == (503, 200)


def test_the_scrape_follows_what_the_client_accepts():
    metrics = new_metrics()
    metrics.count_records([record({"leak": True}, trace_id="a1")])
    client = create_app(metrics, HttpSettings()).test_client()
    assert "trace_id" not in client.get("/metrics").text
    accepted = {"Accept": "application/openmetrics-text;version=1.0.0", "Accept-Encoding": "gzip"}
    assert b'# {trace_id="a1"}' in gzip.decompress(client.get("/metrics", headers=accepted).data)


def test_the_port_is_free_again_after_the_block_even_with_a_client_connected():
    with serve_status(new_metrics(), HttpSettings(port=0)) as first:
        idle = socket.create_connection(("127.0.0.1", first.port))
        assert urlopen(f"{first.url}/healthz").read() == b"ok\n"
    with idle, serve_status(new_metrics(), HttpSettings(port=first.port)) as second:
        assert urlopen(f"{second.url}/readyz").read() == b"ok\n"


def test_a_taken_port_is_one_line_with_the_remedy():
    with serve_status(new_metrics(), HttpSettings(port=0)) as taken:
        message = rf"^cannot listen on 127.0.0.1:{taken.port}: the port is already in use\..*CLASSIFIER_HTTP__PORT\)\.$"
        with pytest.raises(UsageError, match=message), serve_status(new_metrics(), HttpSettings(port=taken.port)):
            pass


@pytest.mark.parametrize("url", ["javascript:alert('{trace_id}')", "https://viewer.example/trace/"])
def test_the_trace_link_must_be_a_web_address_with_a_place_for_the_id(url):
    with pytest.raises(ValidationError, match="must start with http"):
        HttpSettings(trace_url=url)


def test_idle_connections_never_block_a_probe():
    with serve_status(new_metrics(), HttpSettings(port=0)) as listener, ExitStack() as stack:
        for number in range(3 * MAX_CONNECTIONS):
            idle = stack.enter_context(socket.create_connection(("127.0.0.1", listener.port)))
            idle.sendall(b"GET /met" * (number % 2))
        assert urlopen(f"{listener.url}/healthz", timeout=60).read() == b"ok\n"


def test_scrapes_that_do_not_end_never_block_a_probe():
    metrics, started, release = new_metrics(), threading.Event(), threading.Event()

    def scrape(accept):
        started.set()
        release.wait(120)
        return b"", "text/plain"

    metrics.scrape = scrape
    with serve_status(metrics, HttpSettings(port=0)) as listener, ExitStack() as stack:
        stack.callback(release.set)
        for _ in range(3 * MAX_CONNECTIONS):
            waiting = stack.enter_context(socket.create_connection(("127.0.0.1", listener.port)))
            waiting.sendall(b"GET /metrics HTTP/1.1\r\nHost: worker\r\n\r\n")
        assert started.wait(60)
        for probe in ("healthz", "readyz"):
            assert urlopen(f"{listener.url}/{probe}", timeout=60).read() == b"ok\n"
