from itertools import product

import numpy as np
import pytest

from neatviz.kernels.cdp import cdp_accumulate, cdp_backtrack
from tests.kernels.pictures import noise

M_MOVES = [(1, 0), (1, 1), (1, -1), (2, 0), (2, 2), (2, -2), (0, 0)]
N_MOVES = [(b, a) for a, b in M_MOVES]


def origins(position, moves, size):
    places = {(position[0] - a, position[1] - b) for a, b in moves}
    return {(i, j) for i, j in places if 0 <= i < size[0] and 0 <= j < size[1]}


def paths(end, length, moves, size):
    if length == 1:
        return [[end]]
    return [
        [*path, end] for last in origins(end, moves, size) for path in paths(last, length - 1, moves, size)
    ]


def best_comb(image, reference, end):
    """Try every spine along the last row, and every tooth that hangs from it."""
    rows, columns = reference.shape

    def tooth(n, tip):
        lines = paths(tip, rows, M_MOVES, image.shape)
        return min(sum(abs(image[at] - reference[m, n]) for m, at in enumerate(line)) for line in lines)

    spines = paths(end, columns, N_MOVES, image.shape)
    return min(sum(tooth(n, tip) for n, tip in enumerate(spine)) for spine in spines)


def test_the_golden_case():
    image = np.array([[0, 91, 82, 73], [37, 41, 45, 49], [74, 91, 8, 25], [11, 41, 71, 1]], np.uint8)
    u = [[235, 101, 70, 87], [101, 70, 87, 95], [33, 16, 103, 79], [153, 70, 33, 103]]
    v = [[235, 89, 70, 73], [101, 70, 87, 78], [35, 18, 103, 81], [153, 70, 35, 105]]
    table = cdp_accumulate(image, np.array([[40, 30], [70, 95]], np.uint8))
    positions = cdp_backtrack(table)
    assert (table.dtype, positions.dtype) == (np.int32, np.int16)
    assert np.array_equal(table[1, 1], np.add(u, v))
    assert positions.tolist() == [[[1, 0], [1, 0]], [[2, 0], [2, 1]]]


@pytest.mark.parametrize("shape", [(1, 1), (1, 3), (3, 2), (2, 3)])
def test_the_table_equals_exhaustive_enumeration(shape):
    image, reference = noise(4, 5).astype(int), noise(*shape, seed=1).astype(int)
    table = cdp_accumulate(image, reference)
    for m, n, i, j in np.ndindex(table.shape):
        part = reference[: m + 1, : n + 1]
        assert table[m, n, i, j] == best_comb(image, part, (i, j)) + best_comb(image.T, part.T, (j, i))


@pytest.mark.parametrize("shape", [(1, 1, 1, 1), (1, 5, 3, 4), (6, 1, 4, 3), (7, 6, 9, 8)])
def test_backtracking_equals_a_loop_over_sets_even_with_ties(shape):
    for seed in range(10):
        table, expected = noise(*shape, seed=seed).astype(np.int32) % 5, {}
        for m, n in reversed(list(np.ndindex(shape[:2]))):
            neighbours = [((m + 1, n), M_MOVES), ((m, n + 1), N_MOVES)]
            offers = [origins(expected[at], moves, shape[2:]) for at, moves in neighbours if at in expected]
            offers = offers or [set(product(range(shape[2]), range(shape[3])))]
            places = set.intersection(*offers) or set.union(*offers)
            expected[m, n] = min((table[m, n, i, j], i, j) for i, j in places)[1:]
        positions = cdp_backtrack(table)
        assert {cell: tuple(positions[cell]) for cell in expected} == expected


@pytest.mark.parametrize("warp", [[[1, 0], [0, 1]], [[2, 0], [0, 2]], [[1, 1], [-1, 1]]])
def test_a_shifted_stretched_or_turned_patch_is_recovered_exactly(warp):
    image = noise(32, 30, 3)
    expected = np.indices((8, 7)).transpose(1, 2, 0) @ warp + [11, 5]
    table = cdp_accumulate(image, image[expected[..., 0], expected[..., 1]])
    assert table[-1, -1].min() == 0
    assert np.array_equal(cdp_backtrack(table), expected)
