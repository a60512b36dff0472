"""What `generate` writes: Prometheus's rules and Grafana's dashboard. Their queries and texts are in `data/`.

There, `${...}` in a text is a Jinja expression. An entry of a list may also have these keys:

    each    Repeats it for each of these sets of values, or of the sets with this name.
    if      Leaves it out unless this expression is true.
    let     Gives names to texts, for use in it.
    rules   Entries that take its place, and share the three above.
"""

from collections.abc import Iterable, Iterator, Mapping
from datetime import timedelta
from functools import cache
from importlib.resources import files
from typing import Any

import yaml
from jinja2 import Environment, StrictUndefined

Entry = dict[str, Any]
_UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}


def duration(length: timedelta) -> str:
    """As Prometheus writes it, in the largest unit up to days that fits exactly."""
    seconds = int(length.total_seconds())
    return next(f"{seconds // size}{unit}" for unit, size in _UNITS.items() if seconds % size == 0)


def _written(value: object) -> object:
    return duration(value) if isinstance(value, timedelta) else f"{value:.10g}" if isinstance(value, float) else value


_jinja = Environment(variable_start_string="${", variable_end_string="}", undefined=StrictUndefined, finalize=_written)
_template = cache(_jinja.from_string)


@cache
def load(name: str) -> Any:
    return yaml.safe_load((files(__name__) / "data" / f"{name}.yaml").read_text("utf-8"))


def expand(entries: Iterable[Entry], values: Entry, sets: Mapping[str, list[Entry]]) -> Iterator[Entry]:
    """The entries with their texts filled in. `sets` has what `each` may name."""
    for entry in entries:
        each = entry.get("each", [{}])
        for own in (values | more for more in (sets[each] if isinstance(each, str) else each)):
            if "if" in entry and not _jinja.compile_expression(entry["if"])(own):
                continue
            for name, text in entry.get("let", {}).items():
                own[name] = _filled(text, own)
            if "rules" in entry:
                yield from expand(entry["rules"], own, sets)
            else:
                yield _filled({key: value for key, value in entry.items() if key not in ("each", "if", "let")}, own)


def _filled(data: Any, values: Entry) -> Any:
    """A key whose text comes out empty is left out."""
    if isinstance(data, dict):
        return {key: filled for key, value in data.items() if (filled := _filled(value, values)) != ""}
    return _template(data).render(values) if isinstance(data, str) else data
