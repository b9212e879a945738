"""What a run gives back. The arrays are the caller's own copies."""

import io
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from neatviz.graph.tensor import TensorType
from neatviz.kernels.arrays import Array
from neatviz.ops.base import Tensor


@dataclass(frozen=True)
class BoundaryLoss:
    """How far one of a model's outputs lies from a float32 run of the stages one by one.

    It covers the conversions at the accelerator's boundary and fused preprocessing. The network between them
    runs in float32 here, so the error of a quantised network on a real chip is larger.
    """

    stage: str
    port: str
    max_abs: float
    relative_rms: float


@dataclass(frozen=True, eq=False)
class Results:
    outputs: dict[str, Array]  # by output stage, as 'name.0', 'name.1' where it has several inputs
    output_types: Mapping[str, TensorType] = field(repr=False)
    taps: dict[str, Array] = field(repr=False)
    transfer_bytes: int  # counted as they were copied
    measured_ms: Mapping[str, float] = field(repr=False)  # in numpy on this computer, and not the chip's time
    notes: tuple[str, ...]
    stopped: Mapping[str, str]  # the steps that could only be timed, and why
    # Filled only by `inspect=True`:
    buffers: Mapping[str, Tensor] = field(default_factory=dict, repr=False)
    stage_outputs: Mapping[tuple[str, str], Tensor] = field(default_factory=dict, repr=False)
    boundary_errors: tuple[BoundaryLoss, ...] = ()
    # The steps that a closed gate held up, each with that gate's stage. An output still hands over the rest.
    gated: Mapping[str, str] = field(default_factory=dict)
    # For each output that is stacked by crop, the box that each crop was cut from.
    crops: Mapping[str, Tensor] = field(default_factory=dict, repr=False)
    crop_counts: Mapping[str, int] = field(default_factory=dict, repr=False)  # by stage that gave a stack

    def to_npz(self) -> bytes:
        """The outputs as an .npz file."""
        data = io.BytesIO()
        # np.savez takes names as keyword arguments, and so refuses an output called 'file'.
        with zipfile.ZipFile(data, "w") as archive:
            for name, array in self.outputs.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, saveable(array))
        return data.getvalue()


def saveable(array: Array) -> Array:
    """Files cannot hold bfloat16, which is widened to float32 without loss."""
    return array.astype(np.float32) if array.dtype.name == "bfloat16" else array
