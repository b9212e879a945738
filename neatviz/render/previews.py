"""A tensor as something to look at or listen to, small enough to send to a browser."""

import io
import math
from base64 import b64encode
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from neatviz.base.units import counted
from neatviz.graph.tensor import YUV_FORMATS, BoxColumns, Framing, TensorType, class_name
from neatviz.kernels import audio, colour
from neatviz.kernels.arrays import Array
from neatviz.kernels.overlay import CLASS_COLOURS
from neatviz.kernels.turned import outlines
from neatviz.ops.base import Tensor
from neatviz.ops.boundary import logical_array
from neatviz.ops.overlay import draw_detections, identity

if TYPE_CHECKING:
    from PIL.Image import Image

_MOST_ROWS = 200  # of boxes or classes
_MOST_SAMPLES = 3_000_000  # of a sound: about a minute at 48 kHz
_FEW_VALUES = 24  # so few are written out
_INK = (85, 119, 232, 255)  # reads on a light and on a dark page


@dataclass(frozen=True)
class EncodedImage:
    data: bytes
    mime: str
    width: int
    height: int

    @property
    def uri(self) -> str:
        return f"data:{self.mime};base64,{b64encode(self.data).decode()}"

    def opened(self) -> "Image":
        from PIL import Image

        return Image.open(io.BytesIO(self.data))


@dataclass(frozen=True)
class Score:
    """A class, or with `box` a detection: left, top, right and bottom as shares of the source picture."""

    name: str
    score: float
    number: int  # of its class, or of its track; it picks the colour
    box: tuple[float, ...] = ()
    is_turned: bool = False  # the preview's layer has its outline, and `box` is only its highest corner


@dataclass(frozen=True)
class Preview:
    caption: str  # what is shown, and how to read it
    picture: EncodedImage | None = None
    scores: tuple[Score, ...] = ()
    text: str = ""
    wav: bytes = b""
    layer: EncodedImage | None = None  # masks, key points and turned boxes, to lay over the source picture


def preview(tensor: Tensor, side: int, *, with_sound: bool = False, masks: Array | None = None) -> Preview:
    """The values that a tensor stands for; boxes may come with `masks`. No picture's side exceeds `side`."""
    given = tensor.type.untiled()
    if given.format == "opaque" or not given.elements:
        return Preview("Opaque bytes, which are only counted.", text=str(tensor.type))
    values = logical_array(tensor)
    if given.format == "classes" and values.dtype.kind == "f" and values.ndim == 2:
        return _classes(values, given)
    if given.format == "boxes" and values.dtype.kind == "f":
        return _boxes(values, given, side, masks)
    if given.format == "masks":
        return _masks(values, side)
    if given.sample_rate and values.ndim == 2:
        return _sound(values, given, side, with_sound)
    if given.is_picture:
        return _photo(values, given, side)
    if values.size <= _FEW_VALUES:
        return Preview(
            "All of its values.", text="  ".join(f"{value:.4g}" for value in values.ravel().tolist())
        )
    if np.squeeze(values).ndim == 1:
        return Preview(f"Its values in order, {_span(values)}.", _trace(values.ravel(), side))
    plane, caption = _plane(values, given)
    return Preview(f"{caption}; dark to light is {_span(plane)}.", _heat_map(plane, side))


def stored_preview(tensor: Tensor, side: int) -> Preview | None:
    """A YUV picture's planes, as they lie in memory."""
    if tensor.type.is_picture and tensor.type.format in YUV_FORMATS and tensor.array.dtype == np.uint8:
        return Preview("The bytes in memory: brightness above, colour below.", _encode(tensor.array, side))
    return None


def planes_preview(planes: Array, given: TensorType, side: int) -> Preview:
    """Values by channel, plane, row and column, with rows down and columns across, so that a grid fits over them."""
    channels, depth, height, width = planes.shape
    is_photo = given.is_picture and given.format not in YUV_FORMATS
    if is_photo and depth == 1 and channels <= 4 and given.picture_size == (width, height):
        pixels = np.moveaxis(planes[:, 0], 0, -1)
        return _photo(pixels, replace(given, shape=pixels.shape, channels_first=False), side)
    if planes.size == width:
        return Preview(f"Its values in order, {_span(planes)}.", _trace(planes.ravel(), side))
    plane = planes[:, 0].max(axis=0)
    what = "The largest channel at each place" if channels > 1 else "A cell for each value"
    where = f", in the first of {depth:,} planes" if depth > 1 else ""
    return Preview(f"{what}{where}; dark to light is {_span(plane)}.", _heat_map(plane, side))


