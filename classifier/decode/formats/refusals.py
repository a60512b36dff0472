"""Formats that are known and not read. `refusals.yaml` names each, with the way out."""

import re
from functools import cache
from pathlib import Path
from typing import Any

from classifier.config.yamlfile import read_yaml
from classifier.decode.fields import Row
from classifier.model.errors import Rejected


def refuse_by_name(document: Row, is_readable: bool = False) -> Rejected | None:
    """`is_readable` says that it has the keys of a format that is read, which settles all but its shape."""
    if type(document.get("start_time")) is dict and type(document.get("name")) is dict:
        return _refusal(_known()["by_columns"])
    for entry in () if is_readable else _known()["documents"]:
        if any(all(key in document for key in keys.split()) for keys in entry["keys"]):
            return _refusal(entry)
    return None


def refuse_file_by_name(head: bytes, archives: bool = True) -> Rejected | None:
    """From a file's first bytes."""
    entries = _known()["files"] + (_known()["archives"] if archives else [])
    return next((_refusal(entry) for entry in entries if re.match(entry["starts"].encode(), head, re.DOTALL)), None)


@cache
def _known() -> Any:
    return read_yaml(Path(__file__).with_suffix(".yaml")).data


def _refusal(entry: Row) -> Rejected:
    unpack = "Unpack it first; gzip and zstd are read as they are."
    way_out = f"It is not read. {entry['instead']}" if "instead" in entry else unpack
    return Rejected("unknown_format", f"this is {entry['name']}. {way_out}")
