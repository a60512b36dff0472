"""`trace-classifier doctor`: is this cluster ready, and what can its traces show?"""

import textwrap
from collections import Counter
from typing import Annotated

import typer
from rich.console import Console
from rich.text import Text

from classifier.analysis.render.document import printable
from classifier.cli.options import Shared, option, shared_options
from classifier.commands.doctor import examine
from classifier.commands.doctor.checks import CheckGroup, CheckResult
from classifier.model.prose import plural
from classifier.pipeline import Pipeline
from classifier.pipeline.rubrics import load_rubric

_STYLES = {"ok": "green", "note": "dim", "warn": "yellow", "fail": "bold red"}
_INDENT = 27
_LONGEST_TITLE = 200


@shared_options("rubric", "kafka")
def doctor(
    shared: Shared,
    sample: Annotated[int, option("MESSAGES", "How many of the newest input messages to read.", min=1)] = 2000,
) -> None:
    """Check the broker, topics, permissions and keys, and say what each agent's traces can show. Writes nothing."""
    settings = shared.start()
    pipeline = Pipeline(settings, load_rubric(settings.rubric, settings.parameters, settings))
    console = Console(highlight=False, soft_wrap=True)
    levels: Counter[str] = Counter()
    for line in examine(pipeline, sample):
        if isinstance(line, CheckGroup):
            title = ("\n" if levels else "") + printable(line.title[:_LONGEST_TITLE])
            console.print(Text.assemble((title, "bold"), (f"  {line.detail}".rstrip(), "dim")))
        else:
            levels[line.level] += 1
            _print(console, line)
    console.print(f"\n{plural(levels['fail'], 'check')} failed, {plural(levels['warn'], 'warning')}.")
    if levels["fail"]:
        raise typer.Exit(1)


def _print(console: Console, finding: CheckResult) -> None:
    lines = [printable(finding.text), *([f"-> {printable(finding.remedy)}"] if finding.remedy else [])]
    if console.is_terminal:  # elsewhere a finding stays on one line, for grep
        width = max(40, console.width - _INDENT)
        lines = [
            part
            for line in lines
            for part in textwrap.wrap(line, width, break_long_words=False, break_on_hyphens=False)
        ]
    label = (f"  {finding.level:<6}", _STYLES[finding.level])
    console.print(Text.assemble(label, f"{finding.subject:<18} ", ("\n" + " " * _INDENT).join(lines)))
