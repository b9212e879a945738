"""The workloads of a lecture on GPUs: vectors, matrices, 2DCDP-style matching and dense descriptors."""

import math
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from neatviz.base.validation import AnyCase, Count
from neatviz.graph.graph import Launch
from neatviz.graph.tensor import YUV_FORMATS, TensorType
from neatviz.kernels import cdp, colour, descriptors, fisher
from neatviz.kernels.arrays import Array
from neatviz.ops.base import Call, Op, Ports, Types, require
from neatviz.ops.pictures import plain_picture
from neatviz.ops.work import DeviceKernel, Work

_FLOAT_BYTES = 4
_BLOCK_SIDE = 16  # in a larger tile, each thread makes several values


def _matrix(given: TensorType) -> tuple[int, int]:
    fits = len(given.shape) == 2 and given.dtype == "float32"
    require(fits, "a float32 matrix", given, "Connect a float32 tensor with two axes.")
    return given.shape[0], given.shape[1]


def _product(kind: str, result: TensorType, inner: int) -> Work:
    return Work(kind, 2 * inner * result.elements, operations_per_thread=2 * inner)


def _in_tiles(work: Work, rows: int, inner: int, columns: int, tile: int) -> Work:
    """A block makes one tile of the product, for which it reads a band of each operand, a tile at a time.

    So the left operand is read once for each column of tiles, and the right one once for each row.
    """
    down, deep, across = (math.ceil(size / tile) for size in (rows, inner, columns))
    left_bytes, right_bytes = _FLOAT_BYTES * rows * inner, _FLOAT_BYTES * inner * columns
    again_bytes = left_bytes * (across - 1) + right_bytes * (down - 1)
    if tile == 1:
        return replace(work, inner_bytes=again_bytes, tile=1)
    side = min(tile, _BLOCK_SIDE)
    # The threads meet once both tiles are loaded, and again before they are overwritten.
    launch = Launch(
        block=(side, side), shared_bytes=2 * _FLOAT_BYTES * tile**2, barriers=min(2 * deep, 2**20)
    )
    threads = down * across * side**2
    return replace(
        work,
        inner_bytes=again_bytes,
        threads=threads,
        operations_per_thread=work.operations / threads,
        bytes_per_thread=(left_bytes + right_bytes + again_bytes + _FLOAT_BYTES * rows * columns) / threads,
        launch=launch,
        tile=tile,
    )


def _both(inputs: Types) -> str:
    return f"{inputs[0]} and {inputs[1]}"


class Workload(Op):
    group = "Workloads"
    kind = "compute"


class VectorAdd(Workload):
    """Adds two arrays, with one thread for each element."""

    keyword = "vector_add"
    plain_name = "Vector sum"
    min_inputs = max_inputs = 2

    def infer(self, inputs: Types) -> Ports:
        first, second = inputs
        alike = (first.shape, first.dtype) == (second.shape, second.dtype) and not first.tiling
        require(alike, "two arrays of one shape and type", _both(inputs), "Make them alike.")
        return {"out": TensorType(first.shape, first.dtype)}

    def device_kernel(self, inputs: Types) -> DeviceKernel | None:
        count = (inputs[0].elements,)
        return DeviceKernel("vector_add", count, (count,) * 3) if inputs[0].dtype == "float32" else None

    def run(self, call: Call) -> list[Array]:
        return [call.array + call.inputs[1].array]


