"""Conversions between picture formats, with the conventions of OpenCV's `cvtColor`.

rgb and bgr are [h, w, 3] and gray is [h, w, 1], as uint8 or float32 levels of 0 to 255. nv12 and i420
are uint8 [h * 3 / 2, w] in BT.601 limited range: a luma plane, then one U and one V for each 2x2 pixels.
"""

import numpy as np

from neatviz.kernels.arrays import Array, strips

YUV_FORMATS = ("nv12", "i420")
FORMATS = ("rgb", "bgr", "gray", *YUV_FORMATS)
NEUTRAL_CHROMA = 128

GRAY_WEIGHTS = (0.299, 0.587, 0.114)  # of red, green and blue
# Each row holds the weights of red, green and blue, then an offset.
_GRAY = (*GRAY_WEIGHTS, 0.0)
_LUMA = (0.257, 0.504, 0.098, 16.0)
_CHROMA = ((-0.148, -0.291, 0.439, 128.0), (0.439, -0.368, -0.071, 128.0))

# YUV to RGB runs in uint16 with 6 fraction bits. The bias keeps levels below 0 from wrapping.
_FRACTION_BITS = 6
_BIAS = 320
_RGB_FROM_CHROMA = ((0, 102), (-25, -52), (129, 0))  # the weights of U and V


def convert_colour(picture: Array, source: str, target: str) -> Array:
    """A new picture in the `target` format. From nv12 or i420, gray is the luma plane as it stands."""
    for name in (source, target):
        if name not in FORMATS:
            raise ValueError(f"The format must be one of {', '.join(FORMATS)}, not {name!r}.")
    if source == target:
        return picture.copy()
    if source in YUV_FORMATS:
        return _from_yuv(picture, source, target)
    red, green, blue = (picture[..., index] for index in _rgb_indices(source))
    if target in YUV_FORMATS:
        chroma = [_mix(red[::2, ::2], green[::2, ::2], blue[::2, ::2], row, np.uint8) for row in _CHROMA]
        return join_yuv(_mix(red, green, blue, _LUMA, np.uint8), np.stack(chroma, axis=-1), target)
    if target == "gray":
        return _mix(red, green, blue, _GRAY, picture.dtype.type)[..., None]
    return np.stack((red, green, blue) if target == "rgb" else (blue, green, red), axis=-1)


def split_yuv(picture: Array, format: str) -> tuple[Array, Array]:
    """The luma, [h, w], and the chroma, [h / 2, w / 2, 2] with U first; views where possible."""
    if picture.ndim != 2 or picture.shape[0] % 3 or picture.shape[1] % 2:
        raise ValueError(f"{format} needs the shape [h * 3 / 2, w] with h and w even, not {picture.shape}.")
    height, width = picture.shape[0] * 2 // 3, picture.shape[1]
    if format == "nv12":
        return picture[:height], picture[height:].reshape(height // 2, width // 2, 2)
    return picture[:height], picture[height:].reshape(2, height // 2, width // 2).transpose(1, 2, 0)


def join_yuv(luma: Array, chroma: Array, format: str) -> Array:
    """The inverse of `split_yuv`."""
    height, width = luma.shape
    if height % 2 or width % 2:
        raise ValueError(f"{format} needs an even width and height, not {width}x{height}.")
    picture = np.empty((height * 3 // 2, width), np.uint8)
    luma_view, chroma_view = split_yuv(picture, format)
    luma_view[...] = luma
    for channel in range(2):
        chroma_view[..., channel] = chroma[..., channel]
    return picture


def luma_of_grey(level: float) -> int:
    """The luma that, with neutral chroma, converts to this level of red, green and blue."""
    return round(16 + level * 219 / 255)


def yuv_to_rgb_planes(luma: Array, u: Array, v: Array) -> Array:
    """Red, green and blue levels as uint16 [3, ...]. `u` and `v` are broadcast against `luma`."""
    light = luma.clip(np.uint8(16), np.uint8(255)).astype(np.uint16)  # `maximum` is slower
    light *= 149  # 1.164 with 7 fraction bits: 6 are too few for this weight
    light >>= 1
    u, v = u.astype(np.uint16, copy=False), v.astype(np.uint16, copy=False)
    base = (_BIAS << _FRACTION_BITS) + (1 << _FRACTION_BITS - 1) - 16 * 149 // 2
    planes = np.empty((3, *luma.shape), np.uint16)
    for plane, (u_weight, v_weight) in zip(planes, _RGB_FROM_CHROMA, strict=True):
        np.add(light, base - (u_weight + v_weight) * NEUTRAL_CHROMA, out=plane)
        for samples, weight in ((u, u_weight), (v, v_weight)):
            if weight:
                plane += samples * (weight % 0x10000)  # a negative weight wraps round
    planes >>= _FRACTION_BITS
    planes.clip(np.uint16(_BIAS), np.uint16(_BIAS + 255), out=planes)
    planes -= _BIAS
    return planes


def _rgb_indices(format: str) -> tuple[int, int, int]:
    return {"rgb": (0, 1, 2), "bgr": (2, 1, 0), "gray": (0, 0, 0)}[format]


def _from_yuv(picture: Array, source: str, target: str) -> Array:
    luma, chroma = split_yuv(picture, source)
    if target in YUV_FORMATS:
        return join_yuv(luma, chroma, target)
    if target == "gray":
        return luma[..., None].copy()
    height, width = luma.shape
    result = np.empty((height, width, 3), np.uint8)
    # Rows go in pairs, which share one row of chroma.
    luma_pairs, result_pairs = luma.reshape(-1, 2, width), result.reshape(-1, 2, width, 3)
    for rows in strips(height // 2, 2 * width):
        u, v = (_doubled(chroma[rows, None, :, channel]) for channel in range(2))
        for plane, index in zip(yuv_to_rgb_planes(luma_pairs[rows], u, v), _rgb_indices(target), strict=True):
            result_pairs[rows, ..., index] = plane
    return result


def _doubled(samples: Array) -> Array:
    """Each sample twice along the last axis, as uint16. One multiplication is far faster than `repeat`."""
    return (samples.astype(np.uint32, order="C") * 0x10001).view(np.uint16)


def _mix(red: Array, green: Array, blue: Array, weights: tuple[float, ...], dtype: type[np.generic]) -> Array:
    result = np.empty(red.shape, dtype)
    for rows in strips(*red.shape):
        total = np.full(red[rows].shape, weights[3], np.float32)
        for plane, weight in zip((red, green, blue), weights[:3], strict=True):
            total += plane[rows].astype(np.float32) * weight
        if dtype is np.uint8:
            total[np.isnan(total)] = 0
            total = np.rint(total).clip(0, 255)
        result[rows] = total
    return result
