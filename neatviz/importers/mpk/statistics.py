"""The compiler's schedule of an MLA program, `*_mla_stats.yaml`: each layer's name, and its first and last cycle."""

from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from neatviz.base.errors import InputError
from neatviz.base.files import decode_text
from neatviz.base.limits import MAX_LAYERS
from neatviz.base.validation import Numeric, fold_keys
from neatviz.base.yaml_document import read_yaml
from neatviz.importers.mpk.contract import Plugin

ENDING = "_mla_stats.yaml"
_Cycle = Annotated[int, Field(ge=-1, le=10**13), Numeric] | None


class _Entry(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    name: str | None = None
    start_cycle: _Cycle = None
    end_cycle: _Cycle = None


def timing_of(mla: Plugin, only_one: bool, files: Mapping[str, bytes]) -> tuple[dict[str, Any], str]:
    """The model stage's parameters that time it, or a note that says why its statistics are of no use."""
    program = PurePosixPath(mla.executable).stem.lower()
    paths = [path for path in files if PurePosixPath(path).name.lower() == f"{program}_stats.yaml"]
    if not paths and only_one and len(files) == 1:
        paths = list(files)
    if not paths:
        return {}, f"None of the archive's *{ENDING} files is named for its program." if files else ""
    try:
        return {"layer_cycles": _layer_cycles(read_yaml(decode_text(files[paths[0]]))[0])}, ""
    except InputError as error:
        place = repr(paths[0][:200]) + (f", line {error.line}," if error.line else "")
        return {}, f"The file {place} gives it no time. {error.problem}"


def _layer_cycles(document: Any) -> list[tuple[str, int]]:
    """A layer has the cycles from the end of those before it to its own, so they add up to the last end."""
    if not isinstance(document, Mapping | list):
        raise InputError("It is not a list of layers.")
    if len(document) > MAX_LAYERS:
        raise InputError(f"It has more than {MAX_LAYERS:,} layers, which is the limit.")
    ends = []
    for key, value in document.items() if isinstance(document, Mapping) else enumerate(document):
        try:
            entry = _Entry.model_validate(fold_keys(value) if isinstance(value, Mapping) else {})
        except ValidationError as error:
            raise InputError(f"In its entry {key}, '{error.errors()[0]['loc'][0]}' is not valid.") from None
        if entry.end_cycle is not None:  # a placeholder has only a name
            ends.append((entry.end_cycle + 1, (entry.name or f"layer {key}").strip()[:200]))
    layers, reached = [], 0
    for end, name in sorted(ends, key=lambda each: each[0]):
        layers.append((name, end - reached))
        reached = end
    if not reached:
        raise InputError("No layer in it has an 'end_cycle'.")
    return layers
