import threading
import time

import pytest
from kafka import KafkaConsumer
from kafka.errors import KafkaConnectionError

from classifier.config.settings import Settings
from classifier.model.errors import UsageError
from classifier.monitoring.metrics import Metrics
from classifier.monitoring.web import create_app
from classifier.pipeline import Pipeline
from classifier.worker.loop import KafkaClients, Worker
from tests.assemble.feeding import rubric
from tests.support.servers import wait_for
from tests.worker.traces import message, run_spans, trace_id

pytestmark = pytest.mark.server


def test_healthz_fails_while_the_poll_loop_is_stuck(site, monkeypatch):
    settings = Settings(kafka=site.kafka_settings(stall_seconds=2), assembly={"grace_seconds": 0})
    pipeline, stuck, release = Pipeline(settings), threading.Event(), threading.Event()
    classify = pipeline.classify_many
    monkeypatch.setattr(pipeline, "classify_many", lambda traces: (stuck.set(), release.wait(), classify(traces))[2])
    metrics = Metrics(pipeline.rubric, settings.metrics)
    worker = Worker(pipeline, metrics, KafkaClients(settings.kafka), time)
    web = create_app(metrics, settings.http, healthy=worker.healthy, ready=worker.ready).test_client()
    assert web.get("/readyz").status_code == 503
    (thread := threading.Thread(target=worker.run)).start()
    try:
        wait_for(lambda: web.get("/readyz").status_code == web.get("/healthz").status_code == 200, "a good start")
        site.send(trace_id(1), message(*run_spans(trace_id(1))))
        assert stuck.wait(60)
        wait_for(lambda: "poll loop" in web.get("/healthz").text, "the stall to show")
        assert web.get("/healthz").status_code == 503
        release.set()
        assert len(site.records(1)) == 1
        wait_for(lambda: web.get("/healthz").status_code == 200, "health to return")
    finally:
        release.set()
        worker.stop()
        thread.join()


def test_a_connection_that_breaks_at_start_up_is_tried_again_until_the_timeout(site, monkeypatch):
    attempts = []

    def broken(*_):
        attempts.append(1)
        raise KafkaConnectionError("reset by peer")

    monkeypatch.setattr("classifier.worker.loop.ensure_topics", broken)
    pipeline = Pipeline(Settings(kafka=site.kafka_settings(connect_timeout_seconds=3)))
    with pytest.raises(UsageError, match="reset by peer"):
        Worker(
            pipeline, Metrics(pipeline.rubric, pipeline.settings.metrics), KafkaClients(pipeline.settings.kafka), time
        ).connect()
    assert len(attempts) > 1


def test_readyz_fails_while_the_broker_is_gone_and_then_traces_wait_longer(secure, own_site):
    trace = trace_id(1)
    *children, root = run_spans(trace)
    own_site.send(trace, message(*children))
    worker = own_site.start(assembly__outage_grace_seconds=12)
    worker.reaches("classifier_messages_total", 1)
    secure.node.kill()
    try:
        wait_for(lambda: worker.get("/readyz")[0] == 503, "the outage to show")
        assert worker.get("/healthz")[0] == 200
        time.sleep(3)  # With the restart, long enough to count as an outage.
    finally:
        secure.node.start()
    worker.until_ready()
    # As a Collector delivers what it held back: another run's root comes three graces before its spans.
    *held_back, early_root = run_spans(other := trace_id(2))
    own_site.send(trace, message(root))
    own_site.send(other, message(early_root)).get(60)
    time.sleep(3)
    own_site.send(other, message(*held_back))
    assert [(record["complete"], record["usage"]["model_calls"]) for record in own_site.records(2)] == [(True, 2)] * 2
    assert "Traceback" not in worker.log


@pytest.mark.parametrize("method", ["poll", "committed", "group_metadata"])
def test_an_error_that_is_none_of_kafka_s_does_not_end_the_worker(site, monkeypatch, method):
    faults, real = [KeyError("surprise")], getattr(KafkaConsumer, method)

    def faulty(*arguments, **options):
        if faults:
            raise faults.pop()
        return real(*arguments, **options)

    monkeypatch.setattr(KafkaConsumer, method, faulty)
    site.send(trace_id(1), message(*run_spans(trace_id(1)))).get(30)
    pipeline = Pipeline(Settings(kafka=site.kafka_settings(), assembly={"grace_seconds": 0}), rubric())
    metrics = Metrics(pipeline.rubric, pipeline.settings.metrics)
    worker = Worker(pipeline, metrics, KafkaClients(pipeline.settings.kafka), time)
    (thread := threading.Thread(target=worker.run)).start()
    try:
        wait_for(lambda: not faults, "the fault")
        assert len(site.records(1)) == 1
    finally:
        worker.stop()
        thread.join()
