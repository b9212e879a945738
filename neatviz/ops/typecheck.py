"""Checks each stage against its op and infers types along the edges.

An unfinished graph is a normal state: each stage at fault gets its own error, the stages that depend on it
are left untyped, and the rest are typed as usual.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import networkx as nx

from neatviz.base.errors import InputError, suggest
from neatviz.base.limits import MAX_PORTS, MAX_TENSOR_BYTES
from neatviz.base.units import counted, format_bytes
from neatviz.graph.document import COMMON_KEYS
from neatviz.graph.edits import dependencies
from neatviz.graph.graph import Graph, Stage, split_reference
from neatviz.graph.tensor import TensorType
from neatviz.ops.base import Op, Ports, Types, with_rates
from neatviz.ops.catalogue import find_op

Port = tuple[str, str]  # a stage and one of its outputs


@dataclass(frozen=True)
class TypedStage:
    name: str
    stage: Stage
    op: Op
    inputs: tuple[Port, ...]
    input_types: tuple[TensorType, ...]
    outputs: Ports


@dataclass(frozen=True)
class TypeCheck:
    stages: Mapping[str, TypedStage]  # producers before readers, and otherwise in the file's order
    errors: Mapping[str, InputError]


def check_types(graph: Graph) -> TypeCheck:
    edges = dependencies(graph)
    errors: dict[str, InputError] = {}
    while not nx.is_directed_acyclic_graph(edges):
        cycle = [source for source, *_ in nx.find_cycle(edges)]
        chain = " → ".join([*cycle, cycle[0]])
        errors[cycle[0]] = InputError(f"There is a cycle: {chain}.", "Remove one of its edges.", key="inputs")
        edges.remove_nodes_from(cycle)
    position = {name: index for index, name in enumerate(graph.stages)}
    typed: dict[str, TypedStage] = {}
    for name in nx.lexicographical_topological_sort(edges, key=position.__getitem__):
        try:
            if stage := _type_stage(graph, name, typed):
                typed[name] = stage
        except InputError as error:
            errors[name] = error
    for name, fault in errors.items():
        fault.stage = name
        graph.origin.locate(fault)
    return TypeCheck(typed, dict(sorted(errors.items(), key=lambda item: position[item[0]])))


def checked_stages(graph: Graph) -> Mapping[str, TypedStage]:
    """Every stage with its types, or the first error in the file."""
    if not graph.stages:
        empty = InputError("The graph has no stages.", "Add a source, such as 'cam: {op: camera}'.")
        raise graph.origin.locate(empty, "stages")
    typing = check_types(graph)
    for error in typing.errors.values():
        raise error
    return typing.stages


def read_op(stage: Stage) -> Op:
    declared = find_op(stage.op)
    for key in stage.params:
        if key not in declared.model_fields:
            fix = suggest(key, [*declared.model_fields, *sorted(COMMON_KEYS)])
            raise InputError(f"The op {declared.keyword} has no key '{key}'.", fix, key=key)
    return declared.read(stage.params)


def _type_stage(graph: Graph, name: str, typed: dict[str, TypedStage]) -> TypedStage | None:
    stage = graph.stages[name]
    op = read_op(stage)
    for source in stage.sources:
        if source not in graph.stages:
            fix = suggest(source, (other for other in graph.stages if other != name))
            fix = "Write several inputs as a list: [a, b]." if "," in source else fix
            raise InputError(f"Its input '{source}' is not a stage.", fix, key="inputs")
    if any(source not in typed for source in stage.sources):
        return None
    inputs = [port for reference in stage.inputs for port in referenced_ports(reference, typed)]
    _check_count(op, inputs)
    op = op.with_files(graph.files).fitted_to([typed[source].outputs[port] for source, port in inputs])
    for (source, _), shape in zip(inputs, op.shapes_asked(), strict=False):
        resized = typed[source].op.resized(shape)
        if (
            resized is not typed[source].op
            and sum(source in each.sources for each in graph.stages.values()) == 1
        ):
            typed[source] = replace(typed[source], op=resized, outputs=resized.infer(()))
    input_types = tuple(typed[source].outputs[port] for source, port in inputs)
    return TypedStage(name, stage, op, tuple(inputs), input_types, inferred_outputs(op, input_types))


def inferred_outputs(op: Op, input_types: Types) -> Ports:
    outputs = with_rates(op, input_types, op.infer(input_types))
    for output in outputs.values():
        if output.size_bytes > MAX_TENSOR_BYTES:
            problem = f"Its output would be {format_bytes(output.size_bytes)}"
            raise InputError(
                f"{problem}; the limit is {format_bytes(MAX_TENSOR_BYTES)}.", "Use smaller sizes."
            )
    return outputs


def referenced_ports(reference: str, typed: Mapping[str, TypedStage]) -> list[Port]:
    source, port = split_reference(reference)
    outputs = typed[source].outputs
    if not outputs:
        fix = f"Give '{source}' 'outputs', such as {{out: 1000}}; 0 bytes only orders the two."
        fix = "Read from the stage before it." if typed[source].op.role == "output" else fix
        raise InputError(f"Its input '{source}' has no outputs.", fix, key="inputs")
    if port is not None and port not in outputs:
        raise InputError(f"'{source}' has no port '{port}'.", suggest(port, outputs), key="inputs")
    return [(source, own) for own in outputs if port in (None, own)]


def _check_count(op: Op, inputs: list[Port]) -> None:
    most = MAX_PORTS * 5 if op.max_inputs is None else op.max_inputs
    if len(inputs) < op.min_inputs:
        needed = ("" if op.min_inputs == most else "at least ") + counted(op.min_inputs, "input")
        fix = "Connect a stage to it, in 'inputs'."
        raise InputError(f"It needs {needed}, but has {len(inputs) or 'none'}.", fix, key="inputs")
    if len(inputs) > most:
        names = ", ".join(f"{source}.{port}" for source, port in inputs[:8])
        fix = "Name single ports, as 'stage.port'." if most else "Remove 'inputs'."
        raise InputError(f"It takes {counted(most, 'input')}, but is given {names}.", fix, key="inputs")
