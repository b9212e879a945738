"""Write the op reference, the key tables and the JSON Schemas from the declarations.

python -m scripts.make_reference
"""

import inspect
import json
from collections.abc import Iterator, Mapping
from itertools import groupby
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from neatviz.base.yaml_writing import one_line
from neatviz.graph.document import Header
from neatviz.graph.graph import Launch, RunSettings, Stage
from neatviz.ops.base import Op
from neatviz.ops.catalogue import CATALOGUE
from neatviz.ops.work import WORK_KINDS
from neatviz.platforms.contracts import Contract, Fusion, Tiles
from neatviz.platforms.spec import Cache, FittedRange, Gpu, LayerCosts, Link, Memory, Platform, Processor
from scripts.schemas import graph_schema, platform_schema, schema_of

DOCS = Path(__file__).parent.parent / "docs"
NOTICE = "`python -m scripts.make_reference` writes this page from the declarations in the code."
TYPE_WORDS = {"integer": "whole number", "boolean": "true or false", "string": "text", "object": "mapping"}
KEY_TABLES: dict[str, dict[str, type[BaseModel]]] = {
    "Graph file": {
        "Top level": Header,
        "`run`": RunSettings,
        "Any stage": Stage,
        "A stage's `launch`": Launch,
    },
    "Platform file": {
        "Top level of a platform": Platform,
        "A processor": Processor,
        "A processor's `contract`": Contract,
        "A contract's tiles": Tiles,
        "One of a processor's `fusions`": Fusion,
        "A processor's or a link's `cache`": Cache,
        "A processor's `layers`": LayerCosts,
        "A processor's `fitted`": FittedRange,
        "A processor's `gpu`": Gpu,
        "A memory": Memory,
        "A link": Link,
    },
}


def _values(entry: Mapping[str, Any]) -> str:
    if forms := entry.get("anyOf"):
        return " or ".join(dict.fromkeys(_values(form) for form in forms if form.get("type") != "null"))
    if choices := entry.get("enum") or ([entry["const"]] if "const" in entry else ()):
        return ", ".join(f"`{choice}`" for choice in choices)
    kind = entry.get("type", "object")
    return "list" if kind == "array" else TYPE_WORDS.get(kind, kind)


def _table(model: type[BaseModel]) -> Iterator[str]:
    schema = schema_of(model)
    entries = {key: entry for key, entry in schema["properties"].items() if key != "params"}
    if entries:
        yield from ("| Key | Values | Default | Meaning |", "|---|---|---|---|")
    for key, entry in entries.items():
        default = "" if entry.get("default") in (None, "", [], {}) else f"`{one_line(entry['default'])}`"
        default = "required" if key in schema.get("required", ()) else default
        values = _values({"enum": entry["examples"]} if "examples" in entry else entry)
        yield f"| `{key}` | {values} | {default} | {entry.get('description', '')} |"
    yield ""


def _inputs(op: type[Op]) -> str:
    if op.max_inputs is None:
        return f"{op.min_inputs} or more"
    return str(op.max_inputs or "none")


def op_reference() -> Iterator[str]:
    yield from ("# Ops", "", NOTICE, "Any stage may also have the [common keys](keys.md#any-stage).", "")
    for group, ops in groupby(CATALOGUE.values(), lambda op: op.group):
        yield from (f"## {group}", "")
        for op in ops:
            yield from (f"### `{op.keyword}`", "", inspect.cleandoc(op.__doc__ or ""), "")
            yield from (f"Inputs: {_inputs(op)}.", "", *_table(op))


def key_reference() -> Iterator[str]:
    yield from ("# Keys", "", NOTICE, "The JSON Schemas give each number's range.", "")
    for file, tables in KEY_TABLES.items():
        yield from (f"## {file}", "")
        for title, model in tables.items():
            yield from (f"### {title}", "", *_table(model))
    yield from ("### Kinds of work", "", "| Kind | Covers |", "|---|---|")
    yield from (f"| `{kind}` | {words} |" for kind, words in WORK_KINDS.items())


def generated_files() -> dict[str, str]:
    pages = {"ops.md": op_reference(), "keys.md": key_reference()}
    schemas = {"graph.schema.json": graph_schema(), "platform.schema.json": platform_schema()}
    return {
        **{name: "\n".join(lines).replace("\n\n\n", "\n\n").rstrip() + "\n" for name, lines in pages.items()},
        **{name: json.dumps(schema, indent=1, ensure_ascii=False) + "\n" for name, schema in schemas.items()},
    }


if __name__ == "__main__":
    for name, text in generated_files().items():
        (DOCS / name).write_text(text, encoding="utf-8")
