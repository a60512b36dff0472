"""The verdict, from the topics and the `classify` command alone. It imports nothing of the worker's."""

import hashlib
import json
import subprocess
from collections import Counter, defaultdict

from tests.chaos.traffic import GARBAGE_KEY
from tests.support.command import COMMAND


def identify(record):
    return json.loads(record)["id"], hashlib.sha256(record).digest()


def expectations(input_messages, directory, rubrics):
    """By id, the digest of each run's record under each of these rubrics; and the garbage by partition and offset."""
    garbage = {}
    spans, transcripts = directory / "spans.pb", directory / "transcripts.jsonl"
    with spans.open("wb") as protobuf, transcripts.open("wb") as lines:
        for message in input_messages:
            if message.key.startswith(GARBAGE_KEY.encode()):
                garbage[message.partition, message.offset] = message.value
            elif message.value.startswith(b"{"):
                lines.write(message.value + b"\n")
            else:
                protobuf.write(len(message.value).to_bytes(4) + message.value)
    expected = defaultdict(set)
    for name, text in rubrics.items():
        (rubric := directory / f"{name}.yaml").write_text(text)
        command = [COMMAND, "classify", "--rubric", rubric, spans, transcripts]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as classify:
            for run, digest in (identify(line.rstrip(b"\n")) for line in classify.stdout):
                expected[run].add(digest)
        if classify.returncode:
            raise RuntimeError("classify rejected some of the input")
    return dict(expected), garbage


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


def origin(dead_letter):
    headers = dict(dead_letter.headers)
    return int(headers["classifier.partition"]), int(headers["classifier.offset"])
