"""The tables of docs/stacks.md."""

from collections import Counter, defaultdict
from functools import cache

from classifier.dialects.stacks import STACKS, UNKNOWN
from classifier.pipeline.rubrics import load_rubric
from tests.dialects.recorded import CORE, MORE_STACKS, RECORDINGS, cases, mistakes, read, records_of, unavailable
from tests.support.paths import CAPTURES, INDEPENDENT_CAPTURES, INTEGRATION_CAPTURES

MOST, SOME = 0.85, 0.35


def switches():
    return ["Stack", "To turn content on"], [[stack.name, stack.content_switch] for stack in (*STACKS, UNKNOWN)]


@cache
def _records(path):
    return records_of(*read(path))


def accuracy():
    rows = []
    for folder in (CAPTURES, INTEGRATION_CAPTURES, INDEPENDENT_CAPTURES):
        runs = [
            (case, r) for case in cases(folder) for r in _records(case["path"]) if r["trace_id"] == case["trace_id"]
        ]
        found = defaultdict(list)
        for case, record in runs:
            found[case["content"]] += [name in record["fired"] for name in case["fires"]]
            found["observed"] += [name not in unavailable(record) for name in CORE if case["content"] == "on"]
        counts = [
            len({case["stack"] for case in cases(folder)}),
            len(cases(folder)),
            len(cases(folder)) - len(runs),
            sum(bool(case["either"]) for case, _ in runs),
            sum(bool(mistakes(record, case["fires"], case["either"])) for case, record in runs),
        ]
        shares = [f"{sum(found[key]) / len(found[key]):.0%}" for key in ("on", "observed", "off")]
        rows.append([f"`{folder.name}`", *map(str, counts), *shares])
    columns = ["In `tests/fixtures`", "Set-ups", "Runs", "No record", "Allow either verdict", "Wrong"]
    return [*columns, "Faults found, content on", "Observed, content on", "Faults found, content off"], rows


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
        for record in _records(case["path"]):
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
    return _coverage([CAPTURES, INTEGRATION_CAPTURES, INDEPENDENT_CAPTURES, MORE_STACKS], ["core"])


def delegation_and_retrieval():
    return _coverage([RECORDINGS], ["delegation", "retrieval"])
