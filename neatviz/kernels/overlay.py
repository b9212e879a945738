"""Draw detections on a uint8 [h, w, c] picture. Colours are in RGB order, and a grey picture is drawn on in white."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from neatviz.kernels.arrays import Array
from neatviz.kernels.turned import outlines

if TYPE_CHECKING:
    from PIL.Image import Image
    from PIL.ImageDraw import ImageDraw

# Okabe and Ito's palette for colour-blind readers, without its black. Classes take these in turn.
CLASS_COLOURS = (
    (230, 159, 0),
    (86, 180, 233),
    (0, 158, 115),
    (240, 228, 66),
    (0, 114, 178),
    (213, 94, 0),
    (204, 121, 167),
)
# Between COCO's 17 key points: the nose, then the left and right eye, ear, shoulder, elbow, wrist, hip, knee, ankle.
_SKELETON = (
    *((0, 1), (0, 2), (1, 2), (1, 3), (2, 4), (3, 5), (4, 6)),
    *((5, 6), (5, 11), (6, 12), (11, 12)),
    *((5, 7), (7, 9), (6, 8), (8, 10), (11, 13), (13, 15), (12, 14), (14, 16)),
)
_VISIBLE = 0.5
_MASK_OPACITY = 115  # of 255
_LONGEST_CAPTION = 40
_FAR = 30_000  # pixels. Pillow's lines take time by their length, even outside the picture

Colour = tuple[int, ...]


@dataclass(frozen=True)
class Annotation:
    """One detection, in the picture's pixels."""

    box: Array
    colour: int  # which of the palette
    angle: float | None = None
    points: Array | None = None  # rows of x, y and visibility
    mask: Array | None = None
    caption: str = ""


def draw_boxes(picture: Array, boxes: Array, thickness: int) -> Array:
    """A copy with an outline just inside each box.

    Rows are x1, y1, x2, y2, score, class, best first; those with a score of 0 are padding.
    """
    result = picture.copy()
    height, width, channels = result.shape
    boxes = boxes[np.isfinite(boxes).all(axis=1) & (boxes[:, 4] != 0)]
    corners = np.rint(boxes[:, :4]).clip(0, [width, height, width, height]).astype(int)
    # The best box goes last, so that it lies on top.
    for (left, top, right, bottom), label in zip(corners[::-1], boxes[::-1, 5], strict=True):
        box = result[top:bottom, left:right]
        box[:thickness] = box[::-1][:thickness] = _colour(int(label), channels)
        box[:, :thickness] = box[:, ::-1][:, :thickness] = _colour(int(label), channels)
    return result


def draw_marks(
    picture: Array, marks: Sequence[Annotation], thickness: int, mask_area: Sequence[float]
) -> Array:
    """A copy with masks, then turned boxes and key points, then captions. The first mark lies on top.

    Each mask spans `mask_area`: a left, top, right and bottom. A picture of four channels may be transparent.
    """
    from PIL import Image, ImageDraw

    channels = picture.shape[2]
    image = Image.fromarray(picture[..., 0] if channels == 1 else picture).copy()
    pen, coloured = (
        ImageDraw.Draw(image),
        [(mark, _colour(mark.colour, channels)) for mark in reversed(marks)],
    )
    for mark, colour in coloured:
        if mark.mask is not None:
            _tint(image, mark.mask, mask_area, colour)
    for mark, colour in coloured:
        if mark.angle is not None:
            around = [(x, y) for x, y in corner_points(mark).tolist()]
            pen.line([*around, *around[:2]], colour, thickness, joint="curve")
        if mark.points is not None:
            _pose(pen, mark.points, colour, thickness)
    for mark, colour in coloured:
        if mark.caption:
            _caption(image, mark, colour)
    return np.array(image).reshape(picture.shape)


def corner_points(mark: Annotation) -> Array:
    """The x and y of its four corners, in order around it."""
    return outlines(mark.box[:, None], np.array([mark.angle or 0]))[..., 0].T.clip(-_FAR, _FAR)


def _colour(number: int, channels: int) -> Colour:
    return (
        (*CLASS_COLOURS[number % len(CLASS_COLOURS)], 255)[:channels] if channels >= 3 else (255,) * channels
    )


def _tint(image: "Image", mask: Array, area: Sequence[float], colour: Colour) -> None:
    """Only the part that is set is enlarged, and smoothly, so that the mask's cells do not show as steps."""
    from PIL import Image

    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    if not rows.size:
        return
    origin, cell = np.tile(area[:2], 2), np.tile(np.subtract(area[2:], area[:2]) / mask.shape[::-1], 2)
    cells = np.clip([columns[0] - 1, rows[0] - 1, columns[-1] + 2, rows[-1] + 2], 0, mask.shape[::-1] * 2)
    left, top, right, bottom = place = (
        np.rint(origin + cells * cell).clip(0, image.size * 2).astype(int).tolist()
    )
    x1, y1, x2, y2 = ((place - origin) / cell).clip(0, mask.shape[::-1] * 2).tolist()
    if left < right and top < bottom:
        levels = Image.fromarray((mask != 0) * np.uint8(255))
        enlarged = levels.resize((right - left, bottom - top), Image.Resampling.BILINEAR, (x1, y1, x2, y2))
        opacity = enlarged.point([0] * 128 + [_MASK_OPACITY] * 128)
        if image.mode == "RGBA":
            layer = Image.new("RGBA", opacity.size, colour)
            layer.putalpha(opacity)
            image.alpha_composite(layer, (left, top))
        else:
            image.paste(colour, (left, top, right, bottom), opacity)


def _pose(pen: "ImageDraw", points: Array, colour: Colour, thickness: int) -> None:
    seen = {
        index: (x, y)
        for index, (x, y, visibility) in enumerate(points.clip(-_FAR, _FAR).tolist())
        if visibility >= _VISIBLE
    }
    for first, second in _SKELETON if len(points) == 17 else ():
        if first in seen and second in seen:
            pen.line([seen[first], seen[second]], colour, thickness)
    for centre in seen.values():
        pen.circle(centre, thickness + 1.5, (255,) * len(colour), colour, max(1, thickness // 2))


def _caption(image: "Image", mark: Annotation, colour: Colour) -> None:
    """On a tab above the box's highest corner, and always inside the picture."""
    text = _lettering(" ".join(mark.caption[:_LONGEST_CAPTION].split()), max(12, min(image.size) // 40))
    x, y = min(corner_points(mark).round().astype(int).tolist(), key=lambda corner: corner[::-1])
    left, top = max(0, min(x, image.width - text.width)), max(0, y - text.height)
    if x < image.width and y < image.height and (corner_points(mark).max(axis=0) > 0).all():
        place = left, top, left + text.width, top + text.height
        level = 0 if np.mean(colour[:3]) > 100 else 255
        image.paste(colour, place)
        image.paste((level, level, level, 255)[: len(colour)], place, text)


@lru_cache(maxsize=1024)
def _lettering(text: str, size: int) -> "Image":
    """The text's ink, with a margin. A clip has the same few captions in every frame."""
    from matplotlib import get_data_path
    from PIL import Image, ImageDraw, ImageFont

    font, margin = ImageFont.truetype(f"{get_data_path()}/fonts/ttf/DejaVuSans.ttf", size), size // 4
    ink = Image.new("L", (round(font.getlength(text)) + 2 * margin, sum(font.getmetrics()) + margin // 2))
    ImageDraw.Draw(ink).text((margin, margin // 4), text, 255, font)
    return ink
