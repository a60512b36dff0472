"""`trace-classifier publish`: files onto the input topic."""

from classifier.cli.options import FilesArgument, Shared, shared_options
from classifier.cli.reading import Reading
from classifier.kafka.publisher import open_publisher
from classifier.model.errors import Rejected
from classifier.model.prose import plural


@shared_options("kafka")
def publish(shared: Shared, files: FilesArgument) -> None:
    """Put trace files on the input topic, keyed by trace id."""
    settings = shared.start()
    reading = Reading(files, settings.limits)
    traces = 0
    with open_publisher(settings.kafka, settings.limits.max_message_bytes) as publisher:
        # A trace's parts are gathered first, so that they reach the worker together however the files spread them.
        for where, fragments in reading.traces("Publishing"):
            try:
                publisher.publish(fragments)
                traces += 1
            except Rejected as error:
                reading.reject(where, error)
    messages = plural(publisher.acknowledged, "message")
    reading.finish(f"published {plural(traces, 'trace')} in {messages} to {settings.kafka.input_topic}")
