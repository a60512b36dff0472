"""The tables of docs/stacks.md."""

from collections import Counter, defaultdict

from classifier.dialects.stacks import STACKS, UNKNOWN
from classifier.pipeline.rubrics import load_rubric
from tests.dialects.recorded import MORE_STACKS, RECORDINGS, cases, read, records_of
from tests.support.paths import CAPTURES, LATER_CAPTURES, MORE_CAPTURES

MOST, SOME = 0.85, 0.35


def switches():
    return ["Stack", "To turn content on"], [[stack.name, stack.content_switch] for stack in (*STACKS, UNKNOWN)]


def _mark(statuses):
    measured = statuses["observed"] + statuses["unavailable"]
    if not measured:
        return "–"
    share = statuses["observed"] / measured
    return "●" if share >= MOST else "◐" if share >= SOME else "○"


def _coverage(folders, packs):
    """A row a stack, and a column for each bucket of the packs that some run was observed on."""
    statuses, observed = defaultdict(Counter), set()
    for case in (case for folder in folders for case in cases(folder)):
        for record in records_of(*read(case["path"])):
            for name, found in record["buckets"].items():
                statuses[case["stack"], name, case["content"]][found["measurement_status"]] += 1
                observed.update([name] if found["measurement_status"] == "observed" else [])
    buckets = [bucket.id for bucket in load_rubric().buckets if bucket.pack in packs and bucket.id in observed]
    rows = [
        [f"`{stack}`", *(" ".join(_mark(statuses[stack, name, mode]) for mode in ("on", "off")) for name in buckets)]
        for stack in sorted({stack for stack, _, _ in statuses})
    ]
    return ["Stack", *(name.replace("_", " ") for name in buckets)], rows


def single_agents():
    return _coverage([CAPTURES, MORE_CAPTURES, LATER_CAPTURES, MORE_STACKS], ["core"])


def delegation_and_retrieval():
    return _coverage([RECORDINGS], ["delegation", "retrieval"])