def _classes(values: Array, given: TensorType) -> Preview:
    rows = np.nan_to_num(values[:_MOST_ROWS], posinf=0, neginf=0).tolist()
    return Preview(
        "The best classes.",
        scores=tuple(Score(class_name(given.labels, n), score, int(n)) for n, score in rows),
    )


def _boxes(values: Array, given: TensorType, side: int, masks: Array | None) -> Preview:
    first = (0,) * (values.ndim - 2)  # of a batch
    rows, columns, framing = np.nan_to_num(values[first], posinf=0, neginf=0), given.columns, given.framing
    used = np.flatnonzero(rows[:, 4] > 0)
    where = " in the first picture" if first else ""
    caption = f"{len(used):,} found{where}, in a buffer with room for {len(rows):,} boxes."
    if not used.size:
        return Preview(caption, text="No boxes")
    shown, layer = used[:_MOST_ROWS], None
    if framing and (masks is not None or columns.has_angle or columns.key_points):
        layer = _layer(rows[shown], columns, None if masks is None else masks[first][shown], framing, side)
    return Preview(caption, scores=tuple(_detection(row, given) for row in rows[shown]), layer=layer)


def _detection(row: Array, given: TensorType) -> Score:
    columns, box = given.columns, row[:4].tolist()
    if columns.has_angle:
        around = outlines(row[:4, None], row[columns.first_key_point - 1, None])[..., 0]
        box = around[:, around[1].argmin()].clip(0).tolist() * 2
    size = (given.framing.source_width, given.framing.source_height) * 2 if given.framing else ()
    name, number = identity(row, columns, given.labels)
    return Score(
        name, float(row[4]), number, tuple(a / b for a, b in zip(box, size, strict=False)), columns.has_angle
    )


