"""`trace-classifier serve`: the page for a whole fleet, or for files."""

import shlex
import signal
from contextlib import suppress
from typing import Annotated

import structlog
import typer

from classifier.analysis.sources.reader import TOPIC_PREFIX
from classifier.cli.options import Shared, option, shared_options
from classifier.cli.reading import Reading
from classifier.cli.reporting import SourcesArgument
from classifier.cli.traces import Traces
from classifier.commands.serve import PORT, Server
from classifier.commands.serve.steps import StepFinder
from classifier.model.heap import tune_for_batches
from classifier.pipeline import Pipeline

_TRACES_HELP = "Where examples' steps are, if not in SOURCE or the input topic: trace files or kafka:TOPIC. Repeatable."


@shared_options("rubric", "kafka")
def serve(
    shared: Shared,
    sources: SourcesArgument,
    since: Annotated[
        str | None, option("TIME", "Runs that ended since this time or age. By default 7d, and all of a file.")
    ] = None,
    traces: Annotated[list[str] | None, option("SOURCE", _TRACES_HELP)] = None,
    show_content: Annotated[
        bool, typer.Option("--show-content", help="Show messages, arguments and results to whoever opens the page.")
    ] = False,
    host: Annotated[str | None, option("ADDRESS", "By default http.host, or loopback.")] = None,
    port: Annotated[int | None, option("N", f"By default http.port if set, or {PORT}.")] = None,
) -> None:
    """Serve the page from records and feedback: kafka: for the whole fleet, or files for an evaluation."""
    settings = shared.start({"http.host": host, "http.port": port}, defaults={"http.port": PORT})
    pipeline, start = Pipeline(settings), Shared(since=since).window().since
    server = Server(pipeline, sources, start, Reading([], settings.limits).reject)
    steps = _step_finder(Pipeline(settings, pipeline.rubric), sources, traces or [], show_content)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    tune_for_batches(100_000)
    flags = shlex.split(shared.command_line([], {}))[1:]
    with suppress(KeyboardInterrupt), server.listen(settings.http, steps, flags) as page:
        structlog.get_logger().info("serving the page", url=page.url)
        server.run()


def _step_finder(pipeline: Pipeline, sources: list[str], traces: list[str], show_content: bool) -> StepFinder:
    own = [TOPIC_PREFIX if name.startswith(TOPIC_PREFIX) else name for name in sources if name != "-"]
    names = [name for name in dict.fromkeys(own) if name == TOPIC_PREFIX or Traces([name], pipeline).has_files]
    files = Traces([name for name in (*traces, *names) if not name.startswith(TOPIC_PREFIX)], pipeline)
    return StepFinder(pipeline, [*traces, *names], files.in_files, show_content)
