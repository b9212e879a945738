"""Write each preset's network as two ONNX outlines: at its usual size, and at a smaller one.

    python -m scripts.presets.export FOLDER [NAME...]

It needs torch, timm, transformers and ultralytics, which neatviz does not. Files that exist are kept.
"""

import io
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest.mock import MagicMock, patch

import onnx
import torch

# No layer here needs torchvision, which timm and ultralytics import all the same.
_VISION = ("", ".ops", ".ops.misc", ".transforms", ".transforms.functional", ".datasets")
_ABSENT = {f"torchvision{part}": MagicMock() for part in (*_VISION, ".models", ".models.feature_extraction")}
_ABSENT["torchvision.ops.misc"].FrozenBatchNorm2d = torch.nn.BatchNorm2d

Shape = tuple[int, ...]
Builder = Callable[[Shape], torch.nn.Module]
_CLASSIFIERS = {
    **{name: name for name in ("resnet18", "resnet34", "resnet50", "resnet101", "resnetv2_50")},
    **{name: name for name in ("efficientnet_b0", "densenet121", "vgg16")},
    "mobilenetv2": "mobilenetv2_100",
    "mobilenetv3_large": "mobilenetv3_large_100",
    "vit_small": "vit_small_patch16_224",
    "vit_base": "vit_base_patch16_224",
    "clip_vit_b32": "vit_base_patch32_clip_224",
}
_YOLO_SIDES = {"": 640, "seg": 640, "pose": 640, "obb": 1024, "cls": 224}


def pictures(side: int, smaller: int) -> tuple[Shape, Shape]:
    return (1, 3, side, side), (1, 3, smaller, smaller)


def catalogue() -> dict[str, tuple[Builder, tuple[Shape, Shape]]]:
    """What builds each network for an input's shape, and its two shapes."""
    import transformers.models.depth_anything.modeling_depth_anything  # noqa: F401  before torchvision seems there

    sys.modules.update(_ABSENT)
    with patch("importlib.metadata.version", return_value="1.0"):
        import timm

        from scripts.presets import others, yolos
    timm.layers.set_fused_attn(False)

    def any_size(build: Callable[..., torch.nn.Module], *arguments: object, **options: object) -> Builder:
        return lambda shape: build(*arguments, **options)

    def from_timm(name: str, shape: Shape) -> torch.nn.Module:
        return timm.create_model(name, **({"img_size": shape[-1]} if "vit" in name else {}))

    def dinov2(shape: Shape) -> torch.nn.Module:
        model = from_timm("vit_small_patch14_reg4_dinov2", shape)
        model.forward = model.forward_features
        return model

    entries = {name: (partial(from_timm, own), pictures(224, 128)) for name, own in _CLASSIFIERS.items()}
    entries["vgg16"] = entries["vgg16"][0], pictures(224, 448)
    entries |= {
        "detr_resnet50": (any_size(others.Detr), ((1, 3, 800, 1333), (1, 3, 384, 672))),
        "depth_anything_v2_small": (any_size(others.depth_anything_small), pictures(518, 266)),
        "rf_detr_backbone": (any_size(others.RfDetrBackbone, 16), pictures(512, 256)),
        "rf_detr_seg_backbone": (any_size(others.RfDetrBackbone, 12), pictures(432, 216)),
        "dinov2_small": (dinov2, pictures(448, 224)),
        "bert_base": (any_size(others.text_encoder, 768, 12, 3072), ((1, 128, 768), (1, 32, 768))),
        "mmbert_base": (any_size(others.text_encoder, 768, 22, 1728), ((1, 128, 768), (1, 32, 768))),
        "modernbert_large": (any_size(others.text_encoder, 1024, 28, 3936), ((1, 128, 1024), (1, 32, 1024))),
        "patchcore_wide_resnet50": (any_size(others.Patchcore), pictures(224, 128)),
        "midas_small": (any_size(others.MidasSmall), pictures(256, 128)),
        "ssd_mobilenetv2": (any_size(others.SsdMobilenet), pictures(300, 600)),
        "yolov7": (any_size(yolos.Yolov7), pictures(640, 128)),
        "yolov5s_relu": (any_size(yolos.anchored_yolov5, "s", relu=True), pictures(640, 128)),
    }
    for size in "nsm":
        entries[f"yolov5{size}"] = any_size(yolos.anchored_yolov5, size), pictures(640, 128)
        entries[f"yolov5{size}_seg"] = any_size(yolos.anchored_yolov5, size, masks=True), pictures(640, 128)
    for family in ("yolo26", "yolo11", "yolov8"):
        for task, side in (_YOLO_SIDES | {"depth": 768} if family == "yolo26" else _YOLO_SIDES).items():
            for size in "nsmlx":
                name = f"{family}{size}_{task}".rstrip("_")
                entries[name] = any_size(yolos.ultralytics_yolo, family + size, task), pictures(side, 128)
    return entries


def outline(model: torch.nn.Module, shape: Shape) -> bytes:
    """Its ONNX file, in which each weight keeps only its shape."""
    file = io.BytesIO()
    with torch.no_grad():
        for tensor in model.state_dict().values():
            if tensor.is_floating_point():
                tensor.uniform_(0.001, 0.002)  # equal weights would be stored once
        torch.onnx.export(model.eval(), torch.zeros(shape), file, dynamo=False, opset_version=17)
    proto = onnx.load_from_string(file.getvalue())
    for weight in proto.graph.initializer:
        if weight.data_type == weight.FLOAT and len(weight.raw_data) > 32:
            weight.ClearField("raw_data")
            weight.data_location = weight.EXTERNAL
            weight.external_data.add(key="location", value="nowhere")
    return proto.SerializeToString()


def main(folder: str, *names: str) -> None:
    entries = catalogue()
    for name in names or entries:
        build, shapes = entries[name]
        for suffix, shape in zip(("", ".resized"), shapes, strict=True):
            if not (path := Path(folder, f"{name}{suffix}.onnx")).exists():
                path.write_bytes(outline(build(shape), shape))
        print(name, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
