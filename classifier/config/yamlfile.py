"""Reading YAML with the line of each value, so that an error can point at one.

This builds on PyYAML's C parser. ruamel.yaml also keeps lines, but it is over ten times slower on the shipped rubric,
and it would change what files mean: `010`, `1e3`, dates and keys such as `1` are text here.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import re2
import yaml

from classifier.config.textfile import read_text
from classifier.model.errors import UsageError

Location = tuple[str | int, ...]

MAX_DEPTH = 64
MAX_NODES = 200_000  # counted after aliases are expanded

_Parser: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_MERGE = "tag:yaml.org,2002:merge"
_NO_BREAK_SPACE = re2.compile(rb"(?m)^ *(- )?([\w.]+:)?\x{A0}")
"""In indentation or after a key, where YAML takes it for a letter."""
_DECIMAL = re2.compile(r"[-+]?(0|[1-9][0-9_]*)")


@dataclass(slots=True)
class YamlDocument:
    source: str
    data: Any = None
    lines: dict[Location, int] = field(default_factory=dict)

    def where(self, location: Sequence[str | int]) -> str:
        """`file:line` of the deepest part of the location that is in the file."""
        known: Location = ()
        for step in location:
            if (*known, step) in self.lines:
                known = (*known, step)
        return f"{self.source}:{self.lines.get(known, 1)}"


def read_yaml(path: Path) -> YamlDocument:
    return parse_yaml(read_text(path), str(path))


def parse_yaml(text: str, source: str) -> YamlDocument:
    document = YamlDocument(source)
    if pasted := _NO_BREAK_SPACE.search(text.encode(errors="replace")):
        line = pasted.string.count(b"\n", 0, pasted.end()) + 1
        raise UsageError(f"{source}:{line}: a no-break space, as web pages have. Retype it as a plain space.")
    try:
        _check_depth(text, source)
        parser = _Parser(text)
        root = parser.get_single_node()
        if root is not None:
            document.data = _convert(root, (), parser, document)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        problem = ", ".join(part for part in (error.context, error.problem) if part)
        if mark and "".join(text.splitlines()[mark.line : mark.line + 1]).lstrip(" ").startswith("\t"):
            problem = "the line is indented with a tab. Use spaces."
        raise UsageError(f"{source}:{mark.line + 1 if mark else 1}: not valid YAML: {problem}") from None
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n") + 1
        raise UsageError(f"{source}:{line}: not valid YAML: {error.reason}") from None
    except ValueError as error:
        raise UsageError(f"{source}: not valid YAML: {error}") from None
    return document


def _check_depth(text: str, source: str) -> None:
    """libyaml builds nodes by recursion in C, so depth is checked on the flat event stream first."""
    if text.count("[") + text.count("{") + text.count("- ") + text.count(":") < 2000:
        return
    depth = 0
    for event in yaml.parse(text, _Parser):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise UsageError(f"{source}: nested deeper than {MAX_DEPTH} levels")


def _convert(node: yaml.Node, location: Location, parser: Any, document: YamlDocument) -> Any:
    """A node as plain Python, with its lines noted in the document. Keys are always text."""
    line = document.lines.setdefault(location, node.start_mark.line + 1)
    if len(location) > MAX_DEPTH or len(document.lines) > MAX_NODES:
        raise UsageError(f"{document.source}:{line}: more than {MAX_DEPTH} levels or {MAX_NODES} values")
    if isinstance(node, yaml.SequenceNode):
        return [_convert(item, (*location, n), parser, document) for n, item in enumerate(node.value)]
    if not isinstance(node, yaml.MappingNode):
        return _scalar(node, parser)
    seen: set[str] = set()
    for key, _ in node.value:
        where = f"{document.source}:{key.start_mark.line + 1}"
        if not isinstance(key, yaml.ScalarNode):
            raise UsageError(f"{where}: a key must be plain text. Quote a value that starts with {{ or [.")
        if key.value in seen and key.tag != _MERGE:
            raise UsageError(f"{where}: the key {key.value!r} is given twice. Remove one.")
        seen.add(key.value)
    parser.flatten_mapping(node)
    node.value = list({key.value: (key, value) for key, value in node.value}.values())
    mapping = {}
    for key, value in node.value:
        document.lines[(*location, key.value)] = key.start_mark.line + 1
        mapping[key.value] = _convert(value, (*location, key.value), parser, document)
    return mapping


def _scalar(node: yaml.Node, parser: Any) -> Any:
    """A scalar's value. `no`, `on`, dates, `010` and `12:30` stay text, though PyYAML would convert them."""
    kind = node.tag.rpartition(":")[2]
    if (
        kind in ("timestamp", "value")
        or (kind == "bool" and node.value.lower() not in ("true", "false"))
        or (kind == "int" and not _DECIMAL.fullmatch(node.value))
        or (kind == "float" and ":" in node.value)
    ):
        return node.value
    return parser.construct_object(node)
