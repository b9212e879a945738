"""Edits as plain functions: each takes a Graph and gives a new one, or raises InputError with the reason.

An edit that renames or deletes rewrites the graph's text at once. Later, nothing could tell a stage that was
renamed, and keeps its comments, from one that was deleted and another that was added.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

import networkx as nx

from neatviz.base.errors import InputError, suggest
from neatviz.base.limits import MAX_STAGES
from neatviz.graph.document import from_document, read_stage, set_path, stage_document, to_document
from neatviz.graph.graph import Graph, Stage, check_name, split_reference
from neatviz.graph.text import dropping_input, renaming, rewritten

Position = tuple[float, float]
_COPY_OFFSET = (30, 70)  # on the canvas, from its original


def dependencies(graph: Graph) -> "nx.DiGraph[str]":
    """An edge from each stage to its readers. Inputs that name no stage are left out."""
    edges: nx.DiGraph[str] = nx.DiGraph()
    edges.add_nodes_from(graph.stages)
    for name, stage in graph.stages.items():
        edges.add_edges_from((source, name) for source in stage.sources if source in graph.stages)
    return edges


def unused_name(taken: Collection[str], wanted: str) -> str:
    stem, number = re.sub(r"_\d+$", "", wanted), 2
    while wanted in taken:
        wanted, number = f"{stem}_{number}", number + 1
    return wanted


def _stage(graph: Graph, name: str) -> Stage:
    if name not in graph.stages:
        raise InputError(f"There is no stage '{name}'.", suggest(name, graph.stages))
    return graph.stages[name]


def _with_inputs(stage: Stage, inputs: Iterable[str]) -> Stage:
    return stage.model_copy(update={"inputs": tuple(inputs)})


def _redirect(stage: Stage, new_names: Mapping[str, str]) -> Stage:
    references = map(split_reference, stage.inputs)
    return _with_inputs(
        stage, (new_names.get(name, name) + (f".{port}" if port else "") for name, port in references)
    )


def _check_unused(graph: Graph, name: str) -> None:
    if check_name(name) in graph.stages:
        raise InputError(f"There is already a stage '{name}'.", "Choose another name.")


def add_stage(graph: Graph, name: str, entry: Mapping[str, Any], position: Position | None = None) -> Graph:
    """Add a stage, given as it would be written in the file."""
    _check_unused(graph, name)
    if len(graph.stages) >= MAX_STAGES:
        raise InputError(f"A graph may have {MAX_STAGES:,} stages at most.")
    graph = replace(graph, stages={**graph.stages, name: read_stage(name, entry)})
    return graph if position is None else move_stages(graph, {name: position})


def update_stage(graph: Graph, name: str, changes: Mapping[str, Any]) -> Graph:
    """Change keys of a stage. None removes a key."""
    stage = read_stage(name, {**stage_document(_stage(graph, name)), **changes})
    changed = replace(graph, stages={**graph.stages, name: stage})
    return rewritten(changed) if len(stage.inputs) < len(graph.stages[name].inputs) else changed


def rename_stage(graph: Graph, name: str, new_name: str) -> Graph:
    _stage(graph, name)
    if (new_name := new_name.strip()) == name:
        return graph
    _check_unused(graph, new_name)
    names = {name: new_name}
    renamed = replace(
        rewritten(graph),
        stages={names.get(key, key): _redirect(stage, names) for key, stage in graph.stages.items()},
        layout={names.get(key, key): position for key, position in graph.layout.items()},
        set_aside={names.get(key, key): keys for key, keys in graph.set_aside.items()},
    )
    return rewritten(renamed, renaming(name, new_name))


def remove_stages(graph: Graph, names: Collection[str]) -> Graph:
    """Remove stages and every edge that touches them."""
    remaining = replace(
        rewritten(graph),
        stages={
            name: _with_inputs(stage, (ref for ref in stage.inputs if split_reference(ref)[0] not in names))
            for name, stage in graph.stages.items()
            if name not in names
        },
        layout={name: position for name, position in graph.layout.items() if name not in names},
        set_aside={name: keys for name, keys in graph.set_aside.items() if name not in names},
    )
    return rewritten(remaining)


def duplicate_stages(graph: Graph, names: Collection[str]) -> Graph:
    """Copy stages. Edges among them join the copies; their other inputs stay as they are."""
    copies: dict[str, str] = {}
    for name in names:
        copies[name] = unused_name({*graph.stages, *copies.values()}, name)
    for name, copy in copies.items():
        at = graph.layout.get(name)
        entry = stage_document(_redirect(_stage(graph, name), copies))
        graph = add_stage(graph, copy, entry, at and (at[0] + _COPY_OFFSET[0], at[1] + _COPY_OFFSET[1]))
    set_aside = {copy: graph.set_aside[name] for name, copy in copies.items() if name in graph.set_aside}
    return replace(graph, set_aside={**graph.set_aside, **set_aside})


def connect(graph: Graph, reference: str, target: str, replacing: int | None = None) -> Graph:
    """Give `target` the input 'stage' or 'stage.port': a further one, or in place of the one at an index."""
    source = split_reference(reference)[0]
    _stage(graph, source)
    inputs = list(_stage(graph, target).inputs)
    if nx.has_path(dependencies(graph), target, source):
        raise InputError(f"'{source}' depends on '{target}', so this edge would close a cycle.")
    if replacing is None:
        inputs.append(reference)
    else:
        inputs[replacing : replacing + 1] = [reference]
    return update_stage(graph, target, {"inputs": inputs})


def disconnect(graph: Graph, target: str, index: int) -> Graph:
    stage = _stage(graph, target)
    stage = _with_inputs(stage, stage.inputs[:index] + stage.inputs[index + 1 :])
    changed = replace(rewritten(graph), stages={**graph.stages, target: stage})
    return rewritten(changed, dropping_input(target, index))


def splice(graph: Graph, name: str, target: str, index: int) -> Graph:
    """Put a stage on the edge that is `target`'s input at `index`."""
    edge = _stage(graph, target).inputs[index : index + 1]
    if not edge:
        raise InputError(f"'{target}' no longer has that input.")
    graph = connect(update_stage(graph, name, {"inputs": None}), edge[0], name)
    return connect(graph, name, target, replacing=index)


def move_stages(graph: Graph, positions: Mapping[str, Position]) -> Graph:
    moved = {name: (round(x), round(y)) for name, (x, y) in positions.items() if name in graph.stages}
    return replace(graph, layout={**graph.layout, **moved})


def set_value(graph: Graph, path: str, value: Any) -> Graph:
    """Set anything in the document by its dotted path, such as 'run.streams' or 'stages.fit.width'."""
    return set_values(graph, {path: value})


def set_values(graph: Graph, changes: Mapping[str, Any]) -> Graph:
    """Several values by their dotted paths, in order. Only the result is checked."""
    if not changes:
        return graph
    document = to_document(graph)
    for path, value in changes.items():
        document = set_path(document, path, value)
    return replace(from_document(document), origin=graph.origin, files=graph.files)
