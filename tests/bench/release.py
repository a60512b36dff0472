"""The release that speed is measured against, built from git history, and the measuring by turns."""

import compileall
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from uv import find_uv_bin

from tests.support.command import COMMAND
from tests.support.paths import ROOT

RELEASE = "172f419"


@dataclass(frozen=True)
class Size:
    scale: float = 1
    rounds: int = 3

    def of(self, whole):
        return max(1, round(whole * self.scale))


@cache
def commands():
    """Ours and the release's. Both have their bytecode, and the release has its own locked dependencies."""
    compileall.compile_dir(ROOT / "classifier", quiet=1)
    venv = Path(sys.prefix) / f"release-{RELEASE}"
    command = venv / "bin" / "trace-classifier"
    if not command.exists():
        archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True)
        if archive.returncode:
            sys.exit(f"commit {RELEASE} is not in this checkout's history. Fetch it: git fetch --unshallow")
        with tempfile.TemporaryDirectory() as source:
            subprocess.run(["tar", "-x", "-C", source], input=archive.stdout, check=True)
            uv = [find_uv_bin(), "--quiet"]
            subprocess.run([*uv, "venv", "--clear", "--python", sys.executable, venv], check=True)
            for wanted in (["-r", "requirements.lock"], ["--no-deps", "."]):
                install = [*uv, "pip", "install", "--compile-bytecode", "--python", venv, *wanted]
                subprocess.run(install, cwd=source, check=True)
    return COMMAND, str(command)


def finished(*arguments):
    """A process's output, and what it used."""
    with tempfile.TemporaryFile() as errors:
        with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=errors) as process:
            output = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        errors.seek(0)
        assert status == 0, errors.read().decode()
    return output, usage


def cpu_of(usage):
    return usage.ru_utime + usage.ru_stime


def by_turns(rounds, *measures):
    """The median of each measure. They take turns, so that a busy spell of the machine meets them all."""
    return [statistics.median(column) for column in zip(*([m() for m in measures] for _ in range(rounds)), strict=True)]


def against_release(what, ours, release, unit, mark):
    """A line to print, and whether the pass mark held."""
    held = ours / release <= mark
    return (
        f"{what}: {ours:,.2f} {unit}, against the release's {release:,.2f}: {ours / release:.2f} times; "
        f"at most {mark}: {'met' if held else 'MISSED'}"
    ), held
