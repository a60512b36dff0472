"""A saved baseline: an arm's counts and its tasks' results, without the records."""

import msgspec
from msgspec import Struct, structs

from classifier.analysis.compare.measures import measures, task_totals
from classifier.model.errors import UsageError
from classifier.model.rates import Counts
from classifier.tally.arm import Arm

FORMAT = "trace-classifier/baseline"
VERSION = 1


class _Envelope(Struct):
    format: str
    schema_version: int
    arm: msgspec.Raw


def encode_baseline(arm: Arm) -> str:
    saved = {"format": FORMAT, "schema_version": VERSION, "arm": structs.replace(arm, details=None)}
    return msgspec.json.encode(saved).decode() + "\n"


def decode_baseline(text: bytes, name: str) -> Arm:
    try:
        envelope = msgspec.json.decode(text, type=_Envelope)
        if envelope.schema_version > VERSION:
            raise UsageError(f"{name}: a baseline of version {envelope.schema_version}. Upgrade trace-classifier.")
        arm = msgspec.json.decode(envelope.arm, type=Arm)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise UsageError(f"{name}: a damaged baseline: {error}. Save it again.") from None
    if not _adds_up(arm):
        raise UsageError(f"{name}: a damaged baseline: its counts do not add up. Save it again.")
    return arm


def _adds_up(arm: Arm) -> bool:
    kinds = {kind for task in arm.tasks.values() for kind in task.trials}
    if any(len(marks) != len(arm.marked) + 1 or not times for marks, times in kinds):
        return False
    return all(_covers(arm, counts, *task_totals(arm, name)) for name, counts in measures(arm).items())


def _covers(arm: Arm, counts: Counts, failures: int, observed: int) -> bool:
    """Whether an arm's counts leave room for those of its tasks."""
    runs = counts.applicable + sum(counts.not_applicable.values())
    return runs == arm.runs and 0 <= counts.failures - failures <= counts.observed - observed
