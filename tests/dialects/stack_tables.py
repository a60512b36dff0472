"""The tables of docs/stacks.md."""

from collections import Counter, defaultdict
from functools import cache

from classifier.dialects.conventions.lookup import Conventions
from classifier.dialects.stacks import UNKNOWN, Stacks
from classifier.pipeline.rubrics import load_rubric
from tests.dialects.recorded import CORE, MORE_STACKS, RECORDINGS, cases, mistakes, read, records_of, unavailable
from tests.support.paths import CAPTURES, INDEPENDENT_CAPTURES, INTEGRATION_CAPTURES

SELDOM = 0.35


def switches():
    names = defaultdict(list)
    for stack in (*Stacks(Conventions()).all, UNKNOWN):
        names[stack.content_switch].append(stack.name)
    return ["Stack", "To turn content on"], [[", ".join(stacks), switch] for switch, stacks in names.items()]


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


def _share(statuses):
    measured = statuses["observed"] + statuses["unavailable"]
    return statuses["observed"] / measured if measured else None


def _coverage(folders, packs):
    """A row a stack: its coverage of the packs' buckets with content on and off, and those that it seldom shows."""
    buckets = [bucket.id for bucket in load_rubric().buckets if bucket.pack in packs]
    by_mode, by_bucket = defaultdict(Counter), defaultdict(Counter)
    for case in (case for folder in folders for case in cases(folder)):
        for record in _records(case["path"]):
            for name in buckets:
                status = record["buckets"][name]["measurement_status"]
                by_mode[case["stack"], case["content"]][status] += 1
                by_bucket[case["stack"], name][status] += case["content"] == "on"
    rows = []
    for stack in sorted({stack for stack, _ in by_mode}):
        shares = [_share(by_mode[stack, mode]) for mode in ("on", "off")]
        seldom = [name for name in buckets if (share := _share(by_bucket[stack, name])) is not None and share < SELDOM]
        named = ", ".join(f"`{name}`" for name in seldom)
        rows.append([f"`{stack}`", *("" if share is None else f"{share:.0%}" for share in shares), named])
    return ["Stack", "Content on", "Content off", "Seldom measured, even with content on"], rows


def single_agents():
    return _coverage([CAPTURES, INTEGRATION_CAPTURES, INDEPENDENT_CAPTURES, MORE_STACKS], ["core"])


def delegation_and_retrieval():
    return _coverage([RECORDINGS], ["delegation", "retrieval"])
