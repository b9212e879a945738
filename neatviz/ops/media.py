"""Users' pictures, sounds and arrays, from bytes to numpy."""

import io
import math
import warnings
from typing import TYPE_CHECKING

import numpy as np

from neatviz.base.errors import InputError
from neatviz.base.limits import MAX_PICTURE_PIXELS, MAX_RUN_BYTES
from neatviz.kernels.arrays import Array

if TYPE_CHECKING:
    from PIL.Image import Image

NPY_MAGIC = b"\x93NUMPY"
_PICTURE_FORMATS = ("PNG", "JPEG", "WEBP", "BMP", "GIF", "TIFF", "PPM")


def read_picture(data: bytes) -> Array:
    """Any common picture as upright uint8 RGB. Transparent parts lie on white."""
    from PIL import Image, ImageOps, UnidentifiedImageError

    too_large = InputError(f"The picture has more than {MAX_PICTURE_PIXELS:,} pixels.", "Scale it down.")
    try:
        with warnings.catch_warnings(action="ignore"):
            picture: Image.Image = Image.open(io.BytesIO(data), formats=_PICTURE_FORMATS)
            if picture.width * picture.height <= MAX_PICTURE_PIXELS:
                return _to_rgb(ImageOps.exif_transpose(picture))
    except Image.DecompressionBombError:
        pass
    except UnidentifiedImageError:
        raise InputError("The file is not a picture.", f"Use {', '.join(_PICTURE_FORMATS)}.") from None
    except Exception as error:  # Pillow's decoders raise many kinds
        raise InputError(f"The picture is damaged: {error}.", "Save it again.") from None
    raise too_large


def _to_rgb(picture: "Image") -> Array:
    from PIL import Image

    if picture.mode.startswith("I"):  # 16-bit grey, which Pillow would clip rather than scale
        picture = Image.fromarray((np.asarray(picture).clip(0, 65535) >> 8).astype(np.uint8))
    if picture.has_transparency_data:
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    return np.asarray(picture.convert("RGB"))


def read_sound(data: bytes) -> tuple[Array, int]:
    """Float32 samples as [samples, channels], and their rate."""
    import soundfile

    try:
        with soundfile.SoundFile(io.BytesIO(data)) as sound:
            if not 0 < sound.frames * sound.channels * 4 <= MAX_RUN_BYTES:
                raise InputError(f"The sound has {sound.frames:,} samples, which is none or too many.")
            return sound.read(dtype="float32", always_2d=True), sound.samplerate
    except soundfile.LibsndfileError as error:
        raise InputError(f"The file is not a readable WAV file: {error.error_string}") from None


def read_array(data: bytes) -> Array:
    """A .npy file. Its header is checked against its length, so a false shape allocates nothing."""
    stream = io.BytesIO(data)
    try:
        with warnings.catch_warnings(action="ignore"):
            first_version = np.lib.format.read_magic(stream) == (1, 0)
            header = (
                np.lib.format.read_array_header_1_0 if first_version else np.lib.format.read_array_header_2_0
            )
            shape, fortran_order, dtype = header(stream)
        flat = np.frombuffer(data, dtype, math.prod(shape), stream.tell())
        return flat.reshape(shape, order="F" if fortran_order else "C")
    except Exception as error:  # the header is parsed as Python, which raises many kinds
        raise InputError(f"The .npy file is damaged or holds objects: {error}.", "Save it again.") from None
