"""The names that users' programs rely on. `python -m tests.compatibility.surface` adds new ones to the pinned list."""

import inspect
from pathlib import Path

import typer.main

from classifier import detectors, feedback
from classifier.cli import build_app
from classifier.config.settings import Settings
from classifier.exporter import KafkaSpanExporter
from classifier.monitoring.metrics import catalogue
from classifier.pipeline.rubrics import load_rubric
from classifier.rubric.language.fields import FIELDS
from classifier.rubric.language.operators import OPERATORS
from classifier.rubric.parameters import Parameters
from tests.docs.generated import settings_rows

PINNED = Path(__file__).parent / "pinned"
NAMES = PINNED / "names.txt"


def commands(command, path):
    yield f"command {path}"
    yield from (f"flag {path} {flag}" for one in command.params for flag in one.opts if flag.startswith("-"))
    for name, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, f"{path} {name}")


def names():
    metrics = catalogue.AGENT_METRICS + catalogue.WORKER_METRICS
    return {
        *commands(typer.main.get_command(build_app()), "trace-classifier"),
        *(f"setting {row[0].strip('`')}" for row in settings_rows(Settings(), "")),
        *(f"metric {one.name} {label}".strip() for one in metrics for label in ("", *one.labels)),
        *(f"bucket {bucket.id}" for bucket in load_rubric().buckets),
        *(f"parameter {name}" for name in Parameters.model_fields),
        *(f"field {subject} {name}" for subject, fields in FIELDS.items() for name in fields),
        *(f"test {name}" for name in OPERATORS),
        *(f"python detectors.{name}" for name in detectors.__all__),
        *(f"python KafkaSpanExporter {name}" for name in inspect.signature(KafkaSpanExporter).parameters),
        *(f"python feedback {name}" for name in inspect.signature(feedback).parameters),
    }


def pinned_names():
    return set(NAMES.read_text().splitlines())


if __name__ == "__main__":
    NAMES.write_text("".join(f"{name}\n" for name in sorted(pinned_names() | names())))
