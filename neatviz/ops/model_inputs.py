"""Whether a tensor fits a network's input, and what to do if it does not."""

from neatviz.base.errors import InputError
from neatviz.graph.tensor import ITEM_BYTES, Framing, TensorType, looks_channels_first, looks_channels_last
from neatviz.networks.network import TensorInfo


def squeezed(shape: tuple[int, ...]) -> tuple[int, ...]:
    """The shape without its leading axes of 1."""
    while shape[:1] == (1,):
        shape = shape[1:]
    return shape


def needs_channels_first(given: TensorType, wanted: TensorInfo) -> bool:
    """Whether `given` is a channels-last picture that fits the network once its layout is changed."""
    shape = given.untiled().shape
    if len(shape) < 3 or given.channels_first or squeezed(shape) == squeezed(wanted.shape):
        return False
    height, width, channels = shape[-3:]
    return not squeezed(shape[:-3]) and squeezed((channels, height, width)) == squeezed(wanted.shape)


def tensor_type(info: TensorInfo) -> TensorType:
    """By ONNX's convention four axes have their channels first, unless only the last is short enough.

    Half precision is the network's own affair: between steps, its tensors are float32 like any other's.
    """
    if info.dtype not in ITEM_BYTES:
        problem = f"The tensor {info.name!r} is {info.dtype}, which cannot pass between steps."
        raise InputError(problem, "Export the model with float32 there.")
    return TensorType(
        info.shape,
        "float32" if info.dtype in ("float16", "bfloat16") else info.dtype,
        channels_first=len(info.shape) == 4 and not looks_channels_last(info.shape),
    )


def framing_of(given: TensorType) -> Framing | None:
    """Where the picture went; for a bare tensor shaped like a picture, its own size."""
    shape = given.untiled().shape
    if given.framing or len(shape) < 3:
        return given.framing
    height, width = shape[-2:] if looks_channels_first(shape) else shape[-3:-1]
    return Framing(width, height, width, height)


def shape_fix(given: TensorType, wanted: TensorInfo) -> str:
    shape = given.untiled().shape
    if len(wanted.shape) == 4 and wanted.shape[0] > 1 and len(squeezed(shape)) < 4:
        return (
            f"The model takes a batch of {wanted.shape[0]} at once, and a frame has one picture. "
            "Export it with a batch of 1 or a dynamic one, or feed it from an 'input' of the whole batch."
        )
    if given.framing and len(wanted.shape) == 4:
        height, width = wanted.shape[2:] if wanted.shape[1] <= 4 else wanted.shape[1:3]
        if (width, height) != (given.framing.width, given.framing.height):
            return f"Resize the picture to width {width} and height {height} first."
        return "Convert the picture to the colour format that the network takes."
    return "Change the stage that feeds it."
