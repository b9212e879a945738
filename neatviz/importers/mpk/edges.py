"""Joins a contract's plugins by their tensors' names, as Neat does, and checks both ends of every edge."""

import math
from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass

from neatviz.base.errors import InputError
from neatviz.importers.mpk.contract import MpkContract, Plugin, TensorEntry
from neatviz.importers.mpk.strict_json import COMPILE_AGAIN


@dataclass(frozen=True)
class Wired:
    """A plugin, with the numbers of the tensors that it reads and writes."""

    plugin: Plugin
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]


@dataclass(frozen=True)
class PluginGraph:
    nodes: tuple[TensorEntry, ...]  # each tensor as its producer declares it; the model's inputs come first
    inputs: range
    plugins: tuple[Wired, ...]  # producers before readers
    outputs: tuple[int, ...]


def check_size(node: TensorEntry, size_bytes: int, source: str) -> None:
    """`source` says where the other number comes from, and ends in a verb."""
    if node.size != size_bytes:
        problem = f"The tensor {node.name!r} is declared as {node.size} bytes, but {source} {size_bytes}."
        raise InputError(problem, COMPILE_AGAIN)


def wire(contract: MpkContract) -> PluginGraph:
    nodes = list(contract.input_nodes or _implied_inputs(contract))
    inputs = range(len(nodes))
    makers: dict[str, list[tuple[float, int]]] = defaultdict(list)  # by name: sequence and tensor, in order
    for tensor, node in enumerate(nodes):
        makers[node.name].append((-math.inf, tensor))
    numbered = [
        (i if each.sequence is None else each.sequence, each) for i, each in enumerate(contract.plugins, 1)
    ]
    plugins = []
    for sequence, plugin in sorted(numbered, key=lambda pair: pair[0]):
        read = tuple(_source(makers, node, plugin, sequence) for node in plugin.input_nodes)
        for node, tensor in zip(plugin.input_nodes, read, strict=True):
            check_size(nodes[tensor], node.size, f"the plugin {plugin.name!r} reads")
        written = tuple(range(len(nodes), len(nodes) + len(plugin.output_nodes)))
        nodes += plugin.output_nodes
        for tensor in written:
            makers[nodes[tensor].name].append((sequence, tensor))
        plugins.append(Wired(plugin, read, written))
    return PluginGraph(tuple(nodes), inputs, tuple(plugins), _model_outputs(plugins))


def _spellings(name: str) -> tuple[str, str]:
    return name, name.partition("//")[0]


def _implied_inputs(contract: MpkContract) -> list[TensorEntry]:
    """Without a list of the model's inputs, they are the tensors that no plugin writes."""
    written = {node.name for plugin in contract.plugins for node in plugin.output_nodes}
    read = {node.name: node for plugin in contract.plugins for node in plugin.input_nodes}
    return [node for name, node in read.items() if written.isdisjoint(_spellings(name))]


def _source(
    makers: dict[str, list[tuple[float, int]]], node: TensorEntry, reader: Plugin, sequence: int
) -> int:
    """The tensor of this name from the latest producer before the reader."""
    reads = f"The plugin {reader.name!r} reads the tensor {node.name!r}"
    for name in _spellings(node.name):
        made = makers[name]
        if earlier := bisect_left(made, (sequence, 0)):
            if earlier > 1 and made[earlier - 2][0] == made[earlier - 1][0]:
                raise InputError(f"{reads}, which has two producers of the same sequence.", COMPILE_AGAIN)
            return made[earlier - 1][1]
    raise InputError(
        f"{reads}, which is no input of the model and no earlier plugin's output.", COMPILE_AGAIN
    )


def _model_outputs(plugins: list[Wired]) -> tuple[int, ...]:
    """What pass_through publishes; without one, whatever nothing reads."""
    read = {tensor for wired in plugins for tensor in wired.inputs}
    publishers = [wired for wired in plugins if wired.plugin.kind == "pass_through"]
    published, unread = (
        tuple(tensor for wired in group for tensor in wired.outputs if tensor not in read)
        for group in (publishers, plugins)
    )
    return published or unread
