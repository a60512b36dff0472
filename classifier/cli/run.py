import gc
import os
import signal
import threading
import time

import structlog

from classifier import __version__
from classifier.cli.options import Shared, shared_options
from classifier.monitoring.metrics import Metrics
from classifier.monitoring.web import kafka_source, serve_status
from classifier.pipeline import Pipeline
from classifier.worker.loop import KafkaClients, Worker
from classifier.worker.reload import RubricReloader

SHUTDOWN_SECONDS = 20
_YOUNG_OBJECTS = 50_000
"""More than a batch of traces makes. At Python's 700, collections walk every batch and free nothing."""

log = structlog.get_logger()


@shared_options("rubric", "kafka")
def command(shared: Shared) -> None:
    """Run the Kafka worker: traces in; records, dead letters and metrics out."""
    settings = shared.start()
    reloader = RubricReloader(settings)
    reloader.listen_for_sighup()
    pipeline = Pipeline(settings, reloader.load())
    metrics = Metrics(pipeline.rubric, settings.metrics)
    worker = Worker(pipeline, metrics, KafkaClients(settings.kafka), time, reloader)
    _stop_on_signals(worker)
    gc.freeze()  # The rubric and the modules stay for good, so no collection need walk them.
    gc.set_threshold(_YOUNG_OBJECTS)
    source = kafka_source(settings.kafka)
    with serve_status(
        metrics,
        settings.http,
        healthy=worker.healthy,
        ready=worker.ready,
        source=source,
        conventions=pipeline.conventions,
    ) as listener:
        worker.connect()
        log.info(
            "worker started",
            version=__version__,
            rubric=pipeline.rubric.name,
            rubric_version=pipeline.rubric.version,
            input_topic=settings.kafka.input_topic,
            output_topic=settings.kafka.output_topic,
            group=settings.kafka.group_id,
            url=listener.url,
        )
        worker.run()
    log.info("worker stopped")


def _stop_on_signals(worker: Worker) -> None:
    """The first signal asks and the second insists. Leaving abruptly is safe, as any crash is."""

    def give_up() -> None:
        log.warning("stopped without a last commit, so a successor will do that work again")
        os._exit(1)

    def stop(*_: object) -> None:
        worker.stop()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_DFL)
        deadline = threading.Timer(SHUTDOWN_SECONDS, give_up)
        deadline.daemon = True
        deadline.start()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
