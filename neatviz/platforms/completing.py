"""Fills in what a platform file left out, and checks the names by which its parts refer to each other."""

from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from neatviz.base.errors import InputError, suggest
from neatviz.base.yaml_document import read_yaml
from neatviz.graph.document import match_key
from neatviz.ops.catalogue import CATALOGUE
from neatviz.ops.work import WORK_KINDS
from neatviz.platforms.contracts import Contract
from neatviz.platforms.spec import Link, Memory, Platform, Processor, StreamCost


def completed(platform: Platform) -> Platform:
    """Every name in the result is spelt as where it is declared."""
    named = [memory for processor in platform.processors.values() for memory in processor.memories]
    memories = platform.memories or dict.fromkeys(named or ["memory"], Memory())
    platform = platform.model_copy(update={"memories": memories})
    for key in ("prefer", "lands_in", "per_stream", "remarks"):
        _declared(getattr(platform, key), WORK_KINDS, "kind of work", key)
    parts = {
        "processors": {name: _processor(platform, name) for name in platform.processors},
        "memories": {name: _memory(platform, name) for name in memories},
        "links": _links(platform),
        "prefer": {
            kind: _declared(names, platform.processors, "processor", f"prefer.{kind}")
            for kind, names in platform.prefer.items()
        },
        "per_stream": {kind: _stream_cost(platform, kind) for kind in platform.per_stream},
        "lands_in": {
            kind: _one(name, memories, "memory", "lands_in") for kind, name in platform.lands_in.items()
        },
    }
    return platform.model_copy(update=parts)


def _declared(names: Iterable[str], known: Mapping[str, Any], what: str, key: str) -> tuple[str, ...]:
    spelt = tuple(match_key(known, name) for name in names)
    for name in spelt:
        if name not in known:
            raise InputError(f"In '{key}': there is no {what} '{name}'.", suggest(name, known), key=key)
    return spelt


def _one(name: str | None, known: Mapping[str, Any], what: str, key: str) -> str | None:
    return None if name is None else _declared([name], known, what, key)[0]


def _processor(platform: Platform, name: str) -> Processor:
    processor, memories, key = platform.processors[name], platform.memories, f"processors.{name}"
    _declared(processor.runs or (), WORK_KINDS, "kind of work", f"{key}.runs")
    _declared(processor.op_speeds, CATALOGUE, "op", f"{key}.op_speeds")
    names = {
        "memories": _declared(processor.memories or memories, memories, "memory", f"{key}.memories"),
        "weights_in": _one(processor.weights_in, memories, "memory", f"{key}.weights_in"),
        "dispatched_by": _one(
            processor.dispatched_by, platform.processors, "processor", f"{key}.dispatched_by"
        ),
        "fusions": _undeclared().fusions if processor.fusions is None else processor.fusions,
    }
    for title, fusion in (processor.fusions or {}).items():
        inside = f"{key}.fusions.{title}"
        _declared(fusion.work, WORK_KINDS, "kind of work", f"{inside}.work")
        _declared(fusion.repeats, dict.fromkeys(fusion.work), "such work", f"{inside}.repeats")
        _one(fusion.into, CATALOGUE, "op", f"{inside}.into")
        _declared(fusion.named_for, WORK_KINDS | CATALOGUE, "op or kind of work", f"{inside}.named_for")
    return processor.model_copy(update=names)


@cache
def _undeclared() -> Processor:
    return Processor.read(
        read_yaml(Path(__file__).with_name("undeclared.yaml").read_text(encoding="utf-8"))[0]
    )


def contract_of(platform: Platform, name: str, *, tiles_itself: bool) -> Contract:
    """An accelerator's contract for a model, which may have been compiled to cut its own tiles.

    One that declares none takes and gives tiles, where the platform has a processor to deal with them.
    """
    contract = platform.processors[name].contract
    changes: dict[str, Any] = {}
    if contract is None:
        contract = _undeclared().contract or Contract()
        changes |= {} if platform.able("tessellate") else {"input_layout": "as_model"}
        if not (platform.able("detessellate") or tiles_itself):
            changes |= {"output_layout": "as_model", "padding_bytes": 1}
    for side in ("input_layout", "output_layout") if tiles_itself else ():
        changes |= {side: "as_model"} if getattr(contract, side) == "tiles" else {}
    return contract.model_copy(update=changes)


def _memory(platform: Platform, name: str) -> Memory:
    memory, key = platform.memories[name], f"memories.{name}"
    if memory.gb_per_s and name in platform.processors:  # both would have a utilisation
        raise InputError(f"'{name}' names a processor and a memory.", "Rename one.", key=key)
    whole = _one(memory.part_of, platform.memories, "memory", f"{key}.part_of")
    return memory.model_copy(update={"part_of": whole})


def _stream_cost(platform: Platform, kind: str) -> StreamCost:
    cost, key = platform.per_stream[kind], f"per_stream.{kind}"
    if cost.pool_frames and not cost.pool_in:
        raise InputError(f"In '{key}': the pool has no memory.", "Add 'pool_in'.", key=key)
    processors = _declared(cost.background_ms, platform.processors, "processor", f"{key}.background_ms")
    names = {
        "pool_in": _one(cost.pool_in, platform.memories, "memory", f"{key}.pool_in"),
        "background_ms": dict(zip(processors, cost.background_ms.values(), strict=True)),
    }
    return cost.model_copy(update=names)


def _links(platform: Platform) -> tuple[Link, ...]:
    links, taken = [], {*platform.processors, *platform.memories}
    for index, link in enumerate(platform.links):
        key = f"links.{index}"
        if link.name in taken:
            raise InputError(f"The name '{link.name}' is used twice.", "Rename the link.", key=key)
        between = _declared(link.between, platform.memories, "memory", f"{key}.between")
        by = _one(link.by, platform.processors, "processor", f"{key}.by")
        name = link.name or "-".join(between)
        name = f"{name} {index + 1}" if name in taken else name
        links.append(link.model_copy(update={"name": name, "between": between, "by": by}))
        taken.add(name)
    return tuple(links)
