"""`serve` over a fleet's million records: catching up against `report` on the same file, its memory, and its views."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path
from urllib.request import urlopen

import psutil

from tests.bench.release import by_turns, cpu_of, finished
from tests.bench.report_million import RECORDS, write_records
from tests.support.command import COMMAND

AGENTS, DAYS = 20, 6.9
MARK, MEGABYTES, MILLISECONDS = 1.0, 512, 300
VIEWS = (
    "",
    "?window=2h",
    "?bucket=tool_loop",
    "?agent=agent-3",
    "?agent=agent-3&bucket=tool_loop",
    "?agent=agent-3&version=2",
    "?agent=agent-3&evaluator=thumbs&page=3",
)


def write_fleet(path, total, agents=AGENTS):
    """A week of 20 agents with four cohorts and two versions each. One run in twenty gets a thumb."""
    chance, now = random.Random(2), time.time()

    def finish(number, record):
        ended = datetime.fromtimestamp(now - DAYS * 86400 * (1 - number / total), UTC).isoformat()
        labels = {"agent": f"agent-{chance.randrange(agents)}", "version": "12"[number > 0.9 * total]}
        tools = {f"tool_{chance.randrange(12)}": {"calls": 2, "failures": chance.randrange(2), "unknown": 0}}
        yield record | {"started_at": ended, "ended_at": ended, "labels": record["labels"] | labels, "tools": tools}
        if number % 20 == 0:
            named = {"run_id": record["id"], "trace_id": record["trace_id"], "evaluated_at": ended}
            yield {"kind": "feedback", "evaluator": "thumbs", "verdict": chance.choice(["pass", "fail"]), **named}

    write_records(path, total, finish)


def served(path, total):
    """The CPU seconds until it has caught up, the slowest view's milliseconds, and the megabytes at peak."""
    with subprocess.Popen([COMMAND, "serve", path, "--port", "0"], stderr=subprocess.PIPE) as server:
        process, url = psutil.Process(server.pid), json.loads(server.stderr.readline())["url"]

        def cpu():
            return sum(process.cpu_times()[:2])

        def view(query):
            """The wall time or, on a busy machine, the CPU time. Either is at least what an idle machine takes."""
            wall, used = time.monotonic(), cpu()
            with urlopen(f"{url}/{query}") as response:
                return response.read().decode(), min(time.monotonic() - wall, cpu() - used)

        try:
            assert json.loads(server.stderr.readline())["records"] == total
            catching_up, slowest = cpu(), 0
            for query in VIEWS:
                slowest = max(slowest, view(query)[1])
                while "bucket" in query and "Where it concentrates" not in view(query)[0]:
                    time.sleep(2)
            assert f'<b class="figure">{total:,}</b>' in view("?window=all")[0]
        finally:
            server.terminate()
            usage = os.wait4(server.pid, 0)[2]
    return catching_up, slowest * 1000, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def row(size):
    total, results = size.of(RECORDS), []

    def serve():
        results.append(served(path, total))
        return results[-1][0]

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "records.jsonl"
        write_fleet(path, total)
        ours, report = by_turns(size.rounds, serve, lambda: cpu_of(finished(COMMAND, "report", path)[1]))
    _, slowest, peak = map(max, zip(*results, strict=True))
    lines = [
        f"serve on {total:,} records: {ours:.1f} s of CPU to catch up, against report's {report:.1f}: "
        f"{ours / report:.2f} times; at most {MARK}",
        f"  {slowest:.0f} ms for the slowest view; at most {MILLISECONDS}",
        f"  {peak:.0f} MB at peak; at most {MEGABYTES}",
    ]
    return lines, ours / report <= MARK and slowest <= MILLISECONDS and peak <= MEGABYTES
