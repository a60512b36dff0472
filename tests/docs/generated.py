"""The parts of the docs that come from the code. `python -m tests.docs.generated` rewrites them."""

import json
import re

from pydantic import BaseModel

from classifier.config.settings import Settings
from classifier.dialects.conventions.spec import Convention, Fields, Location, Match, Traits, WordTables
from classifier.model.reasons import NOT_APPLICABLE, UNAVAILABLE
from classifier.pipeline.rubrics import load_rubric
from classifier.rubric.language.fields import FIELDS, ORDER_FIELDS, OWN_FIELDS, SPAN_FIELDS
from classifier.rubric.loading.draft import shipped_parameters
from classifier.rubric.loading.schemas import descriptions
from classifier.rubric.loading.spec import BucketSpec, CaseRun, CaseStep, RubricFile
from classifier.rubric.parameters import Parameters
from tests.dialects import stack_tables
from tests.support.paths import ROOT

BLOCK = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def table(columns, rows):
    lines = [columns, ["---"] * len(columns), *rows]
    return "".join(
        "| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in line) + " |\n" for line in lines
    )


def code(value):
    return f"`{json.dumps(value, default=str)}`"


def buckets():
    rows = [[f"`{one.id}` ({one.pack}, {one.severity})", one.description, one.fix] for one in load_rubric().buckets]
    return table(["Bucket (pack, severity)", "Fires when", "Fix"], rows)


def parameters():
    defaults, meanings = dict(shipped_parameters()[0]), descriptions(Parameters)
    rows = [
        [f"`{name}`", "see the file" if len(code(defaults[name])) > 60 else code(defaults[name]), meanings[name]]
        for name in Parameters.model_fields
    ]
    return table(["Parameter", "Default", "Meaning"], rows)


def keys(model):
    meanings = descriptions(model)
    rows = [[f"`{name}`", meanings[name]] for name in model.model_fields]
    return table(["Key", "Meaning"], rows)


def fields():
    groups = {subject.replace("_", " ").capitalize(): own for subject, own in OWN_FIELDS.items()}
    groups["Every call, model call, sub agent and retrieval"] = SPAN_FIELDS
    groups["Those, and every message"] = ORDER_FIELDS

    def row(name, field):
        kind = f"list of {field.of.replace('_', ' ')}s" if field.of else field.kind
        choices = ": " + ", ".join(f"`{choice}`" for choice in field.choices) if field.choices else ""
        return [f"`{name}`", kind, field.meaning + choices]

    return "\n".join(
        f"### {title}\n\n" + table(["Field", "Kind", "Meaning"], [row(*pair) for pair in group.items()])
        for title, group in groups.items()
    )


def settings_rows(section, prefix):
    meanings = descriptions(type(section))
    for name, value in section:
        if isinstance(value, BaseModel):
            yield from settings_rows(value, f"{prefix}{name}.")
        else:
            yield [f"`{prefix}{name}`", "" if value in (None, (), {}) else code(value), meanings[name]]


BLOCKS = {
    "content_switches": lambda: table(*stack_tables.switches()),
    "single_agent_stacks": lambda: table(*stack_tables.single_agents()),
    "delegation_stacks": lambda: table(*stack_tables.delegation_and_retrieval()),
    "accuracy": lambda: table(*stack_tables.accuracy()),
    "buckets": buckets,
    "parameters": parameters,
    "fields": fields,
    "rubric_keys": lambda: keys(RubricFile),
    "bucket_keys": lambda: keys(BucketSpec),
    "run_keys": lambda: keys(CaseRun),
    "step_keys": lambda: keys(CaseStep),
    "convention_keys": lambda: keys(Convention),
    "convention_fields": lambda: keys(Fields),
    "convention_location": lambda: keys(Location),
    "convention_words": lambda: keys(WordTables),
    "convention_traits": lambda: keys(Traits),
    "convention_match": lambda: keys(Match),
    "settings": lambda: table(["Setting", "Default", "Meaning"], settings_rows(Settings(), "")),
    "unavailable": lambda: table(["Reason", "Meaning", "Cure"], [[f"`{k}`", *v] for k, v in UNAVAILABLE.items()]),
    "not_applicable": lambda: table(["Reason", "Meaning"], [[f"`{k}`", v.meaning] for k, v in NOT_APPLICABLE.items()]),
}
PAGES = [
    page
    for page in sorted((ROOT / "docs").glob("*.md"))
    if "<!-- generated: " in page.read_text() and page.name != "metrics.md"  # which tests.monitoring.generated writes
]


STUB = ROOT / "classifier" / "detectors.pyi"
_TYPES = {"flag": "bool", "number": "float", "name": "str", "text": "str", "json": "Any", "attributes": "Attributes"}
_STUB_HEAD = """# Generated from the rule language's fields by `python -m tests.docs.generated`.
# ruff: noqa: E501
# fmt: off
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Literal, TypeVar

from classifier.model.missing import MissingEvidence as MissingEvidence

_Item = TypeVar("_Item")

def matching(items: Iterable[_Item], test: Callable[[_Item], object]) -> Iterator[_Item]: ...

class Attributes:
    def __contains__(self, name: str) -> bool: ...
    def __getitem__(self, name: str) -> Any: ...
"""


def stub():
    """The types of what a Python detector is given. A text or a number may be null where the docs say so."""

    def title(name):
        return name.title().replace("_", "")

    classes = {"Run": {"parameters": "dict[str, Any]"}}
    for subject, own in FIELDS.items():
        for path, field in own.items():
            group, _, name = path.rpartition(".")
            kind = f"Sequence[{title(field.of)}]" if field.of else _TYPES[field.kind]
            if field.choices:
                kind = f"Literal[{', '.join(map(json.dumps, field.choices))}]"
            if name == "error_type" or re.search(r"null|if any|if one did|if it was", field.meaning):
                kind += " | None"
            if group:
                classes[title(subject)][group] = f"_{title(group)}"
            if not field.second_pass:
                classes.setdefault(f"_{title(group)}" if group else title(subject), {})[name] = kind
    bodies = {name: "".join(f"    {key}: {kind}\n" for key, kind in own.items()) for name, own in classes.items()}
    return _STUB_HEAD + "".join(f"\nclass {name}:\n{body}" for name, body in bodies.items())


def current(page):
    return BLOCK.sub(lambda found: found[1] + BLOCKS[found[2]]() + found[3], page.read_text(encoding="utf-8"))


if __name__ == "__main__":
    STUB.write_text(stub(), encoding="utf-8")
    for page in PAGES:
        page.write_text(current(page), encoding="utf-8")
