"""How long `report` takes over a million records, and how much memory: `python -m tests.bench.report_million`."""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from classifier.config.settings import Settings
from classifier.model.record import encode_record
from classifier.pipeline import Pipeline
from tests.support.command import COMMAND

SECONDS, MEGABYTES = 60, 300
"""The bounds for a million records."""


def write_records(path, total):
    """Full records of the default rubric. Ids, tasks, scores and buckets are drawn anew for each, so none repeats."""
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
            file.write(encode_record(record) + b"\n")
    return loops


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=1_000_000)
    total = parser.parse_args().records
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "records.jsonl"
        loops = write_records(path, total)
        started = time.monotonic()
        with subprocess.Popen(
            [COMMAND, "report", path, "--by", "cohort", "--format", "json"], stdout=subprocess.PIPE
        ) as child:
            report = json.load(child.stdout)
            usage = os.wait4(child.pid, 0)[2]
        seconds, size = time.monotonic() - started, path.stat().st_size
    counted = sum(
        row["failures"] for group in report["groups"] for row in group["buckets"] if row["bucket"] == "tool_loop"
    )
    assert (report["runs"], counted) == (total, loops)
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    print(
        f"report: {total:,} records ({size / 1e9:.2f} GB) in {seconds:.1f} s, "
        f"{usage.ru_utime + usage.ru_stime:.1f} s of CPU, {megabytes:.0f} MB at peak"
    )
    return seconds > SECONDS * max(1, total / 1e6) or megabytes > MEGABYTES


if __name__ == "__main__":
    sys.exit(main())
