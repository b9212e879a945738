"""Colour, resize, normalise and quantise in one pass, as the EV74's Generic Preproc does."""

import numpy as np

from neatviz.kernels.arrays import Array
from neatviz.kernels.colour import convert_colour
from neatviz.kernels.numeric import normalize, quantize
from neatviz.kernels.resize import resize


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
    """A uint8 picture as int8 [height, width, channels]."""
    fitted = resize(convert_colour(picture, source_format, target_format), width, height, mode, pad_value)
    return np.asarray(quantize(normalize(fitted, mean, std), scale, zero_point))
