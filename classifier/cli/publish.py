"""`trace-classifier publish`: files onto the input topic."""

from classifier.cli.options import BootstrapOption, ConfigOption, FilesArgument, start
from classifier.cli.reading import Reading
from classifier.kafka.publisher import open_publisher
from classifier.model.errors import Rejected
from classifier.model.prose import plural


def command(files: FilesArgument, config: ConfigOption = None, bootstrap_servers: BootstrapOption = None) -> None:
    """Put trace files on the input topic, keyed by trace id."""
    settings = start(config, flags={"kafka.bootstrap_servers": bootstrap_servers})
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
