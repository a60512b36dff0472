"""A real OpenTelemetry Collector, with the config that we ship."""

import os

from tests.monitoring.stack import accepts, running
from tests.support.build_collector import NoCollector, build_collector
from tests.support.paths import ROOT
from tests.support.servers import free_port, unavailable


def running_collector(folder, site, port, *arguments, config=ROOT / "deploy/collector.yaml"):
    """A context manager for the Collector's process, with OTLP over HTTP on `port` and its queue in `folder`."""
    try:
        binary = build_collector()
    except NoCollector as error:
        unavailable(str(error))
    # Its own metrics would take the fixed port 8888.
    (folder / "quiet.yaml").write_text("service: {telemetry: {metrics: {level: none}}}")
    environment = os.environ | {
        "OTLP_HTTP_ADDRESS": f"127.0.0.1:{port}",
        "OTLP_GRPC_ADDRESS": f"127.0.0.1:{free_port()}",
        "KAFKA_BROKER": site.address,
        "KAFKA_TOPIC": site.input,
        "COLLECTOR_QUEUE_DIR": str(folder / "queue"),
    }
    command = [binary, "--config", config, "--config", folder / "quiet.yaml", *arguments]
    return running(command, folder / "collector.log", lambda: accepts(port), environment)
