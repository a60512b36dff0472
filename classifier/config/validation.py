"""pydantic's errors, in the words of the person who wrote the file."""

from collections.abc import Iterator
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from classifier.config.yamlfile import Location
from classifier.model.errors import did_you_mean


def explain(error: ValidationError, model: type[BaseModel]) -> Iterator[tuple[Location, str]]:
    """Each problem's place and a sentence about it. Values are not quoted unless they are near a choice."""
    for problem in error.errors(include_url=False):
        location = tuple(problem["loc"])
        name = ".".join(map(str, location))
        if problem["type"] == "extra_forbidden":
            yield location, f"unknown key {name!r}{did_you_mean(location[-1], _keys(model, location[:-1]))}"
        elif problem["type"] == "missing":
            yield location, f"{name!r} is required"
        elif problem["type"] in ("model_type", "dict_type"):
            yield location, f"{name or 'the file'} must be a mapping of keys to values"
        else:
            message = problem["msg"].removeprefix("Value error, ").replace("valid tuple", "list")
            if problem["type"] == "literal_error":
                choices = problem["ctx"]["expected"].split("'")[1::2]
                message += f", not {problem['input']!r:.60}{did_you_mean(problem['input'], choices)}"
            yield location, f"{name}: {message}" if name else message


def _keys(model: type[BaseModel], location: Location) -> list[str]:
    for step in location:
        if isinstance(step, str) and step in model.model_fields:
            model = next(_models(model.model_fields[step].annotation), model)
    return [field.alias or name for name, field in model.model_fields.items()]


def _models(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and not get_args(annotation) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models(argument)
