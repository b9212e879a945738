"""Write the small models in sample_graphs/. Their weights are designed, so nothing is trained.

They know the objects of the generated scene by their colour, and nothing else. Run it as
`python -m scripts.make_models`; the same bytes come out every time.
"""

from pathlib import Path

import numpy as np

from neatviz.kernels.arrays import Array
from neatviz.kernels.scene import SCENE_CLASSES, SCENE_COLORS
from neatviz.networks.building import ModelBuilder

DETECTOR_SIZE = 320
CLASSIFIER_SIZE = 96
CELL = 4  # pixels to a cell of the detector's feature maps
STRIDES = (8, 16)
CLASSES = len(SCENE_CLASSES)


def color_filters() -> Array:
    """[class, RGB]: each gives 1 on its class's colour and 0 on any grey, so shading does not move it."""
    contrast = 1.5 * np.eye(3) - 0.5
    return np.asarray(contrast / (contrast * np.array(SCENE_COLORS) / 255).sum(axis=1, keepdims=True))


def pointwise(model: ModelBuilder, x: str, matrix: Array, bias: Array) -> str:
    return model.add("Conv", x, matrix[:, :, None, None], bias)


def color_masks(model: ModelBuilder, picture: str) -> str:
    """A map for each class: 1 where a pixel has its colour, and 0 elsewhere."""
    ramps = pointwise(model, picture, 2.5 * color_filters(), np.full(CLASSES, -0.7))
    return model.add("Clip", ramps, np.array(0.0), np.array(1.0))


def occupancy(model: ModelBuilder, masks: str) -> str:
    """Four maps, one for each of left, top, right and bottom, of how much of each cell is object.

    Each is widened across its direction, so that a line that misses an object's middle sees its full extent.
    """
    classes = pointwise(model, masks, np.ones((1, CLASSES)), np.zeros(1))
    # Yellow is both red and green, and a cell that is more than full would make its run grow without bound.
    solid = model.add("Clip", classes, np.array(0.0), np.array(1.0))
    maps = []
    for step in (1, -1):  # rows, then columns
        window, pads, strides = [5 * CELL, 1][::step], [2 * CELL, 0][::step] * 2, [CELL, 1][::step]
        widest = model.add("MaxPool", solid, kernel_shape=window, pads=pads, strides=strides)
        maps.append(model.add("AveragePool", widest, kernel_shape=strides[::-1], strides=strides[::-1]))
    return model.add("Concat", *maps, *maps, axis=1)


def run_lengths(model: ModelBuilder, runs: str) -> str:
    """For each cell and direction, how many cells of object follow without a gap, up to 16.

    Each layer doubles the reach: a run that fills its reach goes on with the run that starts where it ends.
    """
    for reach in (1, 2, 4, 8):
        gate = 2.0 * reach  # half a cell short of full cancels whatever lies beyond
        weights = np.zeros((4, 1, 3, 3))
        weights[:, 0, 1, 1] = gate
        weights[range(4), 0, [1, 0, 1, 2], [0, 1, 2, 1]] = 1
        bias = np.full(4, -gate * reach)
        beyond = model.add("Conv", runs, weights, bias, group=4, dilations=[reach] * 2, pads=[reach] * 4)
        runs = model.add("Add", runs, model.add("Relu", beyond))
    return runs


