"""Exactly once under faults, on three real brokers. `make chaos`, or `make chaos ARGS='--runs 6000'`."""

import argparse
import shutil
import sys
import tempfile
import time
from pathlib import Path

from classifier.broker import NoBroker
from tests.chaos.run import FULL_RUNS, RUNS_A_FAULT, SHORT_RUNS, run


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.chaos", description=__doc__)
    size = f"how many agent runs to send, with a fault for each {RUNS_A_FAULT} (default: {FULL_RUNS})"
    parser.add_argument("--runs", type=int, default=FULL_RUNS, help=size)
    parser.add_argument("--short", action="store_const", dest="runs", const=SHORT_RUNS, help="the tests' size")
    parser.add_argument("--seed", type=int, default=1, help="fixes the traffic and the order of the faults")
    arguments = parser.parse_args()
    directory, began = Path(tempfile.mkdtemp(prefix="trace-classifier-chaos-")), time.monotonic()

    def say(text):
        print(f"{time.monotonic() - began:5.0f} s  {text}", file=sys.stderr, flush=True)

    say(f"the workers' logs are in {directory}, and stay there if the run fails")
    try:
        done, problems = run(arguments.runs, arguments.seed, directory, say)
    except NoBroker as error:
        sys.exit(f"error: {error}")
    for name, count in (done | problems).items():
        print(f"{name.replace('_', ' '):34}{count:9,}")
    if any(problems.values()):
        sys.exit("FAILED")
    say("passed")
    shutil.rmtree(directory)


main()
