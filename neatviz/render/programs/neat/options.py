"""The lines that set one model's pyneat.ModelOptions: preprocessing, box decoding and placement."""

from collections.abc import Callable, Sequence
from typing import Any, cast

from neatviz.graph.tensor import looks_channels_first
from neatviz.ops.model import Model
from neatviz.ops.pictures import Normalize, Resize
from neatviz.ops.typecheck import TypedStage
from neatviz.render.programs.neat.decoding import decoding_options
from neatviz.render.programs.neat.models import PICTURE_OPS, NeatModel, is_compiled
from neatviz.render.programs.neat.source import literal
from neatviz.render.programs.writing import PlannedStages, left_out, listed, quoted
from neatviz.route.route_graph import Step

# What pyneat calls the places for a model's pre- and postprocessing.
VECTOR_TARGET, CPU_TARGET = TARGETS = "EV74", "A65"
FORMAT_NAMES = {"rgb": "RGB", "bgr": "BGR", "gray": "GRAY8", "nv12": "NV12", "i420": "I420"}
_INPUT_CAPACITY = 1920, 1080
# The settings that the options express, or that are settled when the archive is compiled.
_EXPRESSED = {
    "color_convert": ("format",),
    "resize": ("width", "height", "mode", "pad_value"),
    "normalize": ("preset", "mean", "std"),
    "layout": ("to",),
    "cast": ("dtype",),
    "queue": ("policy", "depth"),
    "box_decode": ("score_threshold", "nms_iou_threshold", "top_k", "head", "task"),
    "model": (
        *("onnx", "preset", "gmacs", "params_m", "output_shapes", "dtype", "mla_tess", "input_range"),
        *("output_ranges", "pre_on", "post_on", "dims", "fixed_inputs", "cut", "split", "boundary"),
        *("raw_outputs", "input_bytes", "layer_cycles", "fallback"),
    ),
}


def _resize(op: Resize) -> dict[str, object]:
    border = {"pad_value": op.pad_value} if op.mode == "letterbox" else {}
    return {"width": op.width, "height": op.height, "mode": f"pyneat.ResizeMode.{op.mode.title()}", **border}


def _normalize(op: Normalize) -> dict[str, object]:
    """By its numbers, since Neat's preset for YOLO would also turn letterboxing on."""
    mean, std = (list(numbers * 3)[:3] for numbers in op.statistics)
    return {"mean": mean, "stddev": std, "has_explicit_stats": True}


_PREPROCESSING: dict[str, Callable[[Any], dict[str, object]]] = {"resize": _resize, "normalize": _normalize}


def option_lines(planned: PlannedStages, model: NeatModel, caveats: list[str]) -> list[str]:
    options = _preprocessing(model, caveats) | _decoding(model, caveats) | _placement(planned, model, caveats)
    caveats += _archive_caveats(planned, model) + _boundary_caveats(planned, model)
    for stage in model.stages:
        # An imported archive's conversions came from its contract. Any other archive chooses its own.
        usual = tuple(type(stage.op).model_fields) if is_compiled(model.network) else ()
        expressed = _EXPRESSED.get(stage.op.keyword, usual)
        keeps_pace = stage.stage.every == model.network.stage.every
        caveats += left_out(stage, (*expressed, *["every"] * keeps_pace))
    return [
        "options = pyneat.ModelOptions()",
        *(f"options.{key} = {value}" for key, value in options.items()),
    ]


def _preprocessing(model: NeatModel, caveats: list[str]) -> dict[str, object]:
    if not model.takes_picture:
        return {"preprocess.kind": "pyneat.InputKind.Tensor"}
    types = [model.before[0].input_types[0], *(stage.outputs["out"] for stage in model.before)]
    formats = [FORMAT_NAMES[each.format] for each in types if each.format in FORMAT_NAMES]
    options: dict[str, object] = {
        "kind": "pyneat.InputKind.Image",
        "color_convert.input_format": f"pyneat.PreprocessColorFormat.{formats[0]}",
        "color_convert.output_format": f"pyneat.PreprocessColorFormat.{formats[-1]}",
    }
    ops = {stage.op.keyword: stage.op for stage in model.before}
    for keyword, own_options in _PREPROCESSING.items():
        options[f"{keyword}.enable"] = f"pyneat.AutoFlag.{'On' if keyword in ops else 'Off'}"
        if keyword in ops:
            options |= {f"{keyword}.{key}": value for key, value in own_options(ops[keyword]).items()}
    if any(side > most for side, most in zip(types[0].picture_size, _INPUT_CAPACITY, strict=True)):
        caveats.append(
            f"'{model.network.name}' is given {types[0]}, but Neat's preprocessing takes "
            f"{_INPUT_CAPACITY[0]}×{_INPUT_CAPACITY[1]} unless you raise its input capacity."
        )
    return {f"preprocess.{key}": value for key, value in options.items()}


