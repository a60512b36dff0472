"""Where the shipped rubric is, and the names that the first release shipped."""

from pathlib import Path

from classifier.config.yamlfile import read_yaml

_RUBRIC = Path(__file__).resolve().parents[1]
SHIPPED = _RUBRIC / "shipped" if (_RUBRIC / "shipped").is_dir() else _RUBRIC.parents[1] / "configs" / "rubric"
"""Inside the package when installed, and in configs/ in a checkout."""

_FIRST = read_yaml(Path(__file__).with_name("first_release.yaml")).data
FIRST_PACKS, FIRST_PARAMETERS = frozenset[str](_FIRST["packs"]), frozenset[str](_FIRST["parameters"])
FIRST_CASE_COUNTS: dict[str, int] = _FIRST["case_counts"]
