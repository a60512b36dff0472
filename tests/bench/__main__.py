"""`make bench`: every speed target beside its baseline, in one run. Exits 1 if one is missed.

`make bench ARGS="file web"` runs only those rows. `latency` runs only when it is named.
"""

import sys

from tests.bench import classify_file, pipeline, worker

ROWS = {
    "bytes": pipeline.measure,
    "file": classify_file.measure,
    "worker": worker.captures_row,
    "long": worker.long_run_row,
    "web": worker.web_row,
}
ON_REQUEST = {"latency": worker.latency}

if unknown := set(sys.argv[1:]) - set(ROWS | ON_REQUEST):
    sys.exit(f"no such row: {', '.join(sorted(unknown))}. The rows are {', '.join(ROWS | ON_REQUEST)}.")
all_held = True
for name in sys.argv[1:] or ROWS:
    lines, held = (ROWS | ON_REQUEST)[name]()
    print(*lines, sep="\n", flush=True)
    all_held &= held
sys.exit(not all_held)
