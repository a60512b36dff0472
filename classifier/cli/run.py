"""`trace-classifier run`: the Kafka worker."""

import os
import threading
import time

import structlog

from classifier import __version__
from classifier.cli.options import Shared, shared_options, stop_on_signals
from classifier.model.heap import tune_for_batches
from classifier.monitoring.metrics import Metrics
from classifier.monitoring.web import kafka_source, serve_status
from classifier.pipeline import Pipeline
from classifier.worker.loop import KafkaClients, Worker
from classifier.worker.reload import RubricReloader

SHUTDOWN_SECONDS = 20

log = structlog.get_logger()


@shared_options("rubric", "kafka")
def run(shared: Shared) -> None:
    """Run the Kafka worker: traces in; records, dead letters and metrics out."""
    settings = shared.start()
    reloader = RubricReloader(settings)
    reloader.listen_for_sighup()
    pipeline = Pipeline(settings, reloader.load())
    metrics = Metrics(pipeline.rubric, settings.metrics)
    worker = Worker(pipeline, metrics, KafkaClients(settings.kafka), time, reloader)
    stop_on_signals(lambda: _stop(worker))
    tune_for_batches(50_000)
    probes = {"healthy": worker.healthy, "ready": worker.ready}
    source = kafka_source(settings.kafka)
    with serve_status(metrics, settings.http, **probes, source=source, conventions=pipeline.conventions) as listener:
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


def _stop(worker: Worker) -> None:
    """Asks the worker to stop, and ends the process if it takes too long. That is safe, as any crash is."""

    def give_up() -> None:
        log.warning("stopped without a last commit, so a successor will do that work again")
        os._exit(1)

    worker.stop()
    deadline = threading.Timer(SHUTDOWN_SECONDS, give_up)
    deadline.daemon = True
    deadline.start()
