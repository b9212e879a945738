"""The outlines of a graph's models, as links, figures and autosaves carry them.

Packed, they are an xz stream of one line of JSON, `[[PATH, SHA256, SIZE], ...]`, and then each outline's bytes.
That form must open for good.
"""

import json
import lzma
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Annotated

from pydantic import Field, NonNegativeInt, TypeAdapter

from neatviz.base.errors import InputError
from neatviz.base.files import Resolver, check_size, open_file
from neatviz.base.units import format_bytes
from neatviz.graph.graph import Graph, Stage
from neatviz.ops.catalogue import declaration, stage_paths

MAX_OUTLINE_BYTES = 32_000_000  # of all of a graph's models together, unpacked
_MOST_UNPACKING_BYTES = 2**26  # of memory; what `pack_outlines` writes needs 9 MB
Sha256 = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
_INDEX = TypeAdapter(list[tuple[str, Sha256, NonNegativeInt]])


@dataclass(frozen=True)
class Outline:
    sha256: str  # of the file that it stands for
    model: bytes = field(repr=False)


Outlines = Mapping[str, Outline]  # by path, as the graph spells it


@dataclass(frozen=True)
class WithOutlines:
    """The real files, and in place of a model that is not among them, its outline."""

    outlines: Outlines
    own: Resolver

    def __call__(self, path: str) -> bytes:
        try:
            return self.own(path)
        except (FileNotFoundError, KeyError):
            if path in self.outlines:
                return self.outlines[path].model
            raise


def is_model(stage: Stage) -> bool:
    declared = declaration(stage.op)
    return declared is not None and declared.role == "model"


def model_paths(graph: Graph) -> list[str]:
    """The model files that the graph names, whether or not they are there."""
    models = filter(is_model, graph.stages.values())
    return list(dict.fromkeys(path for stage in models for path in stage_paths(stage).values()))


def read_outline(files: Resolver, path: str) -> Outline:
    from neatviz.networks.external import files_with_settings
    from neatviz.networks.outline import outline_of

    data = open_file(files, path, key="")
    sha256, model = outline_of(data, files_with_settings(files, path, data))
    check_size(f"The outline of '{path}'", len(model), MAX_OUTLINE_BYTES)
    return Outline(sha256, model)


def pack_outlines(outlines: Outlines) -> bytes:
    return _packed(tuple(outlines.items()))


@lru_cache(maxsize=32)  # the page saves them after every edit
def _packed(outlines: tuple[tuple[str, Outline], ...]) -> bytes:
    index = json.dumps([[path, outline.sha256, len(outline.model)] for path, outline in outlines])
    data = b"".join((index.encode(), b"\n", *(outline.model for _, outline in outlines)))
    check_size("The outline of the graph's models", len(data), MAX_OUTLINE_BYTES)
    # Protobuf aligns nothing, so a byte's position says nothing of its value.
    filters = [{"id": lzma.FILTER_LZMA2, "preset": 6 | lzma.PRESET_EXTREME, "pb": 0}]
    return lzma.compress(data, check=lzma.CHECK_CRC32, filters=filters)


def unpack_outlines(packed: bytes, damaged: InputError) -> Outlines:
    """Raises `damaged` unless they are whole."""
    unpacker = lzma.LZMADecompressor(lzma.FORMAT_XZ, _MOST_UNPACKING_BYTES)
    try:
        data = unpacker.decompress(packed, MAX_OUTLINE_BYTES + 1)
    except lzma.LZMAError:
        raise damaged from None
    if len(data) > MAX_OUTLINE_BYTES:
        raise InputError(f"The models unpack to more than the limit of {format_bytes(MAX_OUTLINE_BYTES)}.")
    line, _, models = data.partition(b"\n")
    outlines, start = {}, 0
    try:
        for path, sha256, size in _INDEX.validate_json(line):
            outlines[path] = Outline(sha256, models[start : start + size])
            start += size
    except ValueError:
        raise damaged from None
    if not unpacker.eof or start != len(models):
        raise damaged
    return outlines
