"""Every op that a graph file may name, in the palette's order."""

import re

from neatviz.base.errors import InputError, suggest
from neatviz.graph.graph import Stage
from neatviz.ops import (
    application,
    boundary,
    crop,
    detection,
    model,
    overlay,
    pictures,
    queueing,
    sound,
    sources,
    streaming,
    temporal,
    video,
    views,
    workloads,
)
from neatviz.ops.base import Mark, Op

_OPS: tuple[type[Op], ...] = (
    *(sources.Camera, streaming.Rtsp, video.VideoFile, sources.ImageFile, sources.WavFile, sources.Input),
    *(pictures.ColorConvert, pictures.Resize, pictures.Normalize, pictures.Layout),
    *(crop.Crop, temporal.Motion),
    model.Model,
    *(detection.BoxDecode, detection.TopK, temporal.Tracker, overlay.Overlay),
    *(application.Output, application.Tap, application.Task),
    *(queueing.Queue, streaming.Encode, streaming.Send),
    *(boundary.Quantize, boundary.Dequantize, boundary.Cast, boundary.Tessellate, boundary.Detessellate),
    *(views.Reshape, views.Slice, views.Unpack, views.Pack),
    *(sound.Resample, sound.G711Encode, sound.G711Decode, sound.LogMel),
    *(workloads.VectorAdd, workloads.MatMul, workloads.CdpAccumulate, workloads.CdpBacktrack),
    *(workloads.DenseDescriptors, workloads.Pca, workloads.FisherVector),
)
CATALOGUE = {op.keyword: op for op in _OPS}


def _letters(keyword: str) -> str:
    """BoxDecode, box_decode and box-decode are one op, and so are British and American spellings."""
    return re.sub(r"[\s_-]", "", keyword.lower()).replace("colour", "color").replace("ise", "ize")


_BY_LETTERS = {_letters(keyword): op for keyword, op in CATALOGUE.items()}


def declaration(keyword: str) -> type[Op] | None:
    return CATALOGUE.get(keyword) or _BY_LETTERS.get(_letters(keyword))


def find_op(keyword: str) -> type[Op]:
    if (declared := declaration(keyword)) is None:
        fix = f"{suggest(keyword, CATALOGUE)} Any other work can be a 'task', with a 'time_ms' and a 'label'."
        raise InputError(f"There is no op '{keyword}'.", fix, key="op")
    return declared


def marked_keys(stage: Stage, mark: Mark) -> tuple[str, ...]:
    """A stage's keys that name a file, or a processor. The stage may be unfinished, or its op unknown."""
    declared = declaration(stage.op)
    return ("pin",) * (mark is Mark.PROCESSOR) + (declared.keys_marked(mark) if declared else ())


def stage_paths(stage: Stage) -> dict[str, str]:
    """The files that a stage names, by key."""
    named = {key: stage.params.get(key) for key in marked_keys(stage, Mark.PATH)}
    return {key: path.strip() for key, path in named.items() if isinstance(path, str)}
