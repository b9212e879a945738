"""The editor's state as the plain data that the canvas draws."""

from collections.abc import Mapping
from functools import cache

from neatviz.base.units import counted, format_bytes
from neatviz.graph.graph import Graph, Stage, split_reference
from neatviz.graph.tensor import TensorType, opaque_type
from neatviz.ops.base import Mark, Op
from neatviz.ops.catalogue import CATALOGUE, declaration, marked_keys
from neatviz.ops.typecheck import TypeCheck
from neatviz.route.route_graph import RouteGraph
from neatviz.ui.components.canvas import Edge, PaletteEntry, Port, Scene, StageBox
from neatviz.ui.state.editor import Editor, main_steps
from neatviz.ui.state.planning import Status


@cache
def palette() -> tuple[PaletteEntry, ...]:
    return tuple(
        PaletteEntry(keyword, op.title(), op.group, op.summary(), op.max_inputs != 0, op.role != "output")
        for keyword, op in CATALOGUE.items()
    )


def stage_errors(status: Status) -> dict[str, str]:
    """Each stage's own fault, or the planner's where that names a stage."""
    errors = {name: error.message for name, error in status.typing.errors.items()}
    if status.error and status.error.stage:
        errors.setdefault(status.error.stage, status.error.message)
    return errors


def build_scene(
    editor: Editor, status: Status, route: RouteGraph | None, colours: Mapping[str, str]
) -> Scene:
    graph, errors = editor.graph, stage_errors(status)
    processors = {name: step.processor for name, step in main_steps(route).items()} if route else {}
    boxes = []
    for name, stage in graph.stages.items():
        declared = declaration(stage.op)
        processor = processors.get(name) if name in status.typing.stages else None
        if route and stage.pin and status.plan is None:  # the last good plan may not know of this pin
            processor = route.platform.find_processor(stage.pin) or stage.pin
        boxes.append(
            StageBox(
                name,
                stage.label or name,
                declared.keyword if declared else stage.op,
                _ports(name, declared, status.typing),
                declared.min_inputs if declared else 0,
                declared.max_inputs if declared else None,
                processor,
                colours.get(processor or ""),
                processor_label=route.platform.label(processor) if route and processor else None,
                pinned=bool(stage.pin)
                or any(stage.params.get(key) for key in marked_keys(stage, Mark.PROCESSOR)),
                badge=_badge(graph, stage),
                error=errors.get(name),
                position=graph.layout.get(name),
            )
        )
    edges = [
        Edge(source, port, target, index, _edge_text(source, port, status.typing))
        for target, stage in graph.stages.items()
        for index, (source, port) in enumerate(map(split_reference, stage.inputs))
    ]
    history = bool(editor.past), bool(editor.future)
    return Scene(editor.work.document_id, boxes, edges, palette(), editor.selection, *history, editor.notice)


def _ports(name: str, declared: type[Op] | None, typing: TypeCheck) -> list[Port]:
    if name in typing.stages:
        return [Port(port, str(given)) for port, given in typing.stages[name].outputs.items()]
    return [Port("out")] if declared is None or declared.role != "output" else []


def _badge(graph: Graph, stage: Stage) -> str:
    copies = stage.repeat * (1 if stage.inputs else graph.run.streams)
    return " ".join([f"×{copies}"] * (copies > 1) + [f"1/{stage.every}"] * (stage.every > 1))


def _edge_text(source: str, port: str | None, typing: TypeCheck) -> str:
    outputs = typing.stages[source].outputs if source in typing.stages else {}
    carried = [given for name, given in outputs.items() if port in (None, name)]
    return counted(len(carried), "tensor") if len(carried) > 1 else "".join(map(_short, carried))


def _short(given: TensorType) -> str:
    return format_bytes(given.size_bytes) if given == opaque_type(given.size_bytes) else str(given)
