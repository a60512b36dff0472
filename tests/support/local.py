"""The installed `local` command, running."""

import gzip
import http.client
import json
import os
import signal
import subprocess
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.request import urlopen

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.support.command import COMMAND
from tests.support.servers import wait_for

PROTOBUF = {"Content-Type": "application/x-protobuf"}
JSON = {"Content-Type": "application/json"}


@dataclass
class Local:
    process: subprocess.Popen
    stdout: Path
    stderr: Path
    endpoint: str
    page: str

    def post(self, body, headers=PROTOBUF, path="/v1/traces", method="POST"):
        with closing(http.client.HTTPConnection(self.endpoint.removeprefix("http://"), timeout=120)) as connection:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            return response.status, response.headers, response.read()

    def get(self, path):
        with urlopen(self.page + path, timeout=120) as response:
            return response.read().decode()

    def lines(self):
        return self.stdout.read_text().splitlines()

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        return self.process.wait(120)


@contextmanager
def running_local(folder, *arguments, **environment):
    stdout, stderr = folder / "stdout", folder / "stderr"
    environment = {**os.environ, "CLASSIFIER_HTTP__PORT": "0", **environment}
    with stdout.open("wb") as out, stderr.open("wb") as err:
        process = subprocess.Popen(
            [COMMAND, "local", "--port", "0", *arguments], stdout=out, stderr=err, env=environment
        )
    try:
        wait_for(lambda: stderr.read_text().endswith("\n") or process.poll() is not None, "local to listen")
        assert process.poll() is None, stderr.read_text()
        started = json.loads(stderr.read_text().splitlines()[0])
        yield Local(process, stdout, stderr, started["endpoint"], started["page"])
    finally:
        process.kill()
        process.wait()


def capture(path):
    return gzip.decompress(path.read_bytes())


def one_span_each(data):
    for resource in ExportTraceServiceRequest.FromString(data).resource_spans:
        for scope in resource.scope_spans:
            for span in scope.spans:
                request = ExportTraceServiceRequest()
                request.resource_spans.add(resource=resource.resource).scope_spans.add(scope=scope.scope, spans=[span])
                yield request.SerializeToString()


def trace_id_of(data):
    return ExportTraceServiceRequest.FromString(data).resource_spans[0].scope_spans[0].spans[0].trace_id.hex()
