"""Merging the settings file, the environment and the flags.

pydantic-settings is not used. Its errors name neither the file's line nor the variable, it ignores a variable with a
misspelt section, and it takes only JSON for the lists and mappings that are written here as `a,b` or in YAML.
"""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, get_origin

from pydantic import ValidationError

from classifier.config.settings import Settings, SettingsSection
from classifier.config.validation import explain
from classifier.config.yamlfile import Location, YamlDocument, parse_yaml, read_yaml
from classifier.model.errors import UsageError

PREFIX = "CLASSIFIER_"
Dotted = Mapping[str, Any]
"""Values by the dotted names of their settings, such as `http.port`."""


def load_settings(
    config: Path | None = None,
    flags: Dotted | None = None,
    parameters: Mapping[str, Any] | None = None,
    environment: Mapping[str, str] = os.environ,
    defaults: Dotted | None = None,
) -> Settings:
    document = read_yaml(config) if config else YamlDocument("settings")
    if not isinstance(document.data, dict | None):
        raise UsageError(f"{document.where(())}: the file must be a mapping of keys to values")
    # A section with every line commented out reads as null.
    values = {key: value for key, value in (document.data or {}).items() if value is not None}
    if config and isinstance(values.get("rubric"), str):
        values["rubric"] = config.parent / values["rubric"]
    if config and isinstance(runs := values.get("runs"), dict) and isinstance(runs.get("conventions"), list):
        runs["conventions"] = [config.parent / name if isinstance(name, str) else name for name in runs["conventions"]]

    origins: dict[Location, str] = {}
    for variable, text in sorted(environment.items()):
        path = tuple(variable.removeprefix(PREFIX).lower().split("__"))
        # Kubernetes adds variables such as CLASSIFIER_PORT for a Service named "classifier".
        if variable.startswith(PREFIX) and (len(path) > 1 or path[0] in Settings.model_fields):
            _put(values, path, _from_environment(path, text, variable))
            origins[path] = variable
    for name, value in (flags or {}).items():
        _put(values, tuple(name.split(".")), value)
        origins[tuple(name.split("."))] = "a flag"
    for name, value in (parameters or {}).items():
        _put(values, ("parameters", name), value)
    for name, value in (defaults or {}).items():
        section, key = name.split(".")
        if isinstance(given := values.setdefault(section, {}), dict):
            given.setdefault(key, value)

    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        problems = [f"{_origin(at, origins, document)}: {text}" for at, text in explain(error, Settings)]
        raise UsageError("; ".join(problems) + ". docs/settings.md lists every setting.") from None


def parse_assignments(assignments: Sequence[str]) -> dict[str, Any]:
    """The values of `--set name=value`."""
    values = {}
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        if not equals or not name.strip():
            raise UsageError(f"--set {assignment!r}: write it as name=value")
        values[name.strip()] = parse_yaml(text, f"--set {name}").data
    return values


def _origin(location: Location, origins: Mapping[Location, str], document: YamlDocument) -> str:
    for path, origin in origins.items():
        if path == location[: len(path)] or (location == path[: len(location)] and location not in document.lines):
            return origin
    return document.where(location) if document.lines else document.source


def _put(values: dict[str, Any], path: tuple[str, ...], value: Any) -> None:
    for step in path[:-1]:
        if not isinstance(values.get(step), dict):
            values[step] = {}
        values = values[step]
    values[path[-1]] = value


def _from_environment(path: tuple[str, ...], text: str, variable: str) -> Any:
    """Text stays text, so that a password is never read as YAML. Lists and mappings are parsed."""
    annotation: Any = Settings
    for step in path:
        if get_origin(annotation) is dict:
            return parse_yaml(text, variable).data
        if not _is_section(annotation) or step not in annotation.model_fields:
            return text
        annotation = annotation.model_fields[step].annotation
    if get_origin(annotation) in (tuple, list) and not text.lstrip().startswith("["):
        return [item.strip() for item in text.split(",") if item.strip()]
    if get_origin(annotation) in (tuple, list, dict) or _is_section(annotation):
        return parse_yaml(text, variable).data
    return text


def _is_section(annotation: Any) -> bool:
    return get_origin(annotation) is None and isinstance(annotation, type) and issubclass(annotation, SettingsSection)
