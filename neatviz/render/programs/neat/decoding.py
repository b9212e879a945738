"""The stages that a Model can do after its network, each as the pyneat.ModelOptions that ask for it."""

from collections.abc import Callable
from typing import Any

from neatviz.ops.detection import BoxDecode
from neatviz.ops.typecheck import TypedStage

_DECODE_TYPES = {
    ("yolov5", "detect"): "YoloV5",
    ("yolov5", "segment"): "YoloV5Seg",
    ("yolov8", "detect"): "YoloV8",
    ("yolov8", "segment"): "YoloV8Seg",
    ("yolov8", "pose"): "YoloV8Pose",
    ("yolo26", "detect"): "YoloV26",
    ("yolo26", "segment"): "YoloV26Seg",
    ("yolo26", "pose"): "YoloV26Pose",
    ("detr", "detect"): "Detr",
}


def _box_decode(op: BoxDecode, stage: TypedStage) -> dict[str, object]:
    head, task = op.detector(stage.input_types)
    if not (decode_type := _DECODE_TYPES.get((head or "", task))):
        return {}
    return {
        "decode_type": f"pyneat.BoxDecodeType.{decode_type}",
        "score_threshold": op.score_threshold,
        "nms_iou_threshold": op.nms_iou_threshold,
        "top_k": op.top_k,
    }


_DECODERS: dict[str, Callable[[Any, TypedStage], dict[str, object]]] = {"box_decode": _box_decode}


def decoding_options(stage: TypedStage) -> dict[str, object]:
    """Empty where Neat has no decoder that does this stage's work."""
    own_options = _DECODERS.get(stage.op.keyword)
    return own_options(stage.op, stage) if own_options else {}
