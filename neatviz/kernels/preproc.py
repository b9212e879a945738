"""Colour, resize, normalise and quantise in one pass, as the EV74's Generic Preproc does.

Two things make this faster than the four kernels in turn. Normalising and quantising an 8-bit level is
a look-up in a table of 256 entries. And a YUV frame that shrinks is scaled first, so that only the pixels
that remain are converted; that moves the rounding and clipping, so a few results differ slightly.
"""

from collections.abc import Iterator
from functools import lru_cache, partial

import numpy as np

from neatviz.kernels.arrays import Array, strips
from neatviz.kernels.colour import YUV_FORMATS, convert_colour, split_yuv, yuv_to_rgb_planes
from neatviz.kernels.numeric import normalize, quantize
from neatviz.kernels.resize import Fit, covered, fit_picture, resize
from neatviz.kernels.sampling import axis_taps, sample_strip

# Scaling first can be a level or two off. Above this many int8 steps a level, that would show.
_MAX_STEPS_PER_LEVEL = 1.1

# The table of a model that takes 0..1, which is common and needs no look-up.
_SHIFT_TABLE = bytes(level ^ 0x80 for level in range(256))


def preprocess(
    picture: Array,
    *,
    source_format: str,
    target_format: str,
    width: int,
    height: int,
    mode: str,
    pad_value: int,
    mean: tuple[float, ...],
    std: tuple[float, ...],
    scale: float,
    zero_point: int,
) -> Array:
    """A uint8 picture as int8 [height, width, channels], in the target format: rgb, bgr or gray."""
    if picture.dtype != np.uint8 or target_format in YUV_FORMATS:
        raise ValueError(f"Preproc takes uint8 to rgb, bgr or gray, not {picture.dtype} to {target_format}.")
    make_tables = partial(_tables, tuple(mean), tuple(std), scale, zero_point)
    gentle = scale <= _MAX_STEPS_PER_LEVEL * 255 * min(map(abs, std))
    if source_format in YUV_FORMATS and target_format != "gray" and gentle:
        luma, chroma = split_yuv(picture, source_format)
        fit = fit_picture(luma.shape[1], luma.shape[0], width, height, mode)
        if fit.width < luma.shape[1] and fit.height < luma.shape[0]:
            tables = make_tables(3)
            result: Array = np.empty((height, width, 3), np.uint8)
            ys, xs = covered(fit.top, fit.height, height), covered(fit.left, fit.width, width)
            _paint_border(result, ys, xs, [table[int(pad_value)] for table in tables])
            for strip, planes in _scaled_rgb_strips(luma, chroma, fit, ys, xs):
                _look_up(planes if target_format == "rgb" else planes[::-1], tables, result[ys, xs][strip])
            return result.view(np.int8)

    if {source_format, target_format} == {"rgb", "bgr"}:
        fitted = resize(picture, width, height, mode, pad_value)[..., ::-1]
    else:
        same = source_format == target_format
        converted = picture if same else convert_colour(picture, source_format, target_format)
        fitted = resize(converted, width, height, mode, pad_value)
    result = np.empty(fitted.shape, np.uint8)
    tables = make_tables(fitted.shape[2])
    for strip in strips(height, width):
        _look_up(fitted[strip].transpose(2, 0, 1), tables, result[strip])
    return result.view(np.int8)


@lru_cache(maxsize=64)
def _tables(
    mean: tuple[float, ...], std: tuple[float, ...], scale: float, zero_point: int, channels: int
) -> tuple[bytes, ...]:
    """For each channel, the int8 result of every level."""
    levels = np.tile(np.arange(256), (channels, 1))
    return tuple(map(bytes, quantize(normalize(levels, mean, std, channel_axis=0), scale, zero_point)))


def _look_up(planes: Array, tables: tuple[bytes, ...], target: Array) -> None:
    """Write planes of levels, [c, h, w], through their tables into the interleaved target."""
    scratch = bytearray(planes[0].size)
    levels = np.frombuffer(scratch, np.uint8).reshape(planes[0].shape)
    for channel, (plane, table) in enumerate(zip(planes, tables, strict=True)):
        np.copyto(levels, plane, casting="unsafe")
        if table == _SHIFT_TABLE:
            target[..., channel] = levels ^ 0x80
        else:
            # `translate` is twice as fast as `take`, which first widens every index to 8 bytes.
            target[..., channel] = np.frombuffer(scratch.translate(table), np.uint8).reshape(plane.shape)


def _paint_border(picture: Array, ys: slice, xs: slice, pixel: list[int]) -> None:
    row = np.frombuffer(bytes(pixel) * picture.shape[1], np.uint8).reshape(picture.shape[1:])
    picture[: ys.start] = picture[ys.stop :] = row
    picture[ys, : xs.start], picture[ys, xs.stop :] = row[: xs.start], row[xs.stop :]


def _scaled_rgb_strips(
    luma: Array, chroma: Array, fit: Fit, ys: slice, xs: slice
) -> Iterator[tuple[slice, Array]]:
    """Red, green and blue planes for each strip of the part of the target that the picture covers."""
    height, width = ys.stop - ys.start, xs.stop - xs.start
    down = partial(axis_taps, luma.shape[0], fit.height, ys.start - fit.top, height)
    across = partial(axis_taps, luma.shape[1], fit.width, xs.start - fit.left, width)
    # Chroma is read at the luma's own taps, as if each sample had been spread over its 2x2 pixels.
    for strip in strips(height, max(width, luma.shape[1] // 3) // 2):
        sample_chroma = partial(sample_strip, rows=down(subsampling=2), strip=strip)
        if chroma.strides[2] == 1:  # U and V lie side by side, so one gather fetches both
            pairs = sample_chroma(chroma, columns=across(subsampling=2, channels=2)).view("<u2")[..., 0]
            u, v = pairs & 0xFF, pairs >> 8
        else:
            u, v = (
                sample_chroma(chroma[..., index, None], columns=across(subsampling=2))[..., 0]
                for index in range(2)
            )
        yield strip, yuv_to_rgb_planes(sample_strip(luma[..., None], down(), strip, across())[..., 0], u, v)