class MatMul(Workload):
    """Multiplies two matrices."""

    keyword = "matmul"
    plain_name = "Matrix product"
    min_inputs = max_inputs = 2
    precision: Annotated[Literal["float32", "float16"], AnyCase] = Field(
        "float32", description="float16 rounds the operands, and uses tensor cores where there are any."
    )
    tile: Annotated[Count, Field(le=1024)] | None = Field(
        None,
        description="The side of the tiles that a GPU block keeps in shared memory. With 1 nothing is kept, "
        "and each thread reads its own row and column. Unless given, each operand is read only once.",
    )

    def infer(self, inputs: Types) -> Ports:
        (rows, inner), (other_inner, columns) = map(_matrix, inputs)
        require(inner == other_inner, "shapes [m, k] and [k, n]", _both(inputs), "Change one of them.")
        return {"out": TensorType((rows, columns), "float32")}

    def work(self, inputs: Types, outputs: Types) -> Work:
        kind = "matmul" if self.precision == "float32" else "half_matmul"
        (rows, inner), (_, columns) = map(_matrix, inputs)
        ideal = _product(kind, outputs[0], inner)
        return _in_tiles(ideal, rows, inner, columns, self.tile) if self.tile else ideal

    def device_kernel(self, inputs: Types) -> DeviceKernel | None:
        (rows, inner), (_, columns) = map(_matrix, inputs)
        shapes = (rows, inner), (inner, columns), (rows, columns)
        is_usual = self.precision == "float32" and not self.tile
        return DeviceKernel("matmul", (rows, inner, columns), shapes) if is_usual else None

    def run(self, call: Call) -> list[Array]:
        left, right = (side.array.astype(self.precision).astype(np.float32) for side in call.inputs)
        return [left @ right]


class CdpAccumulate(Workload):
    """2DCDP-style matching, first half: an input image and a reference image give a table of N^4 costs.

    The recurrence is a reconstruction in the manner of Yaguchi, Iseki and Oka's, not the published one.
    """

    keyword = "cdp_accumulate"
    plain_name = "Matching: costs"
    min_inputs = max_inputs = 2

    def infer(self, inputs: Types) -> Ports:
        image, reference = inputs
        for given in inputs:
            fits = len(given.shape) in (2, 3) and "int" in given.dtype and given.format not in YUV_FORMATS
            require(fits, "rgb or gray pictures with whole-number pixels", given, "Use uint8 inputs.")
        alike = math.prod(image.shape[2:]) == math.prod(reference.shape[2:])
        require(alike, "two pictures with the same channels", _both(inputs), "Convert one of them.")
        return {"out": TensorType((*reference.shape[:2], *image.shape[:2]), "int32", "cdp_table")}

    def work(self, inputs: Types, outputs: Types) -> Work:
        table, channels = outputs[0], math.prod(inputs[0].shape[2:])
        ranks = table.shape[0] + table.shape[1] - 1
        each_entry = 3 * channels - 1 + 29  # the distance, then 24 minima and 5 additions
        return Work(
            self.kind,
            table.elements * each_entry,
            inner_bytes=8 * table.size_bytes,  # four accumulators, each written and read once
            threads=table.elements // ranks,
            launches=ranks,
            operations_per_thread=each_entry,
        )

    def run(self, call: Call) -> list[Array]:
        image, reference = (np.atleast_3d(picture.array) for picture in call.inputs)
        return [cdp.cdp_accumulate(image, reference)]


class CdpBacktrack(Workload):
    """2DCDP-style matching, second half: the table gives each reference pixel's position, as [M, N, 2]."""

    keyword = "cdp_backtrack"
    plain_name = "Matching: backtrack"

    def infer(self, inputs: Types) -> Ports:
        table = inputs[0]
        fits = len(table.shape) == 4 and table.dtype == "int32" and max(table.shape) < 2**15
        require(fits, "an int32 table with four axes", table, "Connect a cdp_accumulate stage.")
        return {"out": TensorType((*table.shape[:2], 2), "int16", "positions")}

    def work(self, inputs: Types, outputs: Types) -> Work:
        rows, columns, height, width = inputs[0].shape
        looked_at = height * width + 14 * rows * columns  # the last plane, then 14 candidates a pixel
        each_path = 4 * 14 * max(rows, columns)  # a thread follows one, step by step
        unread_bytes = max(0, inputs[0].size_bytes - 4 * looked_at)
        return Work(
            self.kind,
            4 * looked_at,
            inner_bytes=-unread_bytes,
            threads=min(rows, columns),
            operations_per_thread=each_path,
            bytes_per_thread=each_path,
        )

    def run(self, call: Call) -> list[Array]:
        return [cdp.cdp_backtrack(call.array)]


