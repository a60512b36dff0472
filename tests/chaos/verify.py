"""The verdict, from the topics and the `classify` command alone. It imports nothing of the worker's."""

import hashlib
import json
import subprocess
from collections import Counter, defaultdict
from itertools import product

from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from tests.chaos.traffic import GARBAGE_KEY, HOST, LATE
from tests.support.command import COMMAND

SMALL_BYTES = 4096
"""Only runs whose messages are all smaller get late feedback."""
OF_THE_RUN = {"run_id": "id", "labels": "labels", "outcome": "outcome", "fired": "fired"}


def identify(record):
    return json.loads(record)["id"], hashlib.sha256(record).digest()


def expectations(input_messages, directory, rubrics):
    """By id, the digests that each run's record may have, and each feedback record; and the garbage by its place.

    A record may be of any of these rubrics, and has its late feedback if that came before the trace closed.
    """
    garbage, late, small = {}, defaultdict(list), defaultdict(list)
    spans, transcripts, judged = (directory / name for name in ("spans.pb", "transcripts.jsonl", "judged.pb"))
    with spans.open("wb") as protobuf, transcripts.open("wb") as lines:
        for message in input_messages:
            key = (message.key or b"").decode().removeprefix(HOST)
            if key.startswith(GARBAGE_KEY):
                garbage[message.partition, message.offset] = message.value
            elif message.value.startswith(b"{"):
                lines.write(message.value + b"\n")
            elif LATE.encode() in message.value:
                late[key].append(message.value)
            else:
                protobuf.write(framed(message.value))
                for trace, value in [(key, message.value)] if key else unbatched(message.value):
                    if len(value) < SMALL_BYTES:
                        small[trace].append(value)
    judged.write_bytes(b"".join(framed(value) for key, values in late.items() for value in small[key] + values))
    expected, feedback = defaultdict(set), {}
    for (name, text), files in product(rubrics.items(), ([spans, transcripts], [judged])):
        (rubric := directory / f"{name}.yaml").write_text(text)
        (evaluations := directory / "feedback.jsonl").unlink(missing_ok=True)
        command = [COMMAND, "classify", "--rubric", rubric, "--feedback-output", evaluations, *files]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as classify:
            for run, digest in (identify(line.rstrip(b"\n")) for line in classify.stdout):
                expected[run].add(digest)
        if classify.returncode:
            raise RuntimeError("classify rejected some of the input")
        feedback |= {each["id"]: each for each in map(json.loads, evaluations.read_text().splitlines())}
    return dict(expected), feedback, garbage


def unbatched(value):
    """The messages that were joined into a batch, each of one resource and one trace."""
    for resource in TracesData.FromString(value).resource_spans:
        yield resource.scope_spans[0].spans[0].trace_id.hex(), TracesData(resource_spans=[resource]).SerializeToString()


def framed(value):
    return len(value).to_bytes(4) + value


def faults_found(expected, garbage, records, dead_letters):
    """Every count must be 0."""
    written = [identify(message.value) for message in records]
    times = Counter(run for run, _ in written)
    letters = [(origin(message), message.value) for message in dead_letters]
    letter_times = Counter(place for place, _ in letters)
    return {
        "records lost": len(expected.keys() - times.keys()),
        "records doubled": sum(count - 1 for count in times.values()),
        "records different": sum(digest not in expected.get(run, ()) for run, digest in written),
        "dead letters lost": len(garbage.keys() - letter_times.keys()),
        "dead letters doubled": sum(count - 1 for count in letter_times.values()),
        "dead letters different": sum(garbage.get(place) != value for place, value in letters),
    }


def feedback_faults(expected, written, records):
    """Each must be as `classify` gives it, with what it takes from its run as the output topic has that."""
    runs = {run["trace_id"]: run for run in (json.loads(message.value) for message in records)}

    def is_right(one):
        run = runs.get(one["trace_id"], {})
        return one == expected.get(one["id"], {}) | {ours: run.get(its) for ours, its in OF_THE_RUN.items()}

    times = Counter(one["id"] for one in written)
    return {
        "feedback lost": len(expected.keys() - times.keys()),
        "feedback doubled": sum(count - 1 for count in times.values()),
        "feedback different": sum(not is_right(one) for one in written),
    }


def origin(dead_letter):
    headers = dict(dead_letter.headers)
    return int(headers["classifier.partition"]), int(headers["classifier.offset"])
