"""Reading the tables of words and texts that stand beside this package's modules."""

from pathlib import Path
from typing import Any

import yaml


def table_beside(module_file: str) -> Any:
    """The YAML file of the same name. Every value in it is text, so `no` and `+1` stay words."""
    text = Path(module_file).with_suffix(".yaml").read_bytes()
    return yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
