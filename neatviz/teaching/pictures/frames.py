"""What became of each frame in a simulated run: how late its result was, or that it was dropped."""

import math

import numpy as np

from neatviz.base.units import NS_PER_MS
from neatviz.render.canvas.sketch import INNER, MARGIN, WIDTH, Picture, Sketch
from neatviz.render.canvas.text import text_width
from neatviz.simulator.timeline import Timeline
from neatviz.teaching.pictures.bars import Variants
from neatviz.teaching.quantities import format_time, simulated

_MOST_FRAMES = 45  # so that each can be told from the next
_PLOT_HEIGHT = 285
_HEADING, _CROSSES = 24, 16


def frame_ages_ms(run: Timeline) -> list[float | None]:
    """Of the first frames of the first stream and source. None stands for a frame that was dropped."""
    trace = run.traces[0]
    ages = zip(trace.frames[trace.came_out].tolist(), trace.latency_ns[trace.came_out].tolist(), strict=True)
    by_frame = {frame: age_ns / NS_PER_MS for frame, age_ns in ages}
    count = int(np.concatenate([trace.frames, trace.drops[:, 0]]).max()) + 1
    return [by_frame.get(frame) for frame in range(min(count, _MOST_FRAMES))]


def frames_picture(variants: Variants, theme: str) -> Picture:
    sketch = Sketch(theme)
    ages = {
        name: frame_ages_ms(simulated(each.route)) if each.route else [] for name, each in variants.items()
    }
    count = max(map(len, ages.values())) or 1
    oldest_ms = {name: max(filter(None, own), default=0.0) for name, own in ages.items()}
    # All rows have one scale, and each is only as high as its bars.
    room = max(_PLOT_HEIGHT - len(ages) * (_HEADING + _CROSSES), 20 * len(ages))
    scale = min(room / (sum(oldest_ms.values()) or 1), 120 / (max(oldest_ms.values()) or 1))
    pitch, y = INNER / count, 0.0
    for name, own in ages.items():
        remark = f"up to {format_time(oldest_ms[name])}, {own.count(None)} dropped" if own else "no route"
        label_room = INNER - text_width(remark, 15) - 12
        sketch.text(MARGIN, y + 10, variants[name].name, size=16, bold=True, room=label_room)
        sketch.text(WIDTH - MARGIN, y + 10, remark, anchor="end", size=15)
        y += _HEADING + max(math.ceil(oldest_ms[name] * scale), 10)
        sketch.line([(MARGIN, y), (WIDTH - MARGIN, y)])
        for frame, age_ms in enumerate(own):
            x = MARGIN + (frame + 0.5) * pitch
            if age_ms is None:
                sketch.cross(x, y - 5, 2)
            else:
                height = max(age_ms * scale, 1)
                sketch.box(x - 0.38 * pitch, y - height, 0.76 * pitch, height, "blue")
        y += _CROSSES
    sketch.box(MARGIN, y - 4, 9, 14, "blue")
    sketch.text(MARGIN + 16, y + 3, "time from a frame to its result", "muted")
    sketch.cross(244, y + 3, 2)
    sketch.text(256, y + 3, "dropped", "muted")
    sketch.text(WIDTH - MARGIN, y + 3, f"frames 1 to {count}", "muted", "end")
    return sketch.picture("Each frame", f"The first {count} frames of a simulated run, on one scale.", y + 14)
