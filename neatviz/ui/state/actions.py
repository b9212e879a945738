"""What the canvas, the inspector and the header ask for, each as a function from one Workspace to the next."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from neatviz.base.errors import InputError
from neatviz.graph import edits
from neatviz.ops.catalogue import declaration
from neatviz.ops.typecheck import check_types
from neatviz.ui.components import edits as asked
from neatviz.ui.state.editor import Editor
from neatviz.ui.state.fitting import with_new_stage
from neatviz.ui.state.workspace import Workspace


def apply_gesture(editor: Editor, group: Sequence[asked.Edit]) -> None:
    """Carry out the edits of one gesture as one undo step, or refuse them all."""
    work, selection = editor.work, None
    try:
        for edit in group:
            match edit:
                case asked.Undo():
                    return editor.undo()
                case asked.Redo():
                    return editor.redo()
                case asked.Select(names):
                    selection = names
                case asked.Duplicate(names):
                    before = work.graph.stages
                    work = replace(work, graph=edits.duplicate_stages(work.graph, names))
                    selection = tuple(name for name in work.graph.stages if name not in before)
                case _:
                    work = _edited(work, edit)
    except InputError as error:
        editor.notice = error.message
        return None
    editor.change(work)
    return None if selection is None else editor.select(selection)


def _edited(work: Workspace, edit: asked.Edit) -> Workspace:
    graph = work.graph
    match edit:
        case asked.Add(name, op, position, after):
            return with_new_stage(work, name, op, after, position)
        case asked.Connect(source, port, target):
            graph = edits.connect(graph, f"{source}.{port}" if port else source, target)
        case asked.Disconnect(target, index):
            graph = edits.disconnect(graph, target, index)
        case asked.Splice(name, target, index):
            graph = edits.splice(graph, name, target, index)
        case asked.Move(positions):
            graph = edits.move_stages(graph, positions)
        case asked.Remove(names):
            graph = edits.remove_stages(graph, names)
        case asked.Tidy():
            graph = replace(graph, layout={})
    return replace(work, graph=graph)


def add_after_selection(editor: Editor, op: str) -> None:
    """Add a stage, fed by the selected one unless that is known to have no outputs."""
    name, after = edits.unused_name(editor.graph.stages, op), next(reversed(editor.selection), None)
    typed = check_types(editor.graph).stages.get(after or "")
    after = None if typed and not typed.outputs else after
    apply_gesture(editor, [asked.Add(name, op, None, after), asked.Select((name,))])


def set_key(work: Workspace, stage: str, key: str, value: Any) -> Workspace:
    """Set one key of a stage. None removes it."""
    declared = declaration(work.graph.stages[stage].op) if stage in work.graph.stages else None
    displaced = dict.fromkeys(declared.displaced_by(key) if declared and value is not None else ())
    return replace(work, graph=edits.update_stage(work.graph, stage, {**displaced, key: value}))


def set_inputs(work: Workspace, stage: str, references: Sequence[str]) -> Workspace:
    """Replace a stage's inputs. Those that it already has are kept as they are, even if they are wrong."""
    graph = edits.update_stage(work.graph, stage, {"inputs": None})
    for reference in references:
        if reference not in work.graph.stages[stage].inputs:
            edits.connect(graph, reference, stage)  # refuses a cycle
    return set_key(work, stage, "inputs", list(references) or None)


def set_setting(work: Workspace, path: str, value: Any) -> Workspace:
    """Set a key of the document, such as 'fuse' or 'run.fps'. None restores its default."""
    section, _, key = path.partition(".")
    if key and value is None:
        path, value = section, getattr(work.graph, section).model_dump(exclude={key})
    return replace(work, graph=edits.set_value(work.graph, path, value))


def rename(work: Workspace, stage: str, new_name: str) -> Workspace:
    graph = edits.rename_stage(work.graph, stage, new_name)
    unfitted = frozenset(new_name.strip() if name == stage else name for name in work.unfitted)
    return replace(work, graph=graph, unfitted=unfitted)
