"""A real OpenTelemetry Collector, built from Go modules into the user's cache. Run this module to build it ahead."""

import fcntl
import hashlib
import os
import shutil
import subprocess
from pathlib import Path

from tests.monitoring.stack import accepts, running
from tests.support.paths import ROOT
from tests.support.servers import free_port, unavailable

SOURCES = Path(__file__).with_name("otelcol")
# Without optimisation or debug information the cold build is shorter, and the tests send it little.
BUILD = ["go", "build", "-buildvcs=false", "-gcflags=all=-N -l -dwarf=false", "-ldflags=-s -w"]


class NoCollector(Exception):
    pass


def build_collector():
    """The binary's path. Callers that come during a build wait for it."""
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(SOURCES.iterdir()))).hexdigest()[:12]
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "trace-classifier"
    binary = cache / f"otelcol-{digest}"
    cache.mkdir(parents=True, exist_ok=True)
    with open(cache / "otelcol.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not binary.exists():
            if shutil.which("go") is None:
                raise NoCollector("Go is not on PATH, so the Collector cannot be built")
            partial = binary.with_suffix(".partial")
            environment = {**os.environ, "CGO_ENABLED": "0"}
            done = subprocess.run([*BUILD, "-o", partial], cwd=SOURCES, env=environment, capture_output=True, text=True)
            if done.returncode:
                raise NoCollector(f"the Collector did not build: {done.stderr[-1000:]}")
            partial.rename(binary)
    return binary


def running_collector(folder, site, port, config=ROOT / "deploy/collector.yaml"):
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
    command = [binary, "--config", config, "--config", folder / "quiet.yaml"]
    return running(command, folder / "collector.log", lambda: accepts(port), environment)


if __name__ == "__main__":
    try:
        print(build_collector())
    except NoCollector as error:
        raise SystemExit(f"error: {error}") from None
