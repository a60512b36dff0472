"""`trace-classifier classify`: files in, records out."""

import sys
from collections.abc import Callable, Iterator
from contextlib import nullcontext

from classifier.cli.options import FeedbackOutputOption, FilesArgument, Shared, shared_options
from classifier.cli.reading import Reading, by_reason
from classifier.files.output import check_feedback_output, line_writer, write
from classifier.files.spool import Placed
from classifier.model.errors import Rejected
from classifier.model.feedback import encode_feedback
from classifier.model.heap import tune_for_batches
from classifier.model.prose import plural
from classifier.model.reasons import SKIPPED, SkippedTraces
from classifier.model.record import encode_record
from classifier.pipeline import Pipeline

_BATCH_BYTES = 1024 * 1024
_MAX_SCOPES = 5
_MAX_SCOPE_LENGTH = 100


@shared_options("rubric")
def classify(shared: Shared, files: FilesArgument, feedback_output: FeedbackOutputOption = None) -> None:
    """Classify trace files, and print one JSON record for each agent run."""
    settings = shared.start(logs=False)
    reading = Reading(files, settings.limits)
    pipeline = Pipeline(settings)
    tune_for_batches(20_000)
    check_feedback_output(feedback_output, reading.paths)
    with line_writer(feedback_output, "--feedback-output") if feedback_output else nullcontext() as write_feedback:
        summary = _classify(reading, pipeline, write_feedback)
    reading.finish(summary)


def _classify(reading: Reading, pipeline: Pipeline, write_feedback: Callable[[bytes], None] | None) -> str:
    """Writes the records and the warnings, and returns the summary."""
    traces = records = feedback = unwritten = 0
    skipped = SkippedTraces()
    # Records on the same terminal would tear the bar, and show progress well enough.
    for batch in _batches(reading.traces(None if sys.stdout.isatty() else "Classifying")):
        lines, results = [], pipeline.classify_many([(fragments, None) for _, fragments in batch])
        for (where, _), classified in zip(batch, results, strict=True):
            if isinstance(classified, Rejected):
                reading.reject(where, classified)
                continue
            if isinstance(classified, Exception):
                raise classified
            if write_feedback:
                feedback += len(classified.feedback)
                for each in classified.feedback:
                    write_feedback(encode_feedback(each))
            else:
                unwritten += sum(each["run_id"] is None for each in classified.feedback)
            if classified.records:
                traces += 1
                lines += [encode_record(record) + b"\n" for record in classified.records]
            elif classified.skipped:
                skipped.add(classified.skipped, classified.scopes)
        records += len(lines)
        write(b"".join(lines))
        del results, batch  # Before the next batch is read.
    for reason, count in sorted(skipped.by_reason.items()):
        if SKIPPED[reason].cure:
            print(_warning(reason, count, skipped.scopes(reason)), file=sys.stderr)
    parts = [f"{plural(records, 'record')} from {plural(traces, 'trace')}"]
    if write_feedback:
        parts.append(plural(feedback, "feedback record"))
    if unwritten:
        parts.append(f"{plural(unwritten, 'evaluation')} of runs elsewhere, which --feedback-output would write")
    if skipped.by_reason:
        parts.append(f"skipped {by_reason(skipped.by_reason, 'trace')}")
    return "; ".join(parts)


def _batches(traces: Iterator[Placed]) -> Iterator[list[Placed]]:
    """The traces, about a megabyte at a time, for `classify_many`. One that stayed on disk ends its batch."""
    batch, size = [], 0
    for where, fragments in traces:
        batch.append((where, fragments))
        size += sum(len(one.payload) + 4096 for one in fragments) if type(fragments) is list else _BATCH_BYTES
        if size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    yield batch


def _warning(reason: str, count: int, scopes: list[str]) -> str:
    """The warning for agent-like traces that gave no run. A scope's name is the trace's own text, so it is quoted."""
    names = [ascii(name[:_MAX_SCOPE_LENGTH]) for name in scopes[: _MAX_SCOPES + 1]]
    listed = ", ".join(names[:_MAX_SCOPES] + ["..."] * (len(names) > _MAX_SCOPES)) or "not named"
    meaning, cure = SKIPPED[reason]
    return (
        f"warning: no record for {plural(count, 'trace')} that may be an agent's ({reason}). {meaning}.\n"
        f"  Instrumentation scope: {listed}\n"
        f"  Cure: {cure}."
    )
