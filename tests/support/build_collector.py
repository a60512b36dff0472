"""Builds an OpenTelemetry Collector from Go modules into the user's cache. Run this file to build it ahead.

It imports the standard library only, so that the build can start before anything is installed.
"""

import fcntl
import hashlib
import os
import shutil
import subprocess
from pathlib import Path

SOURCES = Path(__file__).with_name("otelcol")
# Without optimisation or debug information the cold build is shorter, and the tests send it little.
BUILD = ["go", "build", "-buildvcs=false", "-gcflags=all=-N -l -dwarf=false", "-ldflags=-s -w"]


class NoCollector(Exception):
    pass


def build_collector():
    """The binary's path. Callers that come during a build wait for it."""
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(SOURCES.iterdir()))).hexdigest()[:12]
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "trace-classifier"
    binary = cache / f"otelcol-{digest}"
    cache.mkdir(parents=True, exist_ok=True)
    with open(cache / "otelcol.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not binary.exists():
            if shutil.which("go") is None:
                raise NoCollector("Go is not on PATH, so the Collector cannot be built")
            partial = binary.with_suffix(".partial")
            environment = {**os.environ, "CGO_ENABLED": "0", "GOGC": "400"}  # memory for the compiler's time
            done = subprocess.run([*BUILD, "-o", partial], cwd=SOURCES, env=environment, capture_output=True, text=True)
            if done.returncode:
                raise NoCollector(f"the Collector did not build: {done.stderr[-1000:]}")
            partial.rename(binary)
    return binary


if __name__ == "__main__":
    try:
        print(build_collector())
    except NoCollector as error:
        raise SystemExit(f"error: {error}") from None
