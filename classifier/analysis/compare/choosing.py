"""Which runs are the baseline and which the candidate."""

from collections.abc import Sequence

from classifier.analysis.compare.comparison import NamedArm
from classifier.analysis.sources.reader import ArmReader
from classifier.model.errors import UsageError, did_you_mean
from classifier.model.prose import plural
from classifier.tally.arm import Arm
from classifier.tally.selection import Selection

_BASELINE_NAMES = ("baseline", "base", "control", "before", "old", "stable")


def from_sources(
    reader: ArmReader, baseline: Sequence[str], candidate: Sequence[str], where: Sequence[str]
) -> tuple[NamedArm, NamedArm]:
    if "-" in baseline and "-" in candidate:
        raise UsageError("standard input can be only one of the arms. Put the other in a file.")

    def read(names: Sequence[str], beside: Sequence[str], against: Arm | None = None) -> NamedArm:
        arms = reader.count(names, Selection(where=where), for_comparing=True, baseline=against, beside=beside).arms
        return NamedArm(reader.describe(names), arms.get((), Arm()))

    first = read(baseline, candidate)
    return first, read(candidate, baseline, first.arm)


def from_label(
    reader: ArmReader,
    names: Sequence[str],
    label: str,
    baseline: Sequence[str],
    candidate: Sequence[str],
    where: Sequence[str],
) -> tuple[NamedArm, NamedArm]:
    """`baseline` and `candidate` each hold a value of the label, or none where it can be told from the data."""
    selection = Selection([label], where)
    if len(selection.by) > 1 or len(baseline) > 1 or len(candidate) > 1:
        raise UsageError("--by takes one label here, and --baseline and --candidate one of its values each.")
    if baseline and baseline == candidate:
        raise UsageError(f"--baseline and --candidate are both {baseline[0]!r}. Name two values of {label}.")
    arms: dict[str, Arm] = {}
    unlabelled = 0
    counted = reader.count(names, selection, for_comparing=True)
    if sum(arm.runs for arm in counted.arms.values()) > counted.runs:
        reader.notes.append(f"Some runs have several values of {label}, and count for each.")
    for (value,), arm in counted.arms.items():
        if value is None:
            unlabelled = arm.runs
        else:
            arms[value] = arm
    if unlabelled:
        reader.notes.append(f"{plural(unlabelled, 'run')} with no {label} left out.")
    found = f"{label} has {', '.join(map(repr, list(arms)[:20])) or 'no value'}"
    for value in (*baseline, *candidate):
        if value not in arms:
            reader.notes.append(f"No run has {label}={value}{did_you_mean(value, arms)}: {found}.")
    others = sorted(arms.keys() - {*baseline, *candidate}, key=lambda value: (value not in _BASELINE_NAMES, value))
    if not (baseline and candidate) and len(others) != 2 - len(baseline) - len(candidate):
        raise UsageError(f"{found}. Name two values, with --baseline VALUE and --candidate VALUE.")
    first = baseline[0] if baseline else others[0]
    second = candidate[0] if candidate else others[-1]
    if not baseline and not candidate:
        reader.notes.append(f"{label}={first} is taken as the baseline. --baseline VALUE chooses.")
    return (
        NamedArm(f"{label}={first}", arms.get(first, Arm())),
        NamedArm(f"{label}={second}", arms.get(second, Arm())),
    )
