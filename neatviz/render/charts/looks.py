"""How each kind of bar looks, in the page and in a figure alike. The kinds differ without colour too."""

from dataclasses import dataclass
from itertools import accumulate

from neatviz.render.canvas.palette import THEMES, Colour, ink_on, mix, transfer_colour
from neatviz.render.canvas.text import TEXT_PX, one_line, text_width
from neatviz.render.charts.data import Bar, Chart
from neatviz.render.diagram.content import POLICY_WORDS

KIND_NAMES = {
    "compute": "compute",
    "transfer": "transfer",
    "wait": "dispatch or wait",
    "queue": "queueing",
    "modelled": "modelled",
    "measured": "measured",
    **POLICY_WORDS,
}


@dataclass(frozen=True)
class Look:
    fill: str
    outline: str
    ink: str
    hatch: str | None = None
    pattern: str = ""


def bar_look(kind: str, colour: Colour, theme: str) -> Look:
    look = THEMES[theme]
    if colour.pattern and kind not in ("transfer", "copied", "queue"):
        solid = {"compute": 1, "measured": 1, "shared": 0.5}.get(kind, 0.16)
        fill = mix(colour.line, look.paper, solid)
        # A wait holds no processor, and stays plain: or it would look like the work of a pale one.
        if kind == "wait":
            return Look(look.paper, look.soft_ink, look.ink)
        return Look(fill, look.ink, ink_on(fill), pattern=colour.pattern)
    if kind in ("compute", "measured"):  # the paler outline parts bars that touch
        return Look(colour.line, mix(colour.line, look.paper, 0.55), ink_on(colour.line))
    if kind == "shared":
        fill = mix(colour.line, look.paper, 0.5)
        return Look(fill, colour.line, ink_on(fill))
    if kind in ("transfer", "copied"):
        return Look(colour.fill, colour.line, look.ink, mix(colour.line, look.paper, 0.45))
    if kind == "queue":
        grey = mix(look.soft_ink, look.paper, 0.45)
        return Look(grey, grey, look.ink)
    return Look(mix(colour.line, look.paper, 0.16), colour.line, look.ink)


def depth(kind: str) -> int:
    """Bars are drawn in this order, so that waiting never hides work."""
    return {"queue": 0, "wait": 1}.get(kind, 2)


def legend_looks(chart: Chart, theme: str) -> list[tuple[str, Look]]:
    """The chart's processors, and then its kinds of bar in a neutral colour."""
    look, present = THEMES[theme], {bar.kind for bar in chart.bars}
    neutral = Colour(look.soft_ink, look.band, "plain" * look.has_patterns)
    if look.has_patterns:  # a grey key for compute would pass for a processor's
        present.discard("compute")
    return [(name, bar_look("compute", colour, theme)) for name, colour in chart.processors.items()] + [
        (name, bar_look(kind, transfer_colour(theme) if kind == "transfer" else neutral, theme))
        for kind, name in KIND_NAMES.items()
        if kind in present and chart.explains_kinds
    ]


def row_edges(chart: Chart) -> list[float]:
    """The top of each row and the bottom of the last, in rows."""
    return list(accumulate((row.height for row in chart.rows), initial=0.0))


def label_inside(bar: Bar, width_px: float, height_px: float) -> str:
    labels = map(one_line, bar.inside if height_px >= TEXT_PX + 1 else ())
    return next((label for label in labels if text_width(label) + 5 <= width_px), "")
