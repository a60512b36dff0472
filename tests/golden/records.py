"""What every fixture is classified as, one line a run. `python -m tests.golden.records` rewrites the file."""

import sys
from collections import defaultdict
from pathlib import Path

from classifier.rubric.loading.load import ENGINE_REVISION
from tests.dialects.recorded import pipeline
from tests.support.paths import CAPTURES

GOLDEN = Path(__file__).with_name("records.txt")
FIXTURES = CAPTURES.parent
HEADING = "engine revision "


def summary(record):
    """The buckets that are not named were observed and false."""
    groups = defaultdict(list)
    for name, found in sorted(record["buckets"].items()):
        if found["value"] is not False:
            groups["fired" if found["value"] else found["reason"]].append(name)
    counts = "/".join(str(record["usage"][key]) for key in ("model_calls", "tool_calls"))
    buckets = "; ".join(f"{reason}: {' '.join(names)}" for reason, names in sorted(groups.items()))
    return f"{record['outcome']}, {record['ending']}, {counts} calls, judge {record['judge']['success']}; {buckets}"


def current():
    found = {}
    for path in sorted([*FIXTURES.rglob("*.gz"), *FIXTURES.rglob("*.json")]):
        if path.parent.name == "heavy":
            continue  # tests/decode reads these, under a memory cap
        records = [record for run in pipeline().read_file(path) for record in pipeline().records([run])]
        for number, record in enumerate(sorted(records, key=lambda record: record["started_at"] or "")):
            found[f"{path.relative_to(FIXTURES).as_posix()}#{number}"] = summary(record)
    return found


def stored():
    heading, *lines = GOLDEN.read_text().splitlines()
    return int(heading.removeprefix(HEADING)), dict(line.split("\t") for line in lines)


def rewrite(now):
    """A rubric's version must tell apart releases that give different verdicts, so a change needs a new revision."""
    revision, before = stored()
    changed = [run for run in before.keys() & now.keys() if before[run] != now[run]]
    if changed and revision >= ENGINE_REVISION:
        sys.exit(f"{len(changed)} runs changed, such as {min(changed)}. If that is right, raise ENGINE_REVISION first.")
    GOLDEN.write_text(f"{HEADING}{ENGINE_REVISION}\n" + "".join(f"{run}\t{line}\n" for run, line in now.items()))


if __name__ == "__main__":
    rewrite(current())
