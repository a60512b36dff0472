"""The docs hold together: generated parts are current, links lead somewhere, and commands are real."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest
import typer.main

from classifier.cli import build_app
from tests.docs import generated
from tests.support.command import COMMAND
from tests.support.paths import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def blocks(page, language):
    return [text for kind, text in FENCED.findall(page.read_text(encoding="utf-8")) if kind == language]


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", generated.PAGES, ids=lambda page: page.name)
def test_generated_parts_are_current(page):
    assert page.read_text(encoding="utf-8") == generated.current(page), "run python -m tests.docs.generated"


def test_the_detectors_types_are_current():
    assert generated.STUB.read_text(encoding="utf-8") == generated.stub(), "run python -m tests.docs.generated"


@each_page
def test_links_lead_somewhere(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_readme_lists_every_page():
    readme = prose(ROOT / "README.md")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name}" not in readme] == []


def test_pages_that_the_product_names_exist():
    files = [*(ROOT / "classifier").rglob("*.py"), *(ROOT / "deploy").rglob("*.yaml")]
    named = {name for file in files for name in re.findall(r"docs/[\w-]+\.md", file.read_text(encoding="utf-8"))}
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []


def test_documented_commands_and_flags_exist():
    root = typer.main.get_command(build_app())
    lines = [line for page in PAGES for block in blocks(page, "sh") for line in block.splitlines()]
    calls = [found for line in lines for found in re.findall(r"(?:^|\| |bin/)trace-classifier ([^|#>]+)", line)]
    assert len(calls) > 20
    for call in calls:
        command, words = root, shlex.split(call.rstrip("\\ "))
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        known = {flag for parameter in command.params for flag in (*parameter.opts, *parameter.secondary_opts)}
        assert {word for word in words if word.startswith("--")} <= known, call


def test_the_guide_to_writing_a_bucket_works_as_written(tmp_path):
    page = ROOT / "docs" / "rubrics.md"
    (tmp_path / "twice.json").write_text(blocks(page, "json")[0])
    (tmp_path / "rubric.yaml").write_text(blocks(page, "yaml")[0])
    path = f"PATH={shlex.quote(str(Path(COMMAND).parent))}:$PATH\n"
    before, after, tried, _ = (
        subprocess.run(["sh", "-ec", path + script], cwd=tmp_path, capture_output=True, text=True, check=True).stdout
        for script in blocks(page, "sh")[:4]
    )
    assert '"fired":[]' in before
    assert '"duplicate_email":{"value":true' in after
    assert '"fired":[]' in after
    assert "No verdict flipped" in tried
    assert re.search(r"duplicate_email +100.0%.*shadow", tried)
