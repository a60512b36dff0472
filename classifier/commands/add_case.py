"""Saving a real trace as a case of a bucket."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from classifier.commands.finding import Found
from classifier.config.settings import Settings
from classifier.config.textfile import read_text
from classifier.model.errors import UsageError, did_you_mean
from classifier.model.spans import Fragment
from classifier.pipeline.rubrics import check_rubric
from classifier.pipeline.runs import RunReader
from classifier.rubric.loading.editing import with_case

NEW_RUBRIC = "format: 1\nextends: default\n"


def add_case(
    rubric: Path, bucket: str, found: Found, span_id: str | None, case: dict[str, str], settings: Settings
) -> Path:
    """Gives where the trace is saved. `span_id` names one of its runs. Raises UsageError, having changed nothing."""
    draft = check_rubric(rubric if rubric.exists() else None, settings.parameters, settings).draft
    if bucket not in draft.buckets:
        raise UsageError(f"the rubric has no bucket {bucket!r}{did_you_mean(bucket, draft.buckets)}")
    fragments = list({one.payload: one for piece in found.pieces for one in piece.fragments}.values())
    trace_id, reader = fragments[0].trace_id, RunReader(settings)
    span_ids = [run.span_id for run in reader.runs(reader.trace(fragments))[0]]
    if not span_ids:
        raise UsageError(f"the trace {trace_id} holds no run")
    if span_id not in span_ids and (span_id or len(span_ids) > 1):
        raise UsageError(f"name one of the trace's runs: {', '.join(f'{trace_id}-{one}' for one in span_ids)}")

    # A trace that came in several messages is kept as a folder of them.
    file = f"cases/{trace_id}{_suffix(fragments[0]) if len(fragments) == 1 else ''}"
    case = {**case, "file": file, **({"span_id": span_id} if span_id and len(span_ids) > 1 else {})}
    for one in draft.buckets[bucket].cases:
        if (one.case.file, one.case.span_id) == (file, case.get("span_id")):
            raise UsageError(f"{one.place}: {bucket} already has this run as a case, which expects {one.case.expect}")
    text = with_case(read_text(rubric) if rubric.exists() else NEW_RUBRIC, str(rubric), bucket, case)
    saved = rubric.parent / file
    try:
        _save(fragments, saved)
        _replace(rubric.resolve(), text)
    except OSError as error:
        raise UsageError(f"{error.filename or rubric}: {error.strerror}") from None
    return saved


def _suffix(fragment: Fragment) -> str:
    return ".json" if fragment.kind == "transcript" else ".pb"


def _save(fragments: Sequence[Fragment], path: Path) -> None:
    """Writes the trace, unless another case has already saved it."""
    if path.exists():
        return
    for number, fragment in enumerate(fragments):
        file = path if len(fragments) == 1 else path / f"{number:04}{_suffix(fragment)}"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(fragment.payload)


def _replace(path: Path, text: str) -> None:
    """Replaces the file in one step, so that a worker that watches the file never reads half of it."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    draft.write_bytes(text.encode())
    if path.exists():
        shutil.copymode(path, draft)
    draft.replace(path)
