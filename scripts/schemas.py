"""JSON Schemas for graph and platform files, in their plain spelling: lower-case keys, ops and choices."""

from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema

from neatviz.base.validation import OneOrMore, OneOrMoreLists
from neatviz.graph.document import COMMON_KEYS, Header
from neatviz.graph.graph import Stage
from neatviz.ops.catalogue import CATALOGUE
from neatviz.platforms.spec import Empty, Free, Platform, Unlimited

Schema = dict[str, Any]
DIALECT = {"$schema": GenerateJsonSchema.schema_dialect}
# Pydantic leaves a bound under its own name where a validator stands between it and the type.
BOUNDS = {"ge": "minimum", "gt": "exclusiveMinimum", "le": "maximum", "lt": "exclusiveMaximum"}


class WithShorthands(GenerateJsonSchema):
    """Adds the short forms that the validators expand, such as one name for a list of one."""

    def function_before_schema(self, schema: Any) -> Schema:
        inner, validator = super().function_before_schema(schema), schema["function"]["function"]
        if validator in (OneOrMore.func, OneOrMoreLists.func):
            return {"anyOf": [inner["items"], inner]}
        if validator is Empty.func:
            return inner | {
                "additionalProperties": {"anyOf": [inner["additionalProperties"], {"type": "null"}]}
            }
        word = {Unlimited.func: "unlimited", Free.func: "free"}.get(validator)
        return {"anyOf": [inner, {"const": word}]} if word else inner

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def _standard(schema: Any) -> Any:
    if not isinstance(schema, dict | list):
        return schema
    if isinstance(schema, list):
        return [_standard(item) for item in schema]
    plain = {key: _standard(value) for key, value in schema.items() if key not in BOUNDS}
    return plain | {BOUNDS[key]: schema[key] for key in BOUNDS if key in schema}


def schema_of(model: type[BaseModel]) -> Schema:
    schema: Schema = _standard(model.model_json_schema(schema_generator=WithShorthands))
    return schema


def _hoisted(model: type[BaseModel], definitions: Schema) -> Schema:
    schema = schema_of(model)
    definitions.update(schema.pop("$defs", {}))
    return schema


def _platform(definitions: Schema) -> Schema:
    changes = {"type": "object", "required": ["extends"], "properties": {"extends": {"type": "string"}}}
    return {"anyOf": [_hoisted(Platform, definitions), changes]}


def platform_schema() -> Schema:
    definitions: Schema = {}
    return {**DIALECT, "title": "neatviz platform", **_platform(definitions), "$defs": definitions}


def graph_schema() -> Schema:
    definitions: Schema = {}
    header, stage = _hoisted(Header, definitions), _hoisted(Stage, definitions)
    del stage["properties"]["params"], stage["additionalProperties"]
    stage["description"] = "An op, its parameters, and the keys that any stage may have."
    stage["properties"]["op"] = {"enum": list(CATALOGUE)}
    stage["allOf"] = []
    for keyword, op in CATALOGUE.items():
        own = _hoisted(op, definitions)
        own["properties"] |= dict.fromkeys(sorted(COMMON_KEYS), True)
        stage["allOf"].append({"if": {"properties": {"op": {"const": keyword}}}, "then": own})
    header["properties"]["stages"]["additionalProperties"] = stage
    header["properties"]["platform"]["anyOf"] = [{"type": "string"}, _platform(definitions)]
    return {**DIALECT, **header, "title": "neatviz graph", "$defs": definitions}
