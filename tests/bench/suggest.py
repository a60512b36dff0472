"""The figures for `rubric suggest`: python -m tests.bench.suggest [simulated] [random] [public] [scale]"""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

from classifier.config.settings import Settings
from classifier.files.reading import read_traces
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
    sets |= {name: PUBLIC / name for name in ("tau-bench", "tau2-sierra")}
    for name, path in sets.items():
        if name not in os.environ.get("SETS", name):
            continue
        # With only 35 templates, much depends on where WorkBench is cut.
        splits = [_halves(path, seed) for seed in range(10 if name == "workbench" else 1)]
        pairs = [pair for halves in splits for pair in (halves, halves[::-1])]
        tallies = [_held_out(root / name / str(number), *pair) for number, pair in enumerate(pairs)]
        total = sum(tallies, Counter())
        print(f"{name}: {total['rules']} rules in {len(pairs)} halves, of {total['failed']} failures")
        for rubric in ("shipped", "suggested"):
            print("  {}: finds {:.0%} at a precision of {:.0%}".format(rubric, *_rates(total, rubric)))
        print("  by half:", *("{:.0%}/{:.0%}".format(*_rates(each, "suggested")) for each in tallies))


def _held_out(folder, seen, unseen):
    worlds.save(folder / "seen", ((run, None) for run in seen))
    worlds.save(folder / "judged", ((run, None) for run in unseen))
    worlds.save(folder / "unseen", ((_without_judge(run), None) for run in unseen))
    names, flags = suggest(folder)
    sides = {True: "passed", False: "failed", None: "unjudged"}
    side_of = {record["trace_id"]: sides[record["judge"]["success"]] for record in classify(folder / "judged")}
    tally = Counter(side_of.values()) + Counter(rules=len(names))
    for record in classify(folder / "unseen", *flags):
        fired, side = {bucket for bucket, one in record["buckets"].items() if one["value"]}, side_of[record["trace_id"]]
        tally.update({(side, "shipped"): bool(fired - {*names}), (side, "suggested"): bool(fired)})
    return tally


def _rates(tally, rubric):
    found = tally["failed", rubric]
    return found / (tally["failed"] or 1), found / (found + tally["passed", rubric] or 1)


def _halves(path, seed):
    runs = [
        json.loads(fragment.payload) | {"id": fragment.trace_id}
        for [fragment] in read_traces([path], Settings().limits, lambda *_: None)
    ]
    groups = [
        run["attributes"].get("source.group") or run["attributes"].get("agent.task.id") or run["id"] for run in runs
    ]
    first = set(Random(seed).sample(sorted(set(groups)), len(set(groups)) // 2))
    return [
        [run for run, group in zip(runs, groups, strict=True) if (group in first) is side] for side in (True, False)
    ]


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