def _layer(
    rows: Array, columns: BoxColumns, masks: Array | None, framing: Framing, side: int
) -> EncodedImage:
    """Upright boxes and captions are left to the page, which draws them sharper."""
    from PIL import Image

    source = framing.source_width, framing.source_height
    width, height = (max(1, round(length * side / max(source))) for length in source)
    drawn = draw_detections(
        np.zeros((height, width, 4), np.uint8),
        rows,
        columns,
        masks=masks,
        framing=Framing(*source, width, height, width / source[0], height / source[1]),
        thickness=max(1, side // 250),
        captions=False,
        upright_boxes=False,
    )
    return encoded(Image.fromarray(drawn), "PNG")


def _masks(values: Array, side: int) -> Preview:
    masks = values[(0,) * (values.ndim - 3)] != 0
    colours = np.array(CLASS_COLOURS, np.uint8)[masks.argmax(axis=0) % len(CLASS_COLOURS)]
    caption = f"{counted(int(masks.any(axis=(1, 2)).sum()), 'mask')} over the source picture, each in its own colour."
    return Preview(caption, _encode(colours * masks.any(axis=0)[..., None], side))


def _sound(values: Array, given: TensorType, side: int, with_sound: bool) -> Preview:
    assert given.sample_rate
    caption = f"{len(values) / given.sample_rate:.3g} s at {given.sample_rate:,} Hz"
    if given.format in ("g711_mu", "g711_a") and values.dtype == np.uint8:
        values, caption = audio.g711_decode(values, given.format[5:]), f"{caption}, decoded from G.711"
    shown = Preview(f"{caption}.", _trace(values[:, 0], side))
    if not with_sound:
        return shown
    import soundfile

    wav, stereo = io.BytesIO(), values[:, :2]
    heard = np.nan_to_num(stereo[: _MOST_SAMPLES // stereo.shape[1]].astype(np.float32)).clip(-1, 1)
    soundfile.write(wav, heard, given.sample_rate, "PCM_16", format="WAV")
    return replace(shown, wav=wav.getvalue())


def _photo(values: Array, given: TensorType, side: int) -> Preview:
    if given.format in YUV_FORMATS:
        rgb = colour.convert_colour(values.astype(np.uint8), given.format, "rgb")
        return Preview(f"Converted from {given.format.upper()} to be shown.", _encode(rgb, side))
    width, height = given.picture_size
    pixels = values.reshape(-1, height, width).transpose(1, 2, 0) if given.channels_first else values
    pixels = pixels.reshape(height, width, -1)[..., :3]
    pixels = pixels[..., 0] if pixels.shape[2] < 3 else pixels[..., ::-1] if given.format == "bgr" else pixels
    if pixels.dtype == np.uint8:
        return Preview("The pixels as they are.", _encode(pixels, side))
    undone = "Dequantised; black" if given.quantization else "Black"
    return Preview(f"{undone} to white is {_span(pixels)}.", _encode(_levels(_thinned(pixels, side)), side))


def _plane(values: Array, given: TensorType) -> tuple[Array, str]:
    """Two axes that show the tensor best."""
    if given.format == "spectrogram" and values.ndim == 2:
        return values.T[::-1], "Time runs right and pitch up"
    if given.format == "cdp_table" and values.ndim == 4:
        return values[-1, -1], "The last plane: the cost of a match ending at each pixel"
    if given.format == "positions" and values.ndim == 3:
        return np.hstack(
            [values[..., 0], values[..., 1]]
        ), "Each pixel's matched row (left) and column (right)"
    if given.format == "descriptors" and values.ndim == 2:
        return values.T, "A column for each descriptor"
    plane = np.squeeze(values)
    if plane.ndim == 2:
        return plane, "A cell for each value"
    plane = plane[(0,) * (plane.ndim - 3)]
    return plane.max(axis=0 if given.channels_first else -1), "The largest channel at each place"


def _ends(values: Array) -> tuple[float, float]:
    low, high = float(values.min()), float(values.max())
    if math.isfinite(low) and math.isfinite(high):
        return low, high
    finite = values[np.isfinite(values)]
    return _ends(finite) if finite.size else (0, 0)


def _span(values: Array) -> str:
    return "{:.3g} to {:.3g}".format(*_ends(values))


def _levels(values: Array) -> Array:
    """The values stretched over 0 to 255."""
    low, high = _ends(values)
    shares = (values.astype(np.float64) - low) / (high - low or 1)
    return np.asarray(np.rint(np.nan_to_num(shares).clip(0, 1) * 255), np.uint8)


def _thinned(values: Array, side: int) -> Array:
    """Few enough rows and columns that working on them costs little."""
    return values[:: max(1, values.shape[0] // (2 * side)), :: max(1, values.shape[1] // (2 * side))]


def _heat_map(plane: Array, side: int) -> EncodedImage:
    from matplotlib import colormaps

    rgb = colormaps["viridis"](_levels(_thinned(plane, side)), bytes=True)[..., :3]
    return _encode(rgb, side, aspect=min(max(plane.shape[1] / plane.shape[0], 0.5), 3))


def _trace(values: Array, side: int) -> EncodedImage:
    """A waveform: each column spans the least and the greatest of the values that fall in it."""
    from PIL import Image

    height = side // 3
    starts = np.linspace(0, len(values), side, endpoint=False).astype(np.int64)
    ends = np.stack([np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)])
    low, high = (255 - _levels(ends).astype(np.int64)) * (height - 4) // 255 + 2
    low[1:], high[1:] = np.maximum(low[1:], high[:-1]), np.minimum(high[1:], low[:-1])  # joins the columns
    rows = np.arange(height)[:, None]
    inked = (rows >= high - 1) & (rows <= low)
    return encoded(Image.fromarray(inked[..., None] * np.array(_INK, np.uint8)), "PNG")


def _encode(pixels: Array, side: int, aspect: float | None = None) -> EncodedImage:
    """Small tensors are enlarged without smoothing, so that each value stays a block of its own."""
    from PIL import Image

    image = Image.fromarray(np.ascontiguousarray(pixels))
    aspect = aspect or image.width / image.height
    size = max(1, round(side * min(1, aspect))), max(1, round(side / max(1, aspect)))
    if max(image.size) * 2 <= side:
        return encoded(image.resize(size, Image.Resampling.NEAREST), "PNG")
    return encoded(image.resize(size, Image.Resampling.BILINEAR), "JPEG")


def encoded(image: "Image", format: str) -> EncodedImage:
    data = io.BytesIO()
    image.save(data, format, quality=88)
    return EncodedImage(data.getvalue(), f"image/{format.lower()}", *image.size)
