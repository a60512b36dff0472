"""Adding a case to a rubric file's text, leaving its comments and layout as they are."""

import json
from collections.abc import Mapping
from typing import Any

import yaml

from classifier.config.yamlfile import parse_yaml
from classifier.model.errors import UsageError


def with_case(text: str, source: str, bucket: str, case: Mapping[str, str]) -> str:
    """Raises UsageError, with the lines to add by hand, for a layout that it cannot extend safely."""
    entry = "{" + ", ".join(f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in case.items()) + "}"
    wanted = parse_yaml(text, source).data or {}
    listed = wanted["buckets"] = wanted.get("buckets") or []
    number = next((number for number, one in enumerate(listed) if one["id"] == bucket), None)
    if number is None:
        listed.append({"id": bucket, "cases": [dict(case)]})
    else:
        listed[number]["cases"] = [*(listed[number].get("cases") or ()), dict(case)]

    newline = "\r\n" if "\r\n" in text else "\n"
    edited = text.replace("\r\n", "\n").rstrip("\n") + "\n"
    root = yaml.compose(edited)
    if root is None:
        edited += f"buckets:\n  - {{id: {bucket}, cases: [{entry}]}}\n"
    elif number is None:
        edited = _add_to_list(edited, root, "buckets", f"{{id: {bucket}, cases: [{entry}]}}")
    else:
        edited = _add_to_list(edited, _value_of(root, "buckets").value[number], "cases", entry)
    try:
        if parse_yaml(edited, source).data == wanted:
            return edited.replace("\n", newline)
    except UsageError:
        pass
    raise UsageError(f"{source}: cannot edit this layout safely. Add this to the `cases` of {bucket}: - {entry}")


def _value_of(mapping: Any, key: str) -> Any:
    return next((value for name, value in mapping.value if name.value == key), None)


def _add_to_list(text: str, mapping: Any, key: str, entry: str) -> str:
    listed = _value_of(mapping, key)
    if listed is None:
        return _append(text, mapping, f"{key}: [{entry}]", f"{key}:\n  - {entry}")
    if isinstance(listed, yaml.ScalarNode):  # the key is there, with nothing after it
        return f"{text[: listed.start_mark.index].rstrip(' ')} [{entry}]{text[listed.end_mark.index :]}"
    return _append(text, listed, entry, f"- {entry}")


def _append(text: str, node: Any, in_flow: str, in_block: str) -> str:
    """Adds a last entry to a list or mapping, in the style that it is written in."""
    if node.flow_style:
        head = text[: node.end_mark.index - 1].rstrip(" ")
        separator = "" if head.rstrip().endswith(("[", "{", ",")) else ", "
        return head + separator + in_flow + text[node.end_mark.index - 1 :]
    lines = text.split("\n")
    end = node.end_mark.line
    while not lines[end - 1].strip() or lines[end - 1].lstrip().startswith("#"):
        end -= 1
    indent = " " * node.start_mark.column
    return "\n".join([*lines[:end], *(indent + line for line in in_block.split("\n")), *lines[end:]])
