"""Why tiles in shared memory pay: what one block reads, and what that does to traffic, occupancy and time."""

from collections.abc import Mapping

from neatviz.base.units import NS_PER_MS, format_bytes
from neatviz.render.canvas.sketch import MARGIN, WIDTH, Picture, Sketch
from neatviz.route.route_graph import Step
from neatviz.teaching.quantities import format_share, format_time, traffic_bytes

_SIDE, _GAP, _ROW = 84, 22, 150
_CELLS = 6  # the matrices are not to scale
_FIGURES_X = 318


def tile_of(step: Step) -> int | None:
    """The side of its tiles, if it is a product on a GPU that says how it reads its operands."""
    works = step.demand.works if step.demand and step.cost.gpu else ()
    return next((work.tile for work in works if work.tile), None)


def tiles_picture(steps: Mapping[str, tuple[str, Step]], theme: str) -> Picture:
    """A row for each variant's step, under its label."""
    sketch = Sketch(theme)
    most_bytes = max(traffic_bytes(step) for _, step in steps.values())
    for row, (name, (label, step)) in enumerate(steps.items()):
        top, tile, room = row * _ROW, tile_of(step) or 1, WIDTH - MARGIN - _FIGURES_X
        time = format_time(step.cost.total_ns / NS_PER_MS)
        sketch.text(MARGIN, top + 10, label, size=16, bold=True, room=_FIGURES_X - 2 * MARGIN)
        sketch.text(_FIGURES_X, top + 10, time, size=17, bold=True)
        _matrices(sketch, top + 26, is_tiled=tile > 1)
        reads = f"A block loads two {tile}×{tile} tiles at a time, for all its threads to use."
        sketch.text(
            MARGIN, top + 124, reads if tile > 1 else "Each thread reads its own row and column.", "muted"
        )
        with sketch.pickable((name, step.id), f"{label}: {time}"):
            sketch.box(_FIGURES_X, top + 44, room, 14, "empty")
            sketch.box(_FIGURES_X, top + 44, max(1, room * traffic_bytes(step) / most_bytes), 14, "orange")
        sketch.text(_FIGURES_X, top + 34, f"{format_bytes(traffic_bytes(step))} of global memory traffic")
        if step.cost.gpu:
            share = step.cost.gpu.occupancy.share
            sketch.text(_FIGURES_X, top + 82, f"{format_share(share)} occupancy")
            sketch.box(_FIGURES_X, top + 92, room, 14, "empty")
            sketch.box(_FIGURES_X, top + 92, room * share, 14, "green")
    caption = "Larger tiles save reads, and leave room for fewer blocks. Caches are not modelled."
    return sketch.picture("A product in tiles", caption, len(steps) * _ROW - 14)


def _matrices(sketch: Sketch, top: float, *, is_tiled: bool) -> None:
    """A × B = C, with the bands that make one part of C."""
    cell = _SIDE / _CELLS
    thick, down, across = cell if is_tiled else 3, top + 3 * cell, 4 * cell
    a, b, c = (MARGIN + index * (_SIDE + _GAP) for index in range(3))
    for left, letter, sign in ((a, "A", "×"), (b, "B", "="), (c, "C", "")):
        sketch.box(left, top, _SIDE, _SIDE, "empty", "rule")
        sketch.text(left + 5, top + 11, letter, "muted", bold=True)
        sketch.text(left + _SIDE + _GAP / 2, top + _SIDE / 2, sign, anchor="middle", size=17)
    if is_tiled:
        for index in range(_CELLS):
            fill = "blue" if index == 1 else "pale_blue"
            sketch.box(a + index * cell, down, cell, cell, fill, "blue")
            sketch.box(b + across, top + index * cell, cell, cell, fill, "blue")
    else:
        sketch.box(a, down, _SIDE, thick, "blue")
        sketch.box(b + across, top, thick, _SIDE, "blue")
    sketch.box(c + across, down, thick, thick, "text")
