"""`trace-classifier classify`: files in, records out."""

import sys
from collections import Counter

from classifier.cli.options import ConfigOption, FilesArgument, RubricOption, SetOption, start
from classifier.cli.reading import Reading, by_reason
from classifier.files.stdout import write
from classifier.model.errors import Rejected
from classifier.model.prose import plural
from classifier.model.record import encode_record
from classifier.pipeline import Pipeline


def command(
    files: FilesArgument, config: ConfigOption = None, rubric: RubricOption = None, assignments: SetOption = None
) -> None:
    """Classify trace files, and print one JSON record for each agent run."""
    settings = start(config, rubric, assignments)
    reading = Reading(files, settings.limits)
    pipeline = Pipeline(settings)
    traces = records = 0
    skipped: Counter[str] = Counter()
    # Records on the same terminal would tear the bar, and show progress well enough.
    for where, fragments in reading.traces(None if sys.stdout.isatty() else "Classifying"):
        try:
            classified = pipeline.classify(fragments)
        except Rejected as error:
            reading.reject(where, error)
            continue
        if classified.records:
            traces += 1
            records += len(classified.records)
            write(b"".join(encode_record(record) + b"\n" for record in classified.records))
        elif classified.skipped:
            skipped[classified.skipped] += 1
    summary = f"{plural(records, 'record')} from {plural(traces, 'trace')}"
    reading.finish(f"{summary}; skipped {by_reason(skipped, 'trace')}" if skipped else summary)
