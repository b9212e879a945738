"""2DCDP-style matching: find a reference image, stretched or turned, anywhere inside another image.

This has the shape of Yaguchi, Iseki and Oka's two-dimensional continuous dynamic programming, but it is a
reconstruction and not their recurrence. With d the distance between image pixel (i, j) and reference
pixel (m, n), and each term a whole (i, j) plane:

    A(m, n) = d + least over the m moves of A(m - 1, n)          the best line along m
    B(m, n) = d + least over the n moves of B(m, n - 1)          the best line along n
    U(m, n) = A(m, n) + least over the n moves of U(m, n - 1)    lines along m, tied at their ends
    V(m, n) = B(m, n) + least over the m moves of V(m - 1, n)    lines along n, tied at their ends
    D(m, n) = U(m, n) + V(m, n)

A term outside the reference is 0, so a match can start anywhere. All (m, n) of one rank, m + n, depend only
on the rank before, and are computed together.
"""

import numpy as np

from neatviz.kernels.arrays import Array

# How far a match may move in the image for one step in the reference.
_M_MOVES = ((0, 0), (1, 0), (1, 1), (1, -1), (2, 0), (2, 2), (2, -2))
_N_MOVES = tuple((j, i) for i, j in _M_MOVES)
_MARGIN = 2  # the longest move
_UNREACHABLE = np.iinfo(np.int32).max


def cdp_accumulate(image: Array, reference: Array) -> Array:
    """The int32 table D as [M, N, I, J]. Both images are [h, w] or [h, w, c], of whole levels."""
    image, reference = _channels_first(image), _channels_first(reference)
    if len(image) != len(reference):
        raise ValueError(f"The images need the same channels, not {len(image)} and {len(reference)}.")
    rows, columns = reference.shape[1:]
    table = np.empty((rows, columns, *image.shape[1:]), np.int32)
    # The latest plane of each reference row m lies at m + 1. What was never written is the 0 outside.
    a, b, u, v = np.zeros((4, rows + 1, *image.shape[1:]), np.int32)
    for rank in range(rows + columns - 1):
        m, n = _cells(rank, rows, columns)
        above, here = slice(m[0], m[-1] + 1), slice(m[0] + 1, m[-1] + 2)
        distance = sum(
            np.abs(plane - levels[m, n, None, None]) for plane, levels in zip(image, reference, strict=True)
        )
        a[here] = distance + _least(a[above], _M_MOVES)
        b[here] = distance + _least(b[here], _N_MOVES)
        u[here] = a[here] + _least(u[here], _N_MOVES)
        v[here] = b[here] + _least(v[above], _M_MOVES)
        table[m, n] = u[here] + v[here]
    return table


def cdp_backtrack(table: Array) -> Array:
    """The image position (i, j) of each reference pixel, as int16 [M, N, 2].

    The last pixel takes its least D. Every other takes the least D among the positions that lead to both
    of its later neighbours, or to either if there are none. Ties go to the smaller i, then the smaller j.
    """
    rows, columns, height, width = table.shape
    if max(height, width) > np.iinfo(np.int16).max:
        raise ValueError(f"Positions in an image of {width}x{height} do not fit in int16.")
    # The extra row and column lie so far outside the image that they offer no position.
    positions = np.full((rows + 1, columns + 1, 2), -2 * _MARGIN)
    positions[rows - 1, columns - 1] = divmod(table[-1, -1].argmin(), width)
    for rank in reversed(range(rows + columns - 2)):
        m, n = _cells(rank, rows, columns)
        offers = [positions[m + 1, n, None] - _M_MOVES, positions[m, n + 1, None] - _N_MOVES]
        i, j = np.concatenate(offers, axis=1).transpose(2, 0, 1)
        inside = (i >= 0) & (i < height) & (j >= 0) & (j < width)
        place = np.where(inside, i * width + j, -1)
        offered_twice = (place[:, :, None] == place[:, None, :]).sum(axis=2) > 1
        cost = table[m[:, None], n[:, None], i * inside, j * inside]
        best = np.lexsort((place, cost, ~offered_twice, ~inside))[:, 0]
        positions[m, n, 0], positions[m, n, 1] = np.divmod(place[np.arange(len(m)), best], width)
    return positions[:rows, :columns].astype(np.int16)


def _channels_first(image: Array) -> Array:
    levels = np.rint(image) if image.dtype.kind == "f" else image
    return np.atleast_3d(levels).transpose(2, 0, 1).astype(np.int32, order="C")


def _cells(rank: int, rows: int, columns: int) -> tuple[Array, Array]:
    m = np.arange(max(0, rank - columns + 1), min(rows, rank + 1))
    return m, rank - m


def _least(planes: Array, moves: tuple[tuple[int, int], ...]) -> Array:
    """For each position, the least value that one of the moves comes from."""
    count, height, width = planes.shape
    pitch = width + 2 * _MARGIN
    padded = np.full((count, height + 2 * _MARGIN, pitch), _UNREACHABLE, np.int32)
    inside = padded[:, _MARGIN:-_MARGIN, _MARGIN:-_MARGIN]
    inside[...] = planes
    # With a margin round every plane, a move is one shift of the flat array.
    source, target = padded.flatten(), padded.reshape(-1)
    start = _MARGIN * pitch + _MARGIN
    stop = target.size - start
    for down, across in moves[1:]:  # the first move stays in place
        shift = down * pitch + across
        np.minimum(target[start:stop], source[start - shift : stop - shift], out=target[start:stop])
    return inside
