"""New stages, whose defaults fit what they are connected to, whether that happens at once or later."""

from dataclasses import replace

from neatviz.base.errors import InputError
from neatviz.graph.document import stage_document
from neatviz.graph.edits import Position, add_stage, update_stage
from neatviz.graph.graph import Graph
from neatviz.graph.tensor import TensorType
from neatviz.ops.catalogue import find_op
from neatviz.ops.typecheck import TypeCheck, check_types, referenced_ports
from neatviz.ui.state.workspace import Workspace


def with_new_stage(
    work: Workspace, name: str, op: str, after: str | None, position: Position | None = None
) -> Workspace:
    declared = find_op(op)
    takes_inputs = declared.max_inputs != 0
    inputs = after if takes_inputs and after in work.graph.stages else None
    entry = {"op": declared.keyword, "inputs": inputs, **declared.starting_params(())}
    waiting = {name} if takes_inputs and declared.starting_params(()) else set()
    return replace(work, graph=add_stage(work.graph, name, entry, position), unfitted=work.unfitted | waiting)


def fit_new_stages(work: Workspace) -> Workspace:
    """Give each waiting stage whose input types are now known the defaults for them, once."""
    graph = work.graph
    waiting = {name for name in work.unfitted if _is_untouched(graph, name)}
    while any(graph.stages[name].inputs for name in waiting):  # fitting one may give the next its types
        typing = check_types(graph)
        ready = {name: types for name in waiting if (types := _input_types(graph, name, typing))}
        if not ready:
            break
        for name, types in ready.items():
            declared = find_op(graph.stages[name].op)
            changes = dict.fromkeys(declared.starting_params(())) | declared.starting_params(types)
            graph = update_stage(graph, name, changes)
        waiting -= ready.keys()
    return replace(work, graph=graph, unfitted=frozenset(waiting))


def _is_untouched(graph: Graph, name: str) -> bool:
    """Whether the stage still has the parameters that it was made with. The user's own are never changed."""
    if name not in graph.stages:
        return False
    stage = graph.stages[name]
    try:
        starting = find_op(stage.op).starting_params(())
    except InputError:
        return False
    written = stage_document(stage)
    return all(written.get(key) == starting.get(key) for key in {*starting, *stage.params})


def _input_types(graph: Graph, name: str, typing: TypeCheck) -> list[TensorType]:
    stage = graph.stages[name]
    if any(source not in typing.stages for source in stage.sources):
        return []
    try:
        ports = [port for reference in stage.inputs for port in referenced_ports(reference, typing.stages)]
    except InputError:
        return []
    return [typing.stages[source].outputs[port] for source, port in ports]
