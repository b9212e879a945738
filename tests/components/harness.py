"""A small page around the three components, with a toy graph. `?stages=N` starts it on a chain of N."""

import copy
import json
from dataclasses import dataclass, field

import graphviz
import pygraphviz
import streamlit as st

from neatviz.ui.components import edits
from neatviz.ui.components.canvas import Edge, PaletteEntry, Port, Scene, StageBox, canvas
from neatviz.ui.components.route_viewer import route_viewer, route_width_px
from neatviz.ui.components.storage import keep_in_browser, saved_in_browser

PALETTE = [
    PaletteEntry("camera", "Camera", "Sources", "Frames from a sensor, at a steady rate", has_inputs=False),
    PaletteEntry("colour", "Colour convert", "Pictures", "Changes the pixel format"),
    PaletteEntry("resize", "Resize", "Pictures", "Scales a picture from a camera to a model's size"),
    PaletteEntry("normalize", "Normalise", "Pictures", "Subtracts a mean and divides"),
    PaletteEntry("model", "Model", "Inference", "Runs a neural network"),
    PaletteEntry("decode", "BoxDecode", "Inference", "Turns raw scores into boxes"),
    PaletteEntry("track", "Track", "Inference", "Follows boxes from frame to frame"),
    PaletteEntry("overlay", "Overlay", "Results", "Draws boxes on a picture"),
    PaletteEntry("output", "Output", "Results", "Hands results to the application", has_outputs=False),
]
INPUTS = {"camera": (0, 0), "overlay": (2, 2), "output": (1, None)}
PORTS = {"model": ["boxes", "scores"], "output": []}
PROCESSORS = {"model": ("MLA", "#e69f00"), "track": ("A65", "#009e73"), "output": ("A65", "#009e73")}
TYPES = {"camera": "1620×1920 uint8", "colour": "1080×1920×3 uint8", "model": "2 tensors"}


@dataclass
class Document:
    stages: dict
    selection: tuple = ()
    notice: str | None = None
    past: list = field(default_factory=list)
    future: list = field(default_factory=list)
    groups: int = 0


def chain(length):
    ops = ["camera", *(PALETTE[1 + index % 6].op for index in range(length - 3)), "overlay", "output"]
    names = [op if op not in ops[:index] else f"{op}_{index}" for index, op in enumerate(ops)]
    stages = {
        name: {"op": op, "inputs": [[names[index - 1], None]] if index else [], "at": None}
        for index, (name, op) in enumerate(zip(names, ops, strict=True))
    }
    stages["overlay"]["inputs"].append(["colour", None])
    return stages


def changed(stages, edit):
    stages = copy.deepcopy(stages)
    match edit:
        case edits.Add(name, op, position, after):
            stages[name] = {"op": op, "inputs": [[after, None]] if after else [], "at": position}
        case edits.Connect(source, port, target):
            stages[target]["inputs"].append([source, port])
        case edits.Disconnect(target, index):
            del stages[target]["inputs"][index]
        case edits.Splice(name, target, index):
            stages[name]["inputs"] = [stages[target]["inputs"][index]]
            stages[target]["inputs"][index] = [name, None]
        case edits.Move(positions):
            stages = {name: s | {"at": positions.get(name, s["at"])} for name, s in stages.items()}
        case edits.Remove(names):
            kept = {name: s for name, s in stages.items() if name not in names}
            stages = {n: s | {"inputs": [i for i in s["inputs"] if i[0] in kept]} for n, s in kept.items()}
        case edits.Duplicate(names):
            stages |= {f"{name}_copy": stages[name] | {"at": None} for name in names}
        case edits.Tidy():
            stages = {name: s | {"at": None} for name, s in stages.items()}
    return stages


def apply(group):
    document = st.session_state.document
    document.groups += 1
    document.notice = None
    stages = document.stages
    for edit in group:
        match edit:
            case edits.Undo() | edits.Redo():
                source, sink = (document.past, document.future)[:: 1 if edit.kind == "undo" else -1]
                if source:
                    sink.append(document.stages)
                    document.stages = source.pop()
                return
            case edits.Select(names):
                document.selection = names
            case edits.Connect(source="camera", target="model"):
                document.notice = "A model cannot read <b>NV12</b>."
                return
            case _:
                stages = changed(stages, edit)
    if stages != document.stages:
        document.past.append(document.stages)
        document.stages, document.future = stages, []


def box(name, stage):
    op = stage["op"]
    fewest, most = INPUTS.get(op, (1, 1))
    processor, colour = PROCESSORS.get(op, ("EV74", "#3a8fd0"))
    return StageBox(
        name,
        name,
        op,
        [Port(port, "80×80×64 float32") for port in PORTS.get(op, ["out"])],
        fewest,
        most,
        processor,
        colour,
        pinned=op == "track",
        badge="×8" if op == "camera" else "",
        error="It needs an input. Drag one to its left side." if len(stage["inputs"]) < fewest else None,
        position=stage["at"] and tuple(stage["at"]),
    )


def diagram(stages, edges):
    dot = graphviz.Digraph(graph_attr={"rankdir": "LR", "bgcolor": "transparent"})
    for name in stages:
        dot.node(name, id=f"step:{name}", shape="box", style="rounded,filled", fontsize="12")
    dot.edges((edge.source, edge.target) for edge in edges)
    return pygraphviz.AGraph(string=dot.source).draw(format="svg", prog="dot").decode()


def select_step(step):
    st.session_state.document.selection = (step.removeprefix("step:"),)


def main():
    st.set_page_config(layout="wide")
    saved = saved_in_browser()
    if saved is None:
        keep_in_browser(None)
        st.stop()
    if "document" not in st.session_state:
        length = int(st.query_params.get("stages", 0))
        st.session_state.document = Document(chain(length) if length else json.loads(saved.text or "{}"))
    document = st.session_state.document
    problem = keep_in_browser(json.dumps(document.stages))

    edges = [
        Edge(source, port, name, index, TYPES.get(document.stages[source]["op"], "640×640×3 int8"))
        for name, stage in document.stages.items()
        for index, (source, port) in enumerate(stage["inputs"])
    ]
    boxes = [box(name, stage) for name, stage in document.stages.items()]
    can_undo, can_redo = bool(document.past), bool(document.future)
    scene = Scene("toy", boxes, edges, PALETTE, document.selection, can_undo, can_redo, document.notice)
    with st.container(width=int(st.query_params.get("width", 1080))):
        # Another parent makes Streamlit remount the canvas.
        with st.container() if st.session_state.get("remount") else st.empty():
            canvas(scene, apply)
        selected = [f"step:{name}" for name in document.selection]
        route_viewer(diagram(document.stages, edges), select_step, document_id="toy", selected=selected)
    if st.checkbox("Remount", key="remount"):
        st.caption("Moved")
    state = vars(document) | {"past": len(document.past), "future": len(document.future)}
    others = [list(json.loads(other.text)) for other in saved.others]
    st.text(json.dumps(state | {"others": others, "problem": problem, "width": route_width_px()}))


main()
