"""Running `doctor`, and reading what it printed."""

import re

from tests.support.command import run_command


def doctor(address, name, *arguments, **kafka):
    kafka |= {"INPUT_TOPIC": name, "GROUP_ID": name, "OUTPUT_TOPIC": f"{name}-out", "DEAD_LETTER_TOPIC": f"{name}-dead"}
    variables = {f"CLASSIFIER_KAFKA__{key}": value for key, value in kafka.items()}
    return run_command("doctor", "--bootstrap-servers", address, *arguments, env=variables)


def found(done, level):
    """The subjects of the findings at a level."""
    return [subject.strip() for subject in re.findall(rf"^  {level:<6}(.{{16}})", done.stdout, re.M)]
