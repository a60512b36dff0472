"""The outside programs that these tests run."""

import os
import shutil
import subprocess

from tests.support.servers import unavailable

FRUGAL_GO = {"GOGC": "800", "GOMAXPROCS": "1"}
"""Go's collector and its spinning threads otherwise take a quarter of promtool's time."""


def program(*names):
    """The first of these on PATH."""
    return next(filter(None, map(shutil.which, names)), None) or unavailable(f"{names[0]} is not on PATH")


def succeeds(name, *arguments, **options):
    """Its stdout."""
    options["env"] = FRUGAL_GO | options.get("env", dict(os.environ))
    done = subprocess.run([program(name), *map(str, arguments)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
