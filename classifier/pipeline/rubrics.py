"""Loading a rubric with the real readers and a real deadline."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from classifier.config.settings import Settings
from classifier.pipeline.cases import build_run
from classifier.pipeline.deadline import run_with_deadline
from classifier.pipeline.runs import RunReader
from classifier.rubric import Rubric
from classifier.rubric.host import Host
from classifier.rubric.loading import load


def load_rubric(
    path: Path | None = None, parameters: Mapping[str, Any] | None = None, settings: Settings | None = None
) -> Rubric:
    """Raises UsageError, with all of the rubric's problems."""
    return check_rubric(path, parameters, settings, every_case=False).rubric_or_raise()


def check_rubric(
    path: Path | None = None,
    parameters: Mapping[str, Any] | None = None,
    settings: Settings | None = None,
    every_case: bool = True,
) -> load.Checked:
    """`settings` give the attribute aliases, and say how the cases' trace files are read."""
    settings = settings or Settings()
    reader = RunReader(settings)
    own = [one.model_dump(exclude={"name", "content_switch"}) for one in reader.own_conventions]
    host = Host(build_run, reader.read_file, run_with_deadline, own)
    return load.check_rubric(path, parameters or {}, settings.runs.attribute_aliases, host, every_case)
