"""`make bench`: CPU time side by side with the last release. Exits 1 if a pass mark is missed.

`make bench ARGS="captures web --scale 0.1 --rounds 1"` runs those rows only, on a tenth of the input.
"""

import argparse
import sys

from tests.bench import classify_file, pipeline, report_million, serve_million, worker
from tests.bench.release import Size

ROWS = {
    "captures": classify_file.captures_row,
    "tau": classify_file.tau_row,
    "worker": worker.captures_row,
    "web": worker.web_row,
    "report": report_million.row,
    "serve": serve_million.row,
    "bytes": pipeline.row,
    "long": worker.long_run_row,
}
ON_REQUEST = {"latency": worker.latency}

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("rows", nargs="*", help=f"of {', '.join(ROWS)}, and on request {', '.join(ON_REQUEST)}")
parser.add_argument("--scale", type=float, default=Size.scale, help="the share of each row's input")
parser.add_argument("--rounds", type=int, default=Size.rounds, help="how many turns each side takes")
arguments = parser.parse_args()
if unknown := set(arguments.rows) - set(ROWS | ON_REQUEST):
    parser.error(f"no such row: {', '.join(sorted(unknown))}. The rows are {', '.join(ROWS | ON_REQUEST)}.")
all_held = True
for name in arguments.rows or ROWS:
    lines, held = (ROWS | ON_REQUEST)[name](Size(arguments.scale, arguments.rounds))
    print(*lines, sep="\n", flush=True)
    all_held &= held
sys.exit(not all_held)
