"""The figures for `rubric suggest`: python -m tests.bench.suggest [simulated] [random] [public] [scale]"""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from hashlib import sha256
from pathlib import Path

from tests.analysis.suggest import worlds
from tests.support.command import COMMAND, classify, run_command
from tests.support.paths import PUBLIC


def suggest(folder):
    """The new buckets' ids, and the flags that bring them in."""
    done = run_command("rubric", "suggest", folder / "seen", "--output", folder / "found.yaml")
    assert done.returncode == 0, done.stderr
    if os.environ.get("VERBOSE"):
        print("".join(line for line in done.stdout.splitlines(True) if "trace-classifier" not in line))
    names = worlds.suggested(folder / "found.yaml")
    return names, ["--rubric", folder / "found.yaml"] if names else []


def simulated(root, seeds=4):
    for world in worlds.FAULTS:
        fresh = root / world.__name__
        faults = worlds.save(fresh, worlds.simulate(world, 1500, "fresh"))
        for seed in range(seeds):
            thumbs, folder = (
                [worlds.NOISY, worlds.DOWN_ONLY, worlds.SPARSE, worlds.JUDGED][seed % 4],
                fresh.with_suffix(f".{seed}"),
            )
            worlds.save(folder / "seen", worlds.simulate(world, 1500, seed), thumbs, seed)
            names, flags = suggest(folder)
            found, false_alarms = worlds.scores(classify(fresh, *flags), faults, names)
            shares = ", ".join(f"{fault} {share:.0%}" for fault, share in sorted(found.items()))
            print(f"{world.__name__}, {thumbs}: {len(names)} buckets; {shares}; false alarms {false_alarms:.1%}")


def random(root, seeds=20):
    noisy = 0
    for seed in range(seeds):
        world = [*worlds.FAULTS][seed % len(worlds.FAULTS)]
        worlds.save(root / str(seed) / "seen", worlds.simulate(world, 1500, seed), worlds.RANDOM, seed)
        noisy += bool(suggest(root / str(seed))[0])
    print(f"random thumbs: something is suggested in {noisy} of {seeds} seeds")


def public(root):
    """Each half of a set's templates, or else tasks, is searched, and the other half is classified with no judge."""
    sets = {path.parent.name: path for path in sorted(PUBLIC.rglob("runs.jsonl.gz"))}
    sets |= {name: PUBLIC / name for name in ("tau-bench", "tau2-sierra", "agentrx-tau-retail/tau_retail")}
    for name, path in sets.items():
        if name not in os.environ.get("SETS", name):
            continue
        halves, tally = _halves(path), Counter()
        for half, (seen, unseen) in enumerate([halves, halves[::-1]]):
            folder = root / name / str(half)
            worlds.save(folder / "seen", ((run, None) for run in seen))
            names, flags = suggest(folder)
            failed = {run["id"] for run in unseen if (run.get("judge") or {}).get("success") is False}
            passed = {run["id"] for run in unseen if (run.get("judge") or {}).get("success")}
            worlds.save(folder / "unseen", ((_without_judge(run), None) for run in unseen))
            tally.update({f"rules in half {half + 1}": len(names), "failed": len(failed), "passed": len(passed)})
            for record in classify(folder / "unseen", *flags):
                fired = {bucket for bucket, one in record["buckets"].items() if one["value"]}
                side = (
                    "failed" if record["trace_id"] in failed else "passed" if record["trace_id"] in passed else "other"
                )
                tally.update({f"{side}, shipped": bool(fired - {*names}), f"{side}, with suggestions": bool(fired)})
        print(name, dict(sorted(tally.items())))


def _halves(path):
    from classifier.config.settings import Settings
    from classifier.files.reading import read_traces

    halves = [], []
    for [fragment] in read_traces([path], Settings().limits, lambda *_: None):
        run = json.loads(fragment.payload) | {"id": fragment.trace_id}
        attributes = run.setdefault("attributes", {})
        group = attributes.get("source.group") or attributes.get("agent.task.id") or run["id"]
        halves[sha256(str(group).encode()).digest()[0] % 2].append(run)
    return halves


def _without_judge(run):
    attributes = {name: value for name, value in run["attributes"].items() if name != "agent.judge.required"}
    return {key: value for key, value in run.items() if key not in ("judge", "reference")} | {"attributes": attributes}


def scale(root):
    for world in worlds.FAULTS:
        worlds.save(folder := root / world.__name__, worlds.simulate(world, 20_000, 0), worlds.NOISY)
        for words in (["classify", folder / "runs.jsonl"], ["rubric", "suggest", folder]):
            usage = os.wait4(subprocess.Popen([COMMAND, *words], stdout=subprocess.DEVNULL).pid, 0)[2]
            print(f"{world.__name__}, {words[-2]}: {usage.ru_utime + usage.ru_stime:.1f} s, {usage.ru_maxrss >> 10} MB")


if __name__ == "__main__":
    for part in (simulated, random, public, scale):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with tempfile.TemporaryDirectory() as folder:
                part(Path(folder))
