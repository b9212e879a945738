"""Draw detections on a picture."""

import numpy as np

from neatviz.kernels.arrays import Array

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


def draw_boxes(picture: Array, boxes: Array, thickness: int) -> Array:
    """A copy of a uint8 [h, w, c] picture with an outline just inside each box.

    Rows are x1, y1, x2, y2, score, class, best first; those with a score of 0 are padding. Colours are
    in RGB order, and a grey picture gets white outlines.
    """
    result = picture.copy()
    height, width, channels = result.shape
    boxes = boxes[np.isfinite(boxes).all(axis=1) & (boxes[:, 4] != 0)]
    corners = np.rint(boxes[:, :4]).clip(0, [width, height, width, height]).astype(int)
    # The best box goes last, so that it lies on top.
    for (left, top, right, bottom), label in zip(corners[::-1], boxes[::-1, 5], strict=True):
        colour = np.full(channels, 255, np.uint8)
        if channels >= 3:
            colour[:3] = CLASS_COLOURS[int(label) % len(CLASS_COLOURS)]
        box = result[top:bottom, left:right]
        box[:thickness] = box[::-1][:thickness] = colour
        box[:, :thickness] = box[:, ::-1][:, :thickness] = colour
    return result
