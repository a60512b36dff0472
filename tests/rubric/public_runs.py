"""The rates in docs/accuracy.md: `python -m tests.rubric.public_runs DATA` prints them.

Each folder of DATA, or of DATA/judged, that holds .gz files is a set of judged runs.
"""

import sys
from collections import Counter, defaultdict
from pathlib import Path

from msgspec.structs import replace

from classifier.config.settings import Settings
from classifier.model.attributes import JUDGE_REQUIRED
from classifier.model.bucket import JUDGE_SYMPTOMS
from classifier.pipeline import Pipeline


def as_if_failed(run):
    """The reference pack never applies to a pass, so its rate there is what it would have said of a failure."""
    return replace(run, evaluations=[replace(one, result={**one.result, "success": False}) for one in run.evaluations])


def measure(data):
    """Counts by set, and by bucket."""
    pipeline = Pipeline(Settings())
    with_reference = {bucket.id for bucket in pipeline.rubric.buckets if bucket.pack == "reference"}
    sets, buckets = defaultdict(Counter), {bucket.id: Counter() for bucket in pipeline.rubric.buckets}
    for file in sorted(data.glob("*/*.gz")):
        for run in pipeline.read_file(file):
            (record,) = pipeline.records([run])
            verdict, measured = "passed" if record["judge"]["success"] else "failed", dict(record["buckets"])
            causes = set(record["fired"]) - JUDGE_SYMPTOMS
            if verdict == "passed":
                counts = Counter(passed=1, noisy=record["severity"] in ("major", "critical"))
                counts["critical"] = record["severity"] == "critical"
                (supposed,) = pipeline.records([as_if_failed(run)])
                measured |= {name: supposed["buckets"][name] for name in with_reference}
            else:
                counts = Counter(failed=1, from_trace=bool(causes - with_reference), explained=bool(causes))
            sets[file.parent.name].update(counts)
            for name, measurement in measured.items():
                buckets[name].update({verdict: measurement["value"] is not None})
                buckets[name].update({f"fired {verdict}": measurement["value"] is True})
    return {**sets, "All": sum(sets.values(), Counter())}, buckets


def measure_without_verdicts(data):
    """Counts by set, of runs as production sees them: with no verdict, and none expected."""
    pipeline, sets = Pipeline(Settings()), defaultdict(Counter)
    for file in sorted(data.glob("judged/*/*.gz")):
        for run in pipeline.read_file(file):
            attributes = {key: value for key, value in run.attributes.items() if key != JUDGE_REQUIRED}
            (record,) = pipeline.records([replace(run, evaluations=(), attributes=attributes)])
            if run.evaluations[-1].result["success"]:
                severity = record["severity"]
                counts = Counter(passed=1, noisy=severity in ("major", "critical"), critical=severity == "critical")
            else:
                counts = Counter(failed=1, found=bool(record["fired"]))
            sets[file.parent.name].update(counts)
    counted = (counts for name, counts in sets.items() if name != "bfcl-zh")  # nearly all of its runs fail
    return {**sets, "All": sum(counted, Counter())}


def share(part, whole):
    return f"{part:d} / {whole:d} ({part / whole:.0%})" if whole else "-"


def rows(data):
    """The start of each row of the page's tables of rates."""
    for name, n in measure_without_verdicts(data).items():
        cells = [share(n["found"], n["failed"]), *(share(n[key], n["passed"]) for key in ("noisy", "critical"))]
        yield " | ".join([f"| {name}", *cells]) + " |"
    sets, buckets = measure(data)
    for name, n in sets.items():
        cells = [share(n[key], n["failed"]) for key in ("from_trace", "explained")]
        yield " | ".join([f"| {name}", *cells, *(share(n[key], n["passed"]) for key in ("noisy", "critical"))]) + " |"
    for name, n in buckets.items():
        if n["fired failed"] or n["fired passed"]:
            yield f"| `{name}` | {share(n['fired failed'], n['failed'])} | {share(n['fired passed'], n['passed'])} |"


if __name__ == "__main__":
    print("\n".join(rows(Path(sys.argv[1]))))
