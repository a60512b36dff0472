"""Records made to order, and the way from them to a decision without a subprocess."""

import json
from itertools import count

from classifier.analysis.arms import count as count_entries
from classifier.analysis.compare.comparison import NamedArm, compare
from classifier.analysis.compare.gate import decide
from classifier.model.bucket import Bucket
from classifier.tally.arm import Arm
from classifier.tally.entries import decode_entry
from classifier.tally.selection import Selection

HIDDEN, EXCLUDED = "content_not_captured", "not_a_checkpoint"
_serial = count(1)
_JUDGES = {
    True: (True, "observed", None),
    False: (False, "observed", None),
    None: (None, "not_applicable", "no_judge_expected"),
    "not_reached": (None, "not_applicable", "judge_not_reached"),
    "pending": (None, "unavailable", "verdict_pending"),
    "unseen": (None, "unavailable", "content_not_captured"),
    "broken": (None, "unavailable", "judge_result_unparseable"),
}


def measurement(state):
    """True, False, EXCLUDED, another reason for being unavailable, or the measurement itself."""
    if isinstance(state, dict):
        return state
    if isinstance(state, bool):
        return {"value": state, "measurement_status": "observed", "reason": None}
    status = "not_applicable" if state == EXCLUDED else "unavailable"
    return {"value": None, "measurement_status": status, "reason": state}


def record(buckets, judge=None, score=None, task=None, cohort=None, version="aaa", **fields):
    trace_id = f"{next(_serial):032x}"
    success, status, reason = _JUDGES[judge]
    fired = [name for name, state in buckets.items() if state is True]
    return {
        "schema_version": 1,
        "id": f"{trace_id}-00f067aa0ba902b7",
        "trace_id": trace_id,
        "task_id": task,
        "labels": {"service_name": "support", "cohort": cohort},
        "rubric": {"name": "default", "version": version},
        "judge": {"success": success, "pass_percentage": score, "measurement_status": status, "reason": reason},
        "outcome": "flagged" if fired else "inconclusive" if HIDDEN in buckets.values() else "clean",
        "primary_bucket": fired[0] if fired else None,
        "buckets": {name: measurement(state) for name, state in buckets.items()},
        **fields,
    }


def runs(*groups, **common):
    """Each group is a count, the buckets, and optionally the judge's verdict."""
    return [record(*group[1:], **common) for group in groups for _ in range(group[0])]


def failing(failures, total, bucket="tool_loop", others=None, **common):
    others = others or {}
    return runs((failures, {bucket: True, **others}), (total - failures, {bucket: False, **others}), **common)


def save(path, records):
    path.write_text("".join(json.dumps(each) + "\n" for each in records))
    return path


def arm_of(records):
    entries = (decode_entry(json.dumps(each).encode()) for each in records)
    return count_entries(entries, Selection(), for_comparing=True).arms.get((), Arm())


def bucket(name, severity="major", ceiling=None, shadow=False):
    return Bucket(name, None, "", severity, f"Fix {name}", shadow, "none", ceiling, None, ())


def compared(baseline, candidate, *rubric):
    named = {each.id: each for each in rubric}
    return compare(NamedArm("old", arm_of(baseline)), NamedArm("new", arm_of(candidate)), named)


def gated(baseline, candidate, *rubric, tolerance=0.05, **options):
    return decide(compared(baseline, candidate, *rubric), {each.id: each for each in rubric}, tolerance, **options)


def row(comparison, name):
    return next(each for each in comparison.buckets if each.bucket == name)