def _decoding(model: NeatModel, caveats: list[str]) -> dict[str, object]:
    if not (stage := model.decoder):
        return {}
    if stage.outputs["out"].columns.key_points:
        caveats.append(f"Of what '{stage.name}' decodes, the program reads the boxes but not the key points.")
    if len(stage.input_types) == 1:
        caveats.append(
            f"Neat decodes raw heads, so for '{stage.name}' compile '{model.network.name}' without the layers "
            "that join its heads into one list."
        )
    return decoding_options(stage)


def _steps(planned: PlannedStages, stages: Sequence[TypedStage]) -> list[Step]:
    """Those that do any work, by start."""
    steps = {step.id: step for stage in stages for step in planned.steps[stage.name]}
    working = (step for step in steps.values() if not all(each.op.is_view for each in step.operations))
    return sorted(working, key=lambda step: step.start_ns)


def _pieces(planned: PlannedStages, model: NeatModel) -> list[Step]:
    steps = _steps(planned, [model.network, *model.after])
    return [step for step in steps if any(each.op.role == "model" for each in step.operations)]


def _placement(planned: PlannedStages, model: NeatModel, caveats: list[str]) -> dict[str, object]:
    pieces = _pieces(planned, model)
    others = [step for step in _steps(planned, model.stages) if step not in pieces]
    pre = [step for step in others if step.start_ns <= pieces[0].start_ns]
    post = [step for step in others if step.start_ns >= pieces[-1].end_ns and step not in pre]
    pre_target, post_target = _target(pre[::-1], caveats), _target(post, caveats)
    if len(pre) > len(model.feed):
        caveats.append(f"Neat does the steps {_ids(pre)} as one, for '{model.network.name}' alone.")
    if model.takes_picture and pre_target == CPU_TARGET:
        caveats.append(
            f"The plan puts {_ids(pre[-1:])} on the {CPU_TARGET}, and so does the program, but Neat prepares "
            f"pictures only on the {VECTOR_TARGET}. Expect it to refuse pre_run_target."
        )
    if model.decoder and post_target == VECTOR_TARGET:
        caveats.append(
            f"The plan decodes '{model.decoder.name}' on the {VECTOR_TARGET}, but today's runtime does it on the "
            f"{CPU_TARGET} whatever it is asked. The platform modalix-devkit plans for that."
        )
    return {
        "processcvu.pre_run_target": literal(pre_target),
        "processcvu.post_run_target": literal(post_target),
    }


def _target(steps: Sequence[Step], caveats: list[str]) -> str:
    """One side of a model has one target: that of the step nearest to the network, which comes first."""
    if not steps or steps[0].resource not in TARGETS:
        return "AUTO"
    target = steps[0].resource
    if moved := [step for step in steps if step.resource != target]:
        places = listed(f"'{step.id}' on the {step.resource}" for step in moved)
        caveats.append(f"The plan has {places}. Each side of a model has one target, here the {target}.")
    return target


def _ids(steps: Sequence[Step]) -> str:
    return listed(f"'{step.id}'" for step in steps)


def _archive_caveats(planned: PlannedStages, model: NeatModel) -> list[str]:
    caveats, name, pieces = [], model.network.name, _pieces(planned, model)
    if len(pieces) > 1:
        places = listed(step.resource for step in pieces)
        caveats.append(
            f"The plan runs '{name}' in {len(pieces)} pieces, on {places}. The program loads them as one "
            "archive, whose compiler settles the pieces and the conversions between them."
        )
    elif not planned.route.platform.processors[pieces[0].resource].contract:
        caveats.append(f"The plan runs '{name}' on {pieces[0].resource}. Only its archive can ask for that.")
    adapters = [each for each in model.before if each.op.keyword not in PICTURE_OPS and not each.op.queueing]
    if conversions := [each for each in (*adapters, *model.after) if each.op.role != "model"]:
        caveats.append(f"The archive of '{name}' is taken to do {quoted(conversions)} itself.")
    return caveats


def _boundary_caveats(planned: PlannedStages, model: NeatModel) -> list[str]:
    """On what the application pushes and pulls."""
    caveats, name = [], model.network.name
    ends = dict.fromkeys((*model.feed, *model.results))
    types = {port: planned.stages[port[0]].outputs[port[1]] for port in ends}
    for port in () if model.takes_picture else model.feed:
        if types[port].channels_first or (
            len(types[port].shape) == 4 and looks_channels_first(types[port].shape)
        ):
            caveats.append(f"'{port[0]}' seems to have its channels first, but an archive takes them last.")
    narrow = cast(Model, model.network.op).narrow_dtype
    raw = {source for (source, _), own in types.items() if own.tiling or own.dtype == narrow != "float32"}
    if raw:
        stages = quoted(stage for stage in planned.stages.values() if stage.name in raw)
        caveats.append(
            f"In the plan, the application handles the raw buffers of {stages}. The Model for '{name}' takes "
            "and gives only the network's own tensors, and converts them itself."
        )
    return caveats