def head(model: ModelBuilder, runs: str, colors: str, level: int) -> None:
    """Distances from each anchor to the four edges, and a score that peaks in the middle of an object."""
    stride = STRIDES[level]
    cells = stride // CELL
    before, after, middle = cells // 2 - 1, cells // 2, slice(cells // 2 - 1, cells // 2 + 1)
    edges = np.zeros((4, 1, cells, cells))
    edges[0, 0, middle, before] = edges[1, 0, before, middle] = 0.5 / cells
    edges[2, 0, middle, after] = edges[3, 0, after, middle] = 0.5 / cells
    boxes = model.add("Conv", runs, edges, group=4, strides=[cells] * 2, output=f"box{level}")

    # The faults: off centre in each direction, and of a size that belongs to the other head.
    off_centre = np.array([[1, 0, -1, 0], [-1, 0, 1, 0], [0, 1, 0, -1], [0, -1, 0, 1]])
    sign, girth = (1, 110) if level == 0 else (-1, 90)  # width plus height, in pixels
    matrix = np.vstack([off_centre, np.full(4, 2.0 * sign)])
    faults = model.add(
        "Relu", pointwise(model, boxes, matrix, np.array([0, 0, 0, 0, -2 * sign * girth / stride]))
    )
    penalty = pointwise(model, faults, np.full((CLASSES, 5), -1.5), np.zeros(CLASSES))

    centre = np.zeros((CLASSES, 1, cells, cells))
    centre[:, 0, middle, middle] = 16 / 4
    color = model.add("Conv", colors, centre, np.full(CLASSES, 4.5 - 16), group=CLASSES, strides=[cells] * 2)
    model.add("Sigmoid", model.add("Add", color, penalty), output=f"class{level}")


def tiny_detector() -> bytes:
    """YOLO-style heads: direct distances in strides from each cell's centre, then class probabilities."""
    model = ModelBuilder()
    masks = color_masks(model, "images")
    colors = model.add("AveragePool", masks, kernel_shape=[CELL] * 2, strides=[CELL] * 2)
    runs = run_lengths(model, occupancy(model, masks))
    for level in range(len(STRIDES)):
        head(model, runs, colors, level)
    outputs = {
        f"{name}{level}": (1, channels, DETECTOR_SIZE // stride, DETECTOR_SIZE // stride)
        for name, channels in (("box", 4), ("class", CLASSES))
        for level, stride in enumerate(STRIDES)
    }
    return model.finish(
        "tiny_detector", {"images": (1, 3, DETECTOR_SIZE, DETECTOR_SIZE)}, outputs, SCENE_CLASSES
    )


def tiny_classifier() -> bytes:
    """Which class covers most of the picture, as logits."""
    model = ModelBuilder()
    shares = model.add("Flatten", model.add("GlobalAveragePool", color_masks(model, "image")))
    model.add("Gemm", shares, 8 * np.eye(CLASSES), transB=1, output="logits")
    inputs = {"image": (1, 3, CLASSIFIER_SIZE, CLASSIFIER_SIZE)}
    return model.finish("tiny_classifier", inputs, {"logits": (1, CLASSES)}, SCENE_CLASSES)


def split_net() -> bytes:
    """Which class covers most of the picture. Each pixel casts one vote, by Hardmax, which the MLA lacks."""
    model = ModelBuilder()
    blur = np.outer([1, 2, 1], [1, 2, 1]) / 16
    filters = np.vstack([np.zeros(3), color_filters()])[:, :, None, None] * blur
    background = np.array([0.5] + [0.0] * CLASSES)  # wins wherever no colour is half present
    scores = model.add("Relu", model.add("Conv", "image", filters, background, pads=[1] * 4))
    shares = model.add("Flatten", model.add("GlobalAveragePool", model.add("Hardmax", scores, axis=1)))
    logits = model.add("Gemm", shares, 150 * np.eye(CLASSES + 1)[1:], transB=1)
    model.add("Softmax", logits, axis=1, output="probabilities")
    inputs = {"image": (1, 3, CLASSIFIER_SIZE, CLASSIFIER_SIZE)}
    return model.finish("split_net", inputs, {"probabilities": (1, CLASSES)}, SCENE_CLASSES)


def main() -> None:
    for make in (tiny_detector, tiny_classifier, split_net):
        path = Path(__file__).parent.parent / "sample_graphs" / f"{make.__name__}.onnx"
        print(f"{path.name}: {path.write_bytes(make()):,} bytes")


if __name__ == "__main__":
    main()
