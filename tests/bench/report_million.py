"""`report` over a million records, against the release's on the same file."""

import json
import random
import sys
import tempfile
from functools import partial
from pathlib import Path

from classifier.config.settings import Settings
from classifier.model.record import encode_record
from classifier.pipeline import Pipeline
from tests.bench.release import against_release, by_turns, commands, cpu_of, finished

RECORDS = 1_000_000
MARK, MEGABYTES = 0.5, 300


def write_records(path, total, finish=lambda number, record: [record]):
    """Full records of the default rubric. Ids, tasks, scores and buckets are drawn anew for each, so none repeats.

    `finish` gives the lines to write for each.
    """
    chance, pipeline = random.Random(1), Pipeline(Settings())
    transcript = {"messages": [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hello"}]}
    (template,) = pipeline.classify(pipeline.decode(json.dumps(transcript).encode())).records
    evidence = [{"span_id": "53995c3f42cd8ad8", "tool": "lookup_order", "error_type": None, "detail": "called 3 times"}]
    states = [
        {"value": True, "measurement_status": "observed", "reason": None, "severity": "major", "evidence": evidence},
        {"value": False, "measurement_status": "observed", "reason": None},
        {"value": None, "measurement_status": "unavailable", "reason": "content_not_captured"},
        {"value": None, "measurement_status": "not_applicable", "reason": "no_judge_expected"},
    ]
    names, loops = list(template["buckets"]), 0
    with path.open("wb") as file:
        for number in range(total):
            buckets = dict(zip(names, chance.choices(states, (3, 57, 10, 30), k=len(names)), strict=True))
            fired = [name for name, state in buckets.items() if state["value"]]
            loops += "tool_loop" in fired
            trace_id, score = f"{chance.getrandbits(128):032x}", chance.uniform(0, 100)
            record = template | {
                "id": f"{trace_id}-{template['span_id']}",
                "trace_id": trace_id,
                "task_id": f"task-{number}",
                "labels": template["labels"] | {"cohort": f"arm-{number % 4}"},
                "judge": {"success": score > 30, "pass_percentage": score, "measurement_status": "observed"},
                "outcome": "flagged" if fired else "inconclusive",
                "fired": fired,
                "primary_bucket": fired[0] if fired else None,
                "buckets": buckets,
            }
            file.writelines(encode_record(line) + b"\n" for line in finish(number, record))
    return loops


def row(size):
    total, peaks = size.of(RECORDS), {}

    def report(command):
        output, usage = finished(command, "report", path, "--by", "cohort", "--format", "json")
        found = json.loads(output)
        rows = [row for group in found["groups"] for row in group["buckets"] if row["bucket"] == "tool_loop"]
        assert (found["runs"], sum(row["failures"] for row in rows)) == (total, loops)
        peaks[command] = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
        return cpu_of(usage)

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "records.jsonl"
        loops = write_records(path, total)
        what = f"report on {total:,} records ({path.stat().st_size / 1e9:.2f} GB)"
        ours, release = by_turns(size.rounds, *(partial(report, command) for command in commands()))
    line, held = against_release(what, ours, release, "s of CPU", MARK)
    peak = peaks[commands()[0]]
    return [line, f"  {peak:.0f} MB at peak; at most {MEGABYTES}"], held and peak <= MEGABYTES