class DenseDescriptors(Workload):
    """A SIFT-like descriptor of 128 values at each point of a grid over a picture."""

    keyword = "dense_descriptors"
    bin_size: int = Field(
        4, ge=2, le=32, title="Cell size (px)", description="Pixels across each of the 4 by 4 cells."
    )
    step: Annotated[Count, Field(title="Step (px)", description="Pixels between descriptors.")] = 4

    def infer(self, inputs: Types) -> Ports:
        given = plain_picture(inputs[0])
        width, height = given.picture_size
        count = math.prod(descriptors.descriptor_grid(height, width, self.bin_size, self.step))
        require(count > 0, "a picture larger than one descriptor", given, "Use a smaller 'bin_size'.")
        return {"out": TensorType((count, descriptors.DESCRIPTOR_LENGTH), "float32", "descriptors")}

    def work(self, inputs: Types, outputs: Types) -> Work:
        pixels = math.prod(plain_picture(inputs[0]).picture_size)
        # Blur and gradients for each pixel; then each value sums a window two cells wide and high.
        operations = 100 * pixels + outputs[0].elements * 2 * (2 * self.bin_size) ** 2
        return Work(
            self.kind, operations, inner_bytes=2 * 8 * 4 * pixels, launches=3, operations_per_thread=128
        )

    def run(self, call: Call) -> list[Array]:
        given = plain_picture(call.type)
        gray = colour.convert_colour(call.array.reshape(given.shape), given.format or "rgb", "gray")
        return [descriptors.dense_descriptors(gray[..., 0], self.bin_size, self.step)]


class Pca(Workload):
    """Projects descriptors on their leading principal components.

    The time covers the projection alone. A run fits the components on the frame itself.
    """

    keyword = "pca"
    plain_name = "PCA"
    kind = "matmul"
    components: Annotated[Count, Field(le=1024)] = 64

    def infer(self, inputs: Types) -> Ports:
        count, length = _matrix(inputs[0])
        fits = self.components <= min(count, length) and length <= 4096
        require(fits, f"{self.components} rows and columns or more", inputs[0], "Use fewer 'components'.")
        return {"out": TensorType((count, self.components), "float32", "descriptors")}

    def work(self, inputs: Types, outputs: Types) -> Work:
        return _product(self.kind, outputs[0], inputs[0].shape[1])

    def run(self, call: Call) -> list[Array]:
        return [fisher.project(call.array, *fisher.fit_pca(call.array, self.components))]


class FisherVector(Workload):
    """Sums up many descriptors as one vector, against a mixture of Gaussians.

    The time covers the encoding alone. A run fits the mixture on every fourth descriptor of the frame.
    """

    keyword = "fisher_vector"
    gaussians: Annotated[Count, Field(le=1024)] = 32

    def infer(self, inputs: Types) -> Ports:
        count, length = _matrix(inputs[0])
        fits = 4 * self.gaussians <= count
        require(fits, f"{4 * self.gaussians} descriptors or more", inputs[0], "Use fewer 'gaussians'.")
        return {"out": TensorType((self.gaussians * (1 + 2 * length),), "float32")}

    def work(self, inputs: Types, outputs: Types) -> Work:
        given = inputs[0]
        return Work(
            self.kind,
            8 * given.elements * self.gaussians,
            threads=given.shape[0] * self.gaussians,
            operations_per_thread=8 * given.shape[1],
        )

    def run(self, call: Call) -> list[Array]:
        return [fisher.fisher_vector(call.array, *fisher.fit_mixture(call.array[::4], self.gaussians))]
