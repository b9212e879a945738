"""A stand-in for pyneat. It has only the names that Neat's source shows, refuses any other, and keeps a record.

It also refuses what could not work: a name that no graph has, a pull before its push, a part left unconnected.
"""

import sys
from enum import Enum
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np

_FORMATS = "RGB BGR GRAY8 NV12 I420"
ENUMS = {
    name: Enum(name, members)
    for name, members in {
        "InputKind": "Image Tensor",
        "AutoFlag": "Auto On Off",
        "NormalizePreset": "ImageNet COCO_YOLO",
        "ResizeMode": "Stretch Letterbox Crop",
        "PreprocessColorFormat": f"{_FORMATS} Auto",
        "PixelFormat": _FORMATS,
        "BoxDecodeType": "Yolo YoloV5 YoloV5Seg YoloV7 YoloV7Seg YoloV8 YoloV8Seg YoloV8Pose YoloV9 YoloV9Seg "
        "YoloV10 YoloV10Seg Detr EffDet RcnnStage1 Centernet YoloV26 YoloV26Pose YoloV26Seg YoloV6 YoloX Ssd",
        "CombinePolicy": "None_ ByFrame ByPts RoundRobin",
        "RunPreset": "Realtime Balanced Reliable",
        "OverflowPolicy": "Block KeepLatest DropIncoming",
    }.items()
}
_TARGETS = ("AUTO", "EV74", "A65")
_MODEL_OPTIONS = {
    "preprocess.kind": "InputKind",
    "preprocess.preset": "NormalizePreset",
    "preprocess.resize.enable": "AutoFlag",
    "preprocess.resize.mode": "ResizeMode",
    **{f"preprocess.resize.{key}": int for key in ("width", "height", "pad_value")},
    **{f"preprocess.color_convert.{side}_format": "PreprocessColorFormat" for side in ("input", "output")},
    "preprocess.normalize.enable": "AutoFlag",
    "preprocess.normalize.mean": list,
    "preprocess.normalize.stddev": list,
    "preprocess.normalize.has_explicit_stats": bool,
    "decode_type": "BoxDecodeType",
    "score_threshold": float,
    "nms_iou_threshold": float,
    "top_k": int,
    "processcvu.pre_run_target": _TARGETS,
    "processcvu.post_run_target": _TARGETS,
}
_RUN_OPTIONS = {"preset": "RunPreset", "queue_depth": int, "overflow_policy": "OverflowPolicy"}


class _Options:
    def __init__(self, allowed, values, prefix=""):
        vars(self).update(_allowed=allowed, _values=values, _prefix=prefix)

    def __getattr__(self, name):
        prefix = f"{self._prefix}{name}."
        if not any(key.startswith(prefix) for key in self._allowed):
            raise AttributeError(prefix)
        return _Options(self._allowed, self._values, prefix)

    def __setattr__(self, name, value):
        kind = self._allowed[self._prefix + name]
        assert value in kind if isinstance(kind, tuple) else type(value) is ENUMS.get(kind, kind), (
            name,
            value,
        )
        assert kind is not list or len(value) == 3
        self._values[self._prefix + name] = value.name if isinstance(value, Enum) else value


class _Tensor:
    def __init__(self, array, image_format=None):
        self._array, self._format = array, image_format

    @staticmethod
    def from_numpy(array, *, copy, image_format=None):
        assert isinstance(array, np.ndarray) and copy is True
        assert image_format is None or (
            isinstance(image_format, ENUMS["PixelFormat"]) and array.dtype == np.uint8
        )
        return _Tensor(array, image_format and image_format.name)

    def to_numpy(self):
        return self._array


class _Graph:
    def __init__(self, record, name, inputs=(), outputs=()):
        assert isinstance(name, str)
        self._record, self._name, self._inputs, self._outputs = record, name, list(inputs), list(outputs)
        self._models, self._links = [], []

    def add(self, node):
        kind, value = node
        assert not self._outputs and (kind == "input") != bool(self._inputs), "input, model, output"
        {"input": self._inputs, "model": self._models, "output": self._outputs}[kind].append(value)

    def connect(self, first, second):
        [name] = set(first._outputs or first._inputs) & set(second._inputs)
        self._links.append((first, name, second))

    def build(self, options):
        parts = list(dict.fromkeys(part for first, _, second in self._links for part in (first, second))) or [
            self
        ]
        fed = {(second, name) for _, name, second in self._links}
        read = {(first, name) for first, name, _ in self._links}
        [inlet] = [name for part in parts for name in part._inputs if (part, name) not in fed]
        outlets = [name for part in parts for name in part._outputs if (part, name) not in read]
        assert len({inlet, *outlets}) == len(outlets) + 1
        log = SimpleNamespace(name=self._name, inlet=inlet, outlets=outlets, options=options._values)
        log.models = {part._name: model for part in parts for model in part._models}
        log.parts, log.pushed, log.saved, log.calls = [part._name for part in parts], [], None, []
        self._record.append(log)
        return _Run(log)


class _Run:
    def __init__(self, log):
        self._log, self._waiting = log, []

    def push(self, name, tensors):
        assert name == self._log.inlet and isinstance(tensors, list) and not self._waiting
        for model in self._log.models.values():
            assert [each._format for each in tensors] == [
                model.get("preprocess.color_convert.input_format")
            ] * len(tensors)
        self._log.pushed.append([each._array.shape for each in tensors])
        self._waiting = list(self._log.outlets)

    def pull_tensors(self, name, *, timeout_ms):
        self._waiting.remove(name)
        return [_Tensor(np.arange(10, dtype=np.float32)) for _ in range(16)]

    def start_measurement(self, with_plugins):
        assert with_plugins is True
        self._log.calls.append("start")
        return SimpleNamespace(stop=lambda: self._log.calls.append("stop") or self)

    def save_json(self, measured, path):
        assert measured is self
        self._log.saved = path

    def close_input(self):
        self._log.calls.append("close_input")

    def close(self):
        self._log.calls.append("close")


def run_program(text, **functions):
    """Run it, with any of its functions filled in, and give the record of each run that it built."""
    record = []

    def combine(names, name, policy):
        assert isinstance(policy, ENUMS["CombinePolicy"])
        return _Graph(record, "combine", names, [name])

    pyneat = SimpleNamespace(
        **ENUMS,
        ModelOptions=lambda: _Options(_MODEL_OPTIONS, {}),
        RunOptions=lambda: _Options(_RUN_OPTIONS, {}),
        Model=lambda path, options: ("model", {"path": path, **options._values}),
        Graph=lambda name: _Graph(record, name),
        Tensor=_Tensor,
        nodes=SimpleNamespace(input=lambda name: ("input", name), output=lambda name: ("output", name)),
        graphs=SimpleNamespace(
            branch=lambda name, names: _Graph(record, "branch", [name], names), combine=combine
        ),
        decode_bbox=lambda tensors: [_Tensor(np.zeros((3, 6), np.float32))],
    )
    names = {"__name__": "exported"}
    with patch.dict(sys.modules, pyneat=pyneat):
        exec(compile(text.encode(), "exported.py", "exec"), names)
    assert functions.keys() <= names.keys()
    names.update(functions, WARM_UP=0, FRAMES=4)
    names["main"]()
    return record
