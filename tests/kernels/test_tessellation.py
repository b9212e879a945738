from itertools import product

import ml_dtypes
import numpy as np
import pytest

from neatviz.kernels.tessellation import detessellate, tessellate, tessellated_size
from tests.kernels.pictures import noise


def tessellate_byte_by_byte(array, tile, align_c16, cblock):
    height, width, channels = (1, 1, 1, *array.shape)[-3:]
    elements = np.frombuffer(array.tobytes(), np.uint8).reshape(-1, height, width, channels, array.itemsize)
    data = []
    for front, plane, top, left in product(
        range(0, channels, tile[2]), elements, range(0, height, tile[0]), range(0, width, tile[1])
    ):
        part = plane[top : top + tile[0], left : left + tile[1], front : front + tile[2]]
        rows, columns, real, itemsize = part.shape
        stored = real + (-real % 16 if align_c16 or cblock else 0)
        block = 16 if cblock else stored
        for first, y, x, byte, offset in product(
            range(0, stored, block), range(rows), range(columns), range(itemsize), range(block)
        ):
            data.append(part[y, x, first + offset, byte] if first + offset < real else 0)
        data += [0] * (-len(data) % 16)
    return np.array(data, np.uint8)


@pytest.mark.parametrize("dtype", [np.int8, ml_dtypes.bfloat16, np.float32])
@pytest.mark.parametrize(("align_c16", "cblock"), list(product([False, True], repeat=2)))
def test_random_shapes_match_a_loop_over_bytes_and_come_back(dtype, align_c16, cblock):
    random, dtype = np.random.default_rng(2), np.dtype(dtype)
    for seed in range(40):
        channels, tile_channels = random.choice([1, 3, 5, 16, 20, 32, 37], 2).tolist()
        shape = (*random.integers(1, [3, 3, 6, 6]).tolist(), channels)[seed % 5 :]
        layout = ((*random.integers(1, 7, 2).tolist(), tile_channels), align_c16, cblock)
        array = noise(*shape, dtype.itemsize, seed=seed).view(dtype)[..., ::-1, 0]
        data = tessellate(array, *layout)
        assert np.array_equal(data, tessellate_byte_by_byte(array, *layout))
        assert tessellated_size(shape, dtype.itemsize, *layout) == data.size
        back = detessellate(data, shape, dtype, *layout)
        assert (back.shape, back.dtype, back.tobytes()) == (shape, dtype, array.tobytes())


@pytest.mark.parametrize(
    ("shape", "dtype", "tile", "cblock", "offsets"),
    [
        (
            (640, 640, 3),
            np.uint8,
            (640, 13, 3),
            False,
            {(1, 0, 0): [39], (0, 13, 0): [24960], (0, 637, 0): [1223040], (1, 637, 0): [1223049]},
        ),
        ((80, 80, 64), np.uint8, (1, 80, 64), True, {(0, 1, 0): [16], (0, 0, 16): [1280], (1, 0, 0): [5120]}),
        (
            (80, 80, 64),
            np.uint16,
            (16, 16, 16),
            True,
            {(0, 0, 0): [0, 16], (0, 1, 0): [32, 48], (0, 16, 0): [8192, 8208], (0, 0, 16): [204800, 204816]},
        ),
    ],
)
def test_known_offsets(shape, dtype, tile, cblock, offsets):
    for index, expected in offsets.items():
        array = np.zeros(shape, dtype)
        array[index] = 1 if dtype is np.uint8 else 0x0201
        data = tessellate(array, tile, cblock, cblock)
        assert np.flatnonzero(data).tolist() == expected
        assert data[expected].tolist() == [1, 2][: len(expected)]


def test_sizes_need_no_loop_over_tiles():
    assert tessellated_size((1, 1000), 1, (1, 1, 1000), True, True) == 1008
    assert tessellated_size((10**6, 10**6, 10**6), 1, (1, 1, 1), False, False) == 16 * 10**18


def test_a_wrong_size_or_tile_is_refused():
    with pytest.raises(ValueError, match="16 bytes, not 12"):
        detessellate(noise(12), (2, 2, 3), np.dtype(np.int8), (2, 2, 3), False, False)
    with pytest.raises(ValueError, match="positive"):
        tessellate(noise(2, 2, 3), (0, 2, 3), False, False)
