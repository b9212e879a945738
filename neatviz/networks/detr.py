"""DETR with a ResNet-50 backbone (Carion et al., 2020) as an ONNX file, from facebook/detr-resnet-50's weights.

    picture ─▶ backbone ─▶ a token for each 32×32 cell ─▶ encoder ─▶ decoder ─▶ a class and a box for each query

The input's size is fixed and none of it is masked, so the cells' positions are a constant. The file's checksum is
pinned, so constants are worked out element by element in float64: a matrix product's last bit varies by computer.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from neatviz.kernels.arrays import Array
from neatviz.networks.building import ModelBuilder, WeightSource

_STRIDE = 32
_BLOCKS = (3, 4, 6, 3)  # in each of the backbone's four stages
_BACKBONE = "model.backbone.conv_encoder.model"
_NORM_EPSILON = 1e-5
_FEATURES, _HEADS, _HIDDEN_FEATURES, _LAYERS = 256, 8, 2048, 6
_QUERIES = 100
_CLASSES = 92  # COCO's 91 ids, then "no object"


class _Tokens(NamedTuple):
    """The names of two tensors of the shape [1, length, features]."""

    content: str
    positions: str


def build_detr(
    weights: WeightSource | None, labels: Sequence[str] = (), height: int = 480, width: int = 640
) -> bytes:
    """`weights` is asked once for each tensor by name and shape. Without it, the model has placeholders."""
    model = ModelBuilder({"task": "detect", "head": "DETR"})
    layers = _DetrLayers(model, weights)
    grid = math.ceil(height / _STRIDE), math.ceil(width / _STRIDE)
    found = layers.decoder(layers.encoder(layers.backbone("pixel_values"), *grid))
    layers.linear(found, "class_labels_classifier", after=_CLASSES, output="logits")
    for index in range(2):
        found = model.add("Relu", layers.linear(found, f"bbox_predictor.layers.{index}"))
    model.add("Sigmoid", layers.linear(found, "bbox_predictor.layers.2", after=4), output="pred_boxes")
    outputs = {"logits": (1, _QUERIES, _CLASSES), "pred_boxes": (1, _QUERIES, 4)}
    return model.finish("detr_resnet50", {"pixel_values": (1, 3, height, width)}, outputs, labels)


class _DetrLayers:
    """Each method adds nodes to the model, and returns the name of their result."""

    def __init__(self, model: ModelBuilder, weights: WeightSource | None) -> None:
        self._model, self._weights, self._add = model, weights, model.add

    def backbone(self, picture: str) -> str:
        x = self._add("Relu", self._convolve(picture, "conv1", "bn1", 3, 64, size=7, stride=2))
        x = self._add("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
        before = 64
        for stage, blocks in enumerate(_BLOCKS):
            for block in range(blocks):
                after, stride = 256 << stage, 2 if stage and not block else 1
                x = self._bottleneck(x, f"layer{stage + 1}.{block}", before, after, stride)
                before = after
        kernel = self._weight("model.input_projection.weight", _FEATURES, before, 1, 1)
        return self._add("Conv", x, kernel, self._weight("model.input_projection.bias", _FEATURES))

    def encoder(self, features: str, rows: int, columns: int) -> _Tokens:
        if self._weights:
            positions = self._model.store(_cell_positions(rows, columns))
        else:
            positions = self._model.placeholder((1, rows * columns, _FEATURES))
        x = self._add("Transpose", self._reshape(features, 1, _FEATURES, -1), perm=[0, 2, 1])
        for layer in range(_LAYERS):
            name, cells = f"model.encoder.layers.{layer}", _Tokens(x, positions)
            x = self._feed_forward(self._attend(cells, cells, f"{name}.self_attn"), name)
        return _Tokens(x, positions)

    def decoder(self, cells: _Tokens) -> str:
        positions = self._weight("model.query_position_embeddings.weight", 1, _QUERIES, _FEATURES)
        x = self._add("ConstantOfShape", np.array([1, _QUERIES, _FEATURES], np.int64))  # zeros
        for layer in range(_LAYERS):
            name, queries = f"model.decoder.layers.{layer}", _Tokens(x, positions)
            x = self._attend(queries, queries, f"{name}.self_attn")
            x = self._feed_forward(self._attend(_Tokens(x, positions), cells, f"{name}.encoder_attn"), name)
        return self._normalize(x, "model.decoder.layernorm")

    def linear(
        self, x: str, name: str, before: int = _FEATURES, after: int = _FEATURES, output: str = ""
    ) -> str:
        if self._weights:
            matrix = self._model.store(self._weights(f"{name}.weight", (after, before)).T)
        else:
            matrix = self._model.placeholder((before, after))
        product = self._add("MatMul", x, matrix)
        return self._add("Add", product, self._weight(f"{name}.bias", after), output=output)

    def _weight(self, name: str, *shape: int) -> str:
        if self._weights:
            return self._model.store(self._weights(name, shape))
        return self._model.placeholder(shape)

    def _reshape(self, x: str, *shape: int) -> str:
        return self._add("Reshape", x, np.array(shape, np.int64))

    def _convolve(
        self, x: str, conv: str, norm: str, before: int, after: int, size: int = 1, stride: int = 1
    ) -> str:
        """A convolution with the batch normalisation that follows it folded in."""
        shape = (after, before, size, size)
        if self._weights:
            gain, shift, mean, variance = (
                self._weights(f"{_BACKBONE}.{norm}.{part}", (after,)).astype(np.float64)
                for part in ("weight", "bias", "running_mean", "running_var")
            )
            scale = gain / np.sqrt(variance + _NORM_EPSILON)
            kernel = self._weights(f"{_BACKBONE}.{conv}.weight", shape) * scale.reshape(-1, 1, 1, 1)
            folded = self._model.store(kernel), self._model.store(shift - mean * scale)
        else:
            folded = self._model.placeholder(shape), self._model.placeholder((after,))
        return self._add("Conv", x, *folded, strides=[stride] * 2, pads=[size // 2] * 4)

    def _bottleneck(self, x: str, name: str, before: int, after: int, stride: int) -> str:
        narrow = after // 4
        y = self._add("Relu", self._convolve(x, f"{name}.conv1", f"{name}.bn1", before, narrow))
        y = self._add("Relu", self._convolve(y, f"{name}.conv2", f"{name}.bn2", narrow, narrow, 3, stride))
        y = self._convolve(y, f"{name}.conv3", f"{name}.bn3", narrow, after)
        if before != after:
            x = self._convolve(x, f"{name}.downsample.0", f"{name}.downsample.1", before, after, 1, stride)
        return self._add("Relu", self._add("Add", y, x))

    def _attend(self, asking: _Tokens, asked: _Tokens, name: str) -> str:
        """Attention, its residual sum and normalisation. Queries and keys carry positions, and values do not."""
        head_features = _FEATURES // _HEADS

        def by_head(x: str, projection: str, *order: int) -> str:
            heads = self._reshape(self.linear(x, f"{name}.{projection}"), 1, -1, _HEADS, head_features)
            return self._add("Transpose", heads, perm=order)

        placed = self._add("Add", *asking)
        queries = self._add(
            "Mul", by_head(placed, "q_proj", 0, 2, 1, 3), np.array(1 / math.sqrt(head_features))
        )
        keys = by_head(placed if asked is asking else self._add("Add", *asked), "k_proj", 0, 2, 3, 1)
        shares = self._add("Softmax", self._add("MatMul", queries, keys), axis=-1)
        mixed = self._add("MatMul", shares, by_head(asked.content, "v_proj", 0, 2, 1, 3))
        joined = self._reshape(self._add("Transpose", mixed, perm=[0, 2, 1, 3]), 1, -1, _FEATURES)
        total = self._add("Add", asking.content, self.linear(joined, f"{name}.out_proj"))
        return self._normalize(total, f"{name}_layer_norm")

    def _feed_forward(self, x: str, name: str) -> str:
        hidden = self._add("Relu", self.linear(x, f"{name}.fc1", after=_HIDDEN_FEATURES))
        total = self._add("Add", x, self.linear(hidden, f"{name}.fc2", before=_HIDDEN_FEATURES))
        return self._normalize(total, f"{name}.final_layer_norm")

    def _normalize(self, x: str, name: str) -> str:
        gain, shift = (self._weight(f"{name}.{part}", _FEATURES) for part in ("weight", "bias"))
        return self._add("LayerNormalization", x, gain, shift)


def _cell_positions(rows: int, columns: int) -> Array:
    """Sines and cosines of each cell's row, then of its column, with the picture's side as one full turn."""
    pairs = _FEATURES // 4
    frequencies = 10_000.0 ** (-np.arange(pairs) / pairs)

    def waves(count: int) -> Array:
        angles = np.outer(np.arange(1, count + 1) / (count + 1e-6) * math.tau, frequencies)
        return np.stack([np.sin(angles), np.cos(angles)], axis=-1).reshape(count, -1)

    halves = np.broadcast_arrays(waves(rows)[:, None], waves(columns)[None])
    # Rounded, so that the last bits of this computer's sine do not reach the file.
    return np.concatenate(halves, axis=-1).reshape(1, -1, _FEATURES).round(6)
