"""A generated picture with known objects in it, for sources that have been given no pixels.

Balls, crates and gems lie on a cutting mat, seen from above. Each has a cell of a coarse grid to itself,
so none touches another. From frame to frame they roam their cells, and now and then they all rest.
"""

import numpy as np
from numpy.typing import NDArray

SCENE_CLASSES = ("ball", "crate", "gem")
SCENE_COLORS = ((226, 84, 62), (52, 168, 92), (58, 112, 224))

_MAT_TOP, _MAT_BOTTOM = (226, 229, 233), (203, 203, 200)
_MAT_SQUARES = 24  # along the longer side
_SIZES = (0.11, 0.18)  # of the longer side
_MARGIN = 0.12  # of a cell, kept clear on each side
_MOVING_FRAMES, _RESTING_FRAMES = 70, 20
_SIN_60 = 0.75**0.5

_Field = NDArray[np.floating]


def generate_scene(
    width: int, height: int, seed: int = 0, frame: int = 0
) -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
    """An RGB picture, and a row of x1, y1, x2, y2 and class for each of its four to six objects."""
    objects = _arrange(width, height, np.random.default_rng(seed), frame)
    picture = _mat(width, height)
    for *box, kind in objects.tolist():
        _draw(picture, box, int(kind))
    return picture, objects


def _arrange(width: int, height: int, random: np.random.Generator, frame: int) -> NDArray[np.float32]:
    columns = max((3, 2, 6, 1), key=lambda count: min(width / count, height / (6 // count)))
    cell = np.array([width / columns, height / (6 // columns)])
    room = cell * (1 - 2 * _MARGIN)
    count = int(random.integers(4, 7))
    kinds = random.permutation([0, 1, 2, *random.integers(0, 3, count - 3)])
    objects = []
    for place, kind in zip(sorted(random.permutation(6)[:count]), kinds, strict=True):
        side = random.uniform(*_SIZES) * min(max(width, height), room.min() / _SIZES[1])
        size = side * np.array([1, (1, random.uniform(0.8, 1), _SIN_60)[kind]])
        corner = cell * (np.array([place % columns, place // columns]) + _MARGIN)
        corner += _roam(random.random(2), place, frame) * (room - size)
        objects.append([*corner, *(corner + size), kind])
    return np.array(objects, np.float32)


def _roam(start: _Field, place: int, frame: int) -> _Field:
    """Where an object is in its room, from 0 to 1 each way. It bounces off the walls, at a speed of its own."""
    if frame == 0:
        return start
    rounds, within = divmod(frame, _MOVING_FRAMES + _RESTING_FRAMES)
    moved = rounds * _MOVING_FRAMES + min(within, _MOVING_FRAMES)
    speed = np.array([(-1) ** place / (28 + 3 * place), (-1) ** (place // 2) / (47 - 3 * place)])
    return np.asarray(1 - np.abs((start + speed * moved) % 2 - 1))


def _mat(width: int, height: int) -> NDArray[np.uint8]:
    shades = np.linspace(_MAT_TOP, _MAT_BOTTOM, height).round().astype(np.uint8)
    picture = np.tile(shades, (1, width)).reshape(height, width, 3)
    pitch = max(width, height) // _MAT_SQUARES
    if pitch >= 8:
        for offset in range(pitch // 2, pitch // 2 + max(1, pitch // 40)):
            picture[offset::pitch] = shades[offset::pitch, None] - 9
            picture[:, offset::pitch] = shades[:, None] - 9
    return picture


def _outline(kind: int, x: _Field, y: _Field, half_height: float) -> _Field:
    """The distance from the object's edge, negative inside, in units of half its width."""
    distance: _Field
    if kind == 0:
        distance = np.sqrt(x * x + y * y) - 1
    elif kind == 1:
        corner = 0.2
        across, down = np.abs(x) - (1 - corner), np.abs(y) - (half_height - corner)
        outside = np.sqrt(np.maximum(across, 0) ** 2 + np.maximum(down, 0) ** 2)
        distance = outside + np.minimum(np.maximum(across, down), 0) - corner
    else:
        distance = np.maximum(np.abs(y), _SIN_60 * np.abs(x) + np.abs(y) / 2) - _SIN_60
    return distance


def _lighting(kind: int, x: _Field, y: _Field, depth: _Field) -> _Field:
    """Grey to add for a light at the top left. It leaves alone the hue, which tells the classes apart."""
    if kind == 0:
        gleam = np.exp(-3 * (x + 0.35) ** 2) * np.exp(-3 * (y + 0.4) ** 2)
        return np.asarray(62 * gleam - 10 - 12 * x - 16 * y)
    bevel = np.clip((depth + (0.2 if kind == 1 else 0.36)) * 60, 0, 1)
    return np.asarray((14 - 6 * x - 8 * y) * (1 - bevel) - (8 + 14 * x + 22 * y) * bevel)


def _draw(picture: NDArray[np.uint8], box: list[float], kind: int) -> None:
    left, top, right, bottom = box
    radius = (right - left) / 2
    half_height = (bottom - top) / 2 / radius
    rows = slice(max(0, int(top - 0.1 * radius)), min(len(picture), int(bottom + 0.25 * radius) + 1))
    columns = slice(max(0, int(left - 0.1 * radius)), min(picture.shape[1], int(right + 0.25 * radius) + 1))
    x = (np.arange(columns.start, columns.stop, dtype=np.float32)[None] + 0.5 - (left + right) / 2) / radius
    y = (np.arange(rows.start, rows.stop, dtype=np.float32)[:, None] + 0.5 - (top + bottom) / 2) / radius
    depth = _outline(kind, x, y, half_height)
    cover = np.clip(0.5 - depth * radius, 0, 1)
    shadow = np.clip(0.5 - _outline(kind, x - 0.06, y - 0.1, half_height) * 4, 0, 1)
    behind = (1 - 0.3 * shadow * shadow) * (1 - cover)
    light = _lighting(kind, x, y, depth)
    for channel, level in enumerate(SCENE_COLORS[kind]):
        plane = picture[rows, columns, channel]
        plane[...] = np.clip(plane * behind + (level + light) * cover + 0.5, 0, 255)
