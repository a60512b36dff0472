"""The demo from start to end. Progress goes to stderr and the findings to stdout."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from urllib.parse import urlsplit

from kafka.errors import KafkaError
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExporter
from pydantic import ValidationError
from rich.console import Console

from classifier.analysis.render.text import print_text
from classifier.broker import ADDRESS_VARIABLE, NoBroker, find_broker
from classifier.broker.jar_broker import LOOPBACK
from classifier.commands.demo.agents import AGENTS, ScriptRunner, endless_rounds, one_round
from classifier.commands.demo.findings import Findings
from classifier.commands.demo.services import ServePage, Service, kafka_service, local_service
from classifier.commands.serve import PORT
from classifier.config.settings import HttpSettings
from classifier.kafka.clients import Unreachable
from classifier.model.errors import UsageError
from classifier.monitoring.web import Listener
from classifier.tally.entries import CountedRun, Entry, decode_entry

ROUND_SECONDS = 3
PATIENCE_SECONDS = 120


class DemoFailed(UsageError):
    exit_code = 1


def run_demo(http: HttpSettings, keep_running: bool) -> None:
    # The user's own telemetry settings, such as a sampler or a proxy, are not meant for these agents.
    for name in [name for name in os.environ if name.startswith("OTEL_")]:
        del os.environ[name]
    os.environ["no_proxy"] = f"{LOOPBACK},{os.environ.get('no_proxy') or os.environ.get('NO_PROXY', '')}"

    with ExitStack() as stack:
        service = _start_service(stack)
        page = worker = _listen(stack, service.serve_own, http, may_move="port" not in http.model_fields_set)
        if service.serve_fleet:
            page = _listen(stack, service.serve_fleet, http.model_copy(update={"port": http.port and PORT}), True)
        runner = stack.enter_context(_script_runner(service.exporter))
        stack.callback(_say, "Cleaning up")
        _say(f"The page is at {page.url}, and the metrics at {worker.url}/metrics")
        chat = AGENTS["chat"]
        prompts = runner.converse(chat, "c-1", chat.scripts[:-1]) | runner.converse(chat, "c-2", chat.scripts[-1:])
        runs = len(prompts)
        for released in (False, True):
            plays = one_round(released, hours_ago=1 if released else 2)
            _say("A release goes out, and a tool gets stuck" if released else "Scripted agents are at work")
            began = time.monotonic()
            for number, play in enumerate(plays):
                runner.play(*play)
                time.sleep(max(0, began + ROUND_SECONDS * number / len(plays) - time.monotonic()))
            runs += len(plays)
        entries = _read_back(service, "records", lambda entry: isinstance(entry, CountedRun), runs)
        _say("All records are out, and then a user presses thumbs-down")
        *_, disliked = prompts
        service.send_feedback(disliked, "thumbs_down")
        entries += _read_back(service, "feedback records", lambda entry: entry.trace_id == disliked, 1)
        print_text(Findings(entries, service.rubric).document(service.source, prompts))
        sys.stdout.flush()
        if not keep_running:
            _say("To explore the page, run it again with --keep-running (make demo ARGS=--keep-running)")
            return
        _say("\n  ".join([f"Still running, until Ctrl-C. Open {page.url}, or try:", *service.hints]))
        with suppress(KeyboardInterrupt):
            for play in endless_rounds(released=True):
                runner.play(*play)
                _poll(service)


def send_for_ever(url: str) -> None:
    endpoint = _traces_endpoint(url)
    _say("Sending the scripted agents' traces, until Ctrl-C")
    with suppress(KeyboardInterrupt), _script_runner(OTLPSpanExporter(endpoint, timeout=5)) as runner:
        for play in endless_rounds(released=False):
            runner.play(*play)


def _traces_endpoint(url: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts._replace(path=parts.path.rstrip("/").removesuffix("/v1/traces") + "/v1/traces").geturl()
    raise UsageError("--send-to takes the URL of an OTLP/HTTP receiver, such as http://127.0.0.1:4318.")


def _start_service(stack: ExitStack) -> Service:
    try:
        broker = stack.enter_context(find_broker(_say))
        service = stack.enter_context(kafka_service(broker))
    except (NoBroker, Unreachable) as error:
        why = error if isinstance(error, NoBroker) else f"nothing answers at the address in {ADDRESS_VARIABLE}"
        _say(f"No broker: {why}.\nThe same demo runs through `local` instead, without Kafka.")
        return stack.enter_context(local_service())
    except ValidationError:
        raise UsageError(f"{ADDRESS_VARIABLE}: write it as host:port, with no scheme.") from None
    except KafkaError as error:
        cause = type(error).__name__
        raise UsageError(f"the broker will not make the demo's topics ({cause}). Check {ADDRESS_VARIABLE}.") from None
    _say(f"{broker.description}, is up at {broker.bootstrap_servers}, and the worker has started")
    return service


def _listen(stack: ExitStack, serve: ServePage, http: HttpSettings, may_move: bool) -> Listener:
    """Starts a page. With `may_move`, a port that is taken gives way to a free one."""
    try:
        return stack.enter_context(serve(http))
    except UsageError:
        if not may_move:
            raise
        return stack.enter_context(serve(http.model_copy(update={"port": 0})))


@contextmanager
def _script_runner(exporter: SpanExporter) -> Iterator[ScriptRunner]:
    processor = BatchSpanProcessor(exporter, max_queue_size=8192, schedule_delay_millis=250)
    try:
        yield ScriptRunner(processor)
    finally:
        processor.shutdown()  # type: ignore[no-untyped-call]


def _read_back(service: Service, what: str, wanted: Callable[[Entry], bool], count: int) -> list[Entry]:
    """All that comes out until `count` of the wanted entries have."""
    entries: list[Entry] = []
    deadline = time.monotonic() + PATIENCE_SECONDS
    while (found := sum(map(wanted, entries))) < count:
        if time.monotonic() > deadline:
            raise DemoFailed(f"only {found} of {count} {what} came out in {PATIENCE_SECONDS} s. See the log.")
        entries += map(decode_entry, _poll(service))
    return entries


def _poll(service: Service) -> list[bytes]:
    if service.running.done():
        service.running.result()
    return service.poll()


def _say(message: str) -> None:
    Console(stderr=True, highlight=False, soft_wrap=True).print(message, style="dim", markup=False)
