"""Ops that relabel or regroup bytes without arithmetic. All but pack are views, and copy nothing."""

import math
from dataclasses import replace
from itertools import accumulate
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from neatviz.base.limits import MAX_PORTS
from neatviz.base.validation import OneOrMore, Settings, Shape
from neatviz.graph.tensor import DType, TensorType, numpy_dtype, opaque_type
from neatviz.kernels.arrays import Array
from neatviz.ops.base import Call, Op, Ports, Strides, Tensor, Types, Window, require
from neatviz.ops.boundary import as_bytes

Indices = Annotated[tuple[Annotated[int, Field(ge=0)], ...], OneOrMore]


class RawTensor(Settings):
    """A buffer's shape and element type. Without a dtype it is opaque bytes."""

    shape: Shape
    dtype: DType | None = None

    def typed(self, like: TensorType | None) -> TensorType:
        """Its type, carrying on where the picture went and what the classes are called."""
        own = TensorType(self.shape, self.dtype) if self.dtype else opaque_type(math.prod(self.shape))
        return replace(own, framing=like.framing, labels=like.labels) if like else own


def numbered_ports(types: Types) -> Ports:
    return {"out" if len(types) == 1 else f"out{index}": output for index, output in enumerate(types)}


class ViewOp(Op):
    group = "Views"
    kind = "view"
    operations_per_value = 0

    def _same_values(self, call: Call, array: Array) -> list[Tensor]:
        return [Tensor(array, replace(call.outputs[0], quantization=call.type.quantization))]


class Reshape(ViewOp):
    """Gives the same elements another shape."""

    keyword = "reshape"
    conversion = "reinterpret"
    shape: Shape

    @classmethod
    def starting_params(cls, inputs: Types) -> dict[str, Any]:
        return {"shape": [1, inputs[0].elements if inputs else 1]}

    def infer(self, inputs: Types) -> Ports:
        given, elements = inputs[0], math.prod(self.shape)
        require(given.elements == elements, f"{elements:,} elements", given, "Change 'shape'.")
        return {"out": replace(given, shape=self.shape, format=None, tiling=None, channels_first=False)}

    def run(self, call: Call) -> list[Tensor]:
        return self._same_values(call, call.array.reshape(self.shape))


class Slice(ViewOp):
    """Keeps part of each axis, such as a region of a picture, or the channels that are not padding."""

    keyword = "slice"
    conversion = "view"
    begin: Indices | None = Field(
        None, title="From index", description="The first index on each axis; 0 unless given."
    )
    end: Shape = Field(title="Up to index", description="One past the last index on each axis.")

    @classmethod
    def starting_params(cls, inputs: Types) -> dict[str, Any]:
        return {"end": list(inputs[0].shape) if inputs else [1]}

    def _ranges(self) -> tuple[slice, ...]:
        return tuple(map(slice, self.begin or (0,) * len(self.end), self.end))

    def infer(self, inputs: Types) -> Ports:
        given, ranges = inputs[0], self._ranges()
        fits = len(given.shape) == len(self.end) == len(self.begin or self.end) and all(
            part.start < part.stop <= size for part, size in zip(ranges, given.shape, strict=True)
        )
        needed = f"an untiled tensor that reaches {list(self.end)}"
        require(fits and not given.tiling, needed, given, "Give 'begin' and 'end' one index for each axis.")
        kept = replace(given, shape=tuple(part.stop - part.start for part in ranges), format=None)
        framing = given.framing
        if not framing or len(given.shape) < 3 or given.picture_size != (framing.width, framing.height):
            return {"out": kept}
        # It is a region of a picture, and boxes must find their way back through it.
        rows, columns = ranges[-2:] if given.channels_first else ranges[-3:-1]
        width, height = kept.picture_size
        framing = replace(
            framing,
            width=width,
            height=height,
            left=framing.left - columns.start,
            top=framing.top - rows.start,
        )
        channel_axis = -3 if given.channels_first else -1
        format = given.format if kept.shape[channel_axis] == given.shape[channel_axis] else None
        return {"out": replace(kept, format=format, framing=framing)}

    def windows(self, inputs: Types, outputs: Types, strides: Strides) -> list[Window]:
        offset_bytes = sum(part.start * stride for part, stride in zip(self._ranges(), strides, strict=True))
        return [Window(offset_bytes, strides)]

    def run(self, call: Call) -> list[Tensor]:
        return self._same_values(call, call.array[self._ranges()])


class Unpack(ViewOp):
    """Cuts one buffer into consecutive tensors."""

    keyword = "unpack"
    conversion = "view"
    parts: tuple[RawTensor, ...] = Field(
        min_length=1, max_length=MAX_PORTS, description="Each {shape, dtype}, in order."
    )

    @classmethod
    def starting_params(cls, inputs: Types) -> dict[str, Any]:
        return {"parts": [{"shape": [inputs[0].size_bytes if inputs else 1], "dtype": "uint8"}]}

    def infer(self, inputs: Types) -> Ports:
        parts = [part.typed(inputs[0]) for part in self.parts]
        total, found = sum(part.size_bytes for part in parts), inputs[0].size_bytes
        require(total == found, f"{total:,} bytes for its parts", f"{found:,}", "Change 'parts'.")
        return numbered_ports(parts)

    def windows(self, inputs: Types, outputs: Types, strides: Strides) -> list[Window]:
        starts = accumulate((part.size_bytes for part in outputs), initial=0)
        return [Window(start, part.strides) for part, start in zip(outputs, starts, strict=False)]

    def run(self, call: Call) -> list[Tensor]:
        ends = np.cumsum([part.size_bytes for part in call.outputs])
        return [
            Tensor(
                data.view(numpy_dtype(part.dtype)).reshape(part.shape),
                replace(part, quantization=call.type.quantization) if part.dtype == call.type.dtype else part,
            )
            for data, part in zip(np.split(as_bytes(call.array), ends[:-1]), call.outputs, strict=True)
        ]


class Pack(Op):
    """Copies several tensors, end to end, into one buffer."""

    keyword = "pack"
    group = "Views"
    kind = "tessellate"
    max_inputs = None
    conversion = "pack"

    def infer(self, inputs: Types) -> Ports:
        size_bytes = sum(given.size_bytes for given in inputs)
        return {"out": TensorType((1, size_bytes), "int8", framing=inputs[0].framing)}

    def run(self, call: Call) -> list[Array]:
        return [np.concatenate([as_bytes(tensor.array) for tensor in call.inputs]).view(np.int8)[None]]
