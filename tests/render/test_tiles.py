"""Where the Run tab says that tiles lie, against the kernel; and the thumbnails of a run."""

import base64
import io
import random
from itertools import product

import numpy as np
import pytest
from PIL import Image

import neatviz
from neatviz.graph.tensor import TensorType, Tiling, numpy_dtype
from neatviz.loading import samples
from neatviz.ops.base import Tensor
from neatviz.ops.boundary import as_bytes, tile_array, tiled_type
from neatviz.render.thumbnails import step_thumbnails
from neatviz.render.tiles import gridded_preview, tile_map

ANY_ROUTE = neatviz.plan(neatviz.loads("stages: {a: {op: input, shape: [1]}}"))
LAYOUTS = {  # each turns values by plane, channel, row and column into a tensor, and says how it is read and cut
    "channels last": (lambda values: np.moveaxis(values, 1, -1), False, False),
    "turned before it is cut": (lambda values: values, True, True),
    "cut as it lies": (lambda values: values, True, False),
}


def tiled(values, layout, tile, align_c16=False, cblock=False, format=None):
    arrange, channels_first, is_turned = LAYOUTS[layout]
    array = np.ascontiguousarray(arrange(values))
    tiling = Tiling(array.shape, tile, align_c16, cblock, is_turned)
    given = tiled_type(TensorType(array.shape, array.dtype.name, format, channels_first), tiling)
    return Tensor(tile_array(array, tiling), given)


def pixels(uri):
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(uri.partition(",")[2]))).convert("RGB")).astype(
        int
    )


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("seed", range(25))
def test_changing_one_tiles_values_changes_just_its_bytes(layout, seed):
    rng = random.Random(seed)
    shape = rng.randint(1, 2), rng.choice([1, 3, 17, 35]), rng.randint(2, 9), rng.randint(2, 9)
    dtype = numpy_dtype(rng.choice(["int8", "bfloat16", "float32"]))
    cut = (
        layout,
        (rng.randint(2, 6), rng.randint(2, 6), rng.choice([2, 16, 20, 40])),
        *rng.choices([False, True], k=2),
    )
    found = tile_map(ANY_ROUTE, "a.out", tiled(np.zeros(shape, dtype), *cut), 32)
    owners, covered = np.zeros(found.size_bytes, int), np.zeros(shape, int)
    for group in found.groups:
        for indices in product(*map(range, group.counts)):
            first = np.add(group.first, np.multiply(indices, group.extent))
            channels, planes, rows, columns = map(slice, first, first + group.extent)
            values = np.zeros(shape, dtype)
            values[planes, channels, rows, columns] = np.frombuffer(b"\x41" * dtype.itemsize, dtype)[0]
            changed = np.flatnonzero(as_bytes(tiled(values, *cut).array))
            start = group.offset_bytes + np.dot(indices, group.strides_bytes)
            assert changed[0] == start and changed[-1] < start + group.tile_bytes
            assert len(changed) == group.tile_bytes - group.padding_bytes
            owners[start : start + group.tile_bytes] += 1
            covered[planes, channels, rows, columns] += 1
    assert (owners == 1).all() and (covered == 1).all()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_tiles_show_their_picture_under_a_grid_at_the_cuts(layout):
    photo = np.zeros((1, 3, 20, 40), np.uint8)
    photo[0, 0, :8, 30:] = 255
    tensor = tiled(photo, layout, (16, 16, 16), format="rgb")
    shown = pixels(tile_map(ANY_ROUTE, "a.out", tensor, 200).picture)
    assert np.array_equal(shown[::5, ::5], np.moveaxis(photo[0], 0, -1))
    lines = pixels(gridded_preview(tensor, 200).picture.uri)[..., 1] > 100
    assert np.flatnonzero(lines.all(axis=0)).tolist() == [80, 160]
    assert np.flatnonzero(lines.all(axis=1)).tolist() == [80]


def thumbnails_of(graph):
    route = neatviz.plan(graph)
    results = neatviz.execute(route, inspect=True)
    return route, results, step_thumbnails(route, results)


@pytest.mark.parametrize("sample", samples())
def test_thumbnails_are_small_and_only_of_what_was_computed(sample):
    _, results, thumbnails = thumbnails_of(neatviz.load(sample))
    assert thumbnails.keys() <= results.measured_ms.keys()
    for uri in thumbnails.values():
        height, width, _ = pixels(uri).shape
        assert width <= 160 and height <= 90 and len(uri) < 40_000


def test_boxes_are_drawn_on_their_picture_and_plain_numbers_get_nothing():
    route, results, thumbnails = thumbnails_of(neatviz.load("doorbell"))
    assert thumbnails.keys() == route.step.keys()
    drawn = np.abs(pixels(thumbnails["boxes"]) - pixels(thumbnails["cam"])).sum(axis=2) > 0
    boxes = (results.outputs["result"][:, :4] / 12).astype(int)
    assert len(boxes) and drawn.mean() < 0.2
    assert all(drawn[top, left:right].all() for left, top, right, _ in boxes)
    text = "stages: {mic: {op: wav}, numbers: {op: input, shape: [9, 9]}}"
    assert thumbnails_of(neatviz.loads(text))[2].keys() == {"mic"}
