"""JSON Schemas for editors and for readers of records."""

import ast
import inspect
from itertools import pairwise
from typing import Any, Literal

from pydantic import BaseModel, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from classifier.config.settings import Settings
from classifier.model.feedback import FeedbackRecord
from classifier.model.record import Record
from classifier.rubric.language.compiler import QUANTIFIERS
from classifier.rubric.language.condition import Field, Subject
from classifier.rubric.language.fields import FIELDS
from classifier.rubric.language.operators import COMPARISONS, OPERATORS, SAYINGS
from classifier.rubric.loading.spec import RubricFile
from classifier.rubric.parameters import Parameters

SchemaDocument = dict[str, Any]
_DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}


def descriptions(model: type[BaseModel]) -> dict[str, str]:
    """Each field's docstring. Pydantic's own option would read them all at every start, and add a fifth to it."""
    found = {}
    for owner in reversed(model.__mro__[: model.__mro__.index(BaseModel)]):
        source: Any = ast.parse(inspect.getsource(owner)).body[0]
        for pair in pairwise(source.body):
            match pair:
                case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    found[name] = inspect.cleandoc(text)
    return found


class _Described(GenerateJsonSchema):
    def model_schema(self, schema: Any) -> SchemaDocument:
        described, model = super().model_schema(schema), schema["cls"]
        for name, text in descriptions(model).items():
            described["properties"][model.model_fields[name].alias or name]["description"] = text
        return described


def json_schema(kind: Literal["rubric", "settings", "record", "feedback"]) -> SchemaDocument:
    if kind in ("record", "feedback"):
        return _DIALECT | TypeAdapter(Record if kind == "record" else FeedbackRecord).json_schema()
    if kind == "settings":
        return _DIALECT | Settings.model_json_schema(schema_generator=_Described)
    schema = RubricFile.model_json_schema(schema_generator=_Described)
    parameters = Parameters.model_json_schema(schema_generator=_Described)
    del parameters["required"]
    parameters["properties"]["corpus_index"]["anyOf"].append({"type": "string"})
    definitions = schema["$defs"]
    definitions |= {f"{subject}_condition": _condition(subject) for subject in FIELDS}
    definitions |= parameters.pop("$defs")
    definitions["Parameters"] = parameters
    for key in ("pass", "fail"):
        _one_or_many(definitions["Evaluator"]["properties"], key, {"type": ["string", "number", "boolean"]})
    definitions["test"] = {
        "if": {"type": "object"},
        "then": {"propertyNames": {"enum": list(OPERATORS)}, "properties": {"says": {"enum": list(SAYINGS)}}},
    }
    bucket, scope, case = (definitions[name]["properties"] for name in ("BucketSpec", "Scope", "Case"))
    for properties, key in ((bucket, "rule"), (bucket, "scope"), (scope, "when")):
        properties[key] = {"description": properties[key].get("description", ""), **_reference("run")}
    for properties in (schema["properties"], scope, case):
        properties["parameters"] = {"$ref": "#/$defs/Parameters"}
    _one_or_many(bucket, "applies_when", _reference("run"))
    _one_or_many(case, "hide", case["hide"]["items"])
    for name, parameter in parameters["properties"].items():
        if parameter.get("type") == "array":
            _one_or_many(parameters["properties"], name, parameter["items"])
    return _DIALECT | schema


def _one_or_many(properties: SchemaDocument, key: str, item: SchemaDocument) -> None:
    properties[key] = {"description": properties[key]["description"], "anyOf": [item, {"type": "array", "items": item}]}


def _reference(subject: Subject) -> SchemaDocument:
    return {"$ref": f"#/$defs/{subject}_condition"}


def _condition(subject: Subject) -> SchemaDocument:
    several = {"type": "array", "items": _reference(subject)}
    fields = {name: _field(field) for name, field in FIELDS[subject].items() if field.kind != "attributes"}
    words = {"because": {"type": "string"}, **({"otherwise": {"type": "string"}} if subject == "run" else {})}
    return {
        "type": "object",
        "properties": {"all_of": several, "any_of": several, "not": _reference(subject), **words, **fields},
        "patternProperties": {r"^\$|^(run|outer|attributes|arguments|result|value)\.": {}},
        "additionalProperties": False,
    }


def _field(field: Field) -> SchemaDocument:
    if field.of is None:
        examples = {"examples": list(field.choices)} if field.choices else {}
        return {"description": field.meaning, "$ref": "#/$defs/test", **examples}
    inner = _reference(field.of)
    counted = {"type": ["object", "integer", "string"], "properties": {"where": inner, **{n: {} for n in COMPARISONS}}}
    tests = dict.fromkeys(QUANTIFIERS, inner) | {"count": counted, "empty": {"type": "boolean"}}
    return {"description": field.meaning, "type": "object", "properties": tests, "additionalProperties": False}
