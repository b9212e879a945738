"""What all the Plotly charts share: type, colours, axes, and keeping users' text from being read as markup."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from html import escape
from typing import Any

import plotly.graph_objects as go

from neatviz.render.canvas.palette import THEMES
from neatviz.render.canvas.text import FONT_STACK, TEXT_PX, shorten
from neatviz.render.charts.looks import Look

Spec = dict[str, Any]
CLEAR = "rgba(0,0,0,0)"
_PATTERN_SHAPES = {
    "dots": ".",
    "bars": "|",
    "slopes": "\\",
    "grid": "+",
    "rules": "-",
    "lattice": "x",
    "dashes": "-",
}


@lru_cache(maxsize=4096)  # a step's name recurs in its row, its bars and their hover texts
def plain(text: str, width: float = 480) -> str:
    """Plotly reads tags as markup, and what lies between dollars as TeX."""
    return escape(shorten(text, width), quote=False).replace("$", "&#36;")


def hover(lines: Iterable[str]) -> str:
    first, *others = map(plain, lines)
    return "<br>".join([f"<b>{first}</b>", *others])


def axis(theme: str, title: str = "", **settings: Any) -> Spec:
    look = THEMES[theme]
    return {
        "title": {"text": title, "font": {"size": TEXT_PX, "color": look.soft_ink}, "standoff": 8},
        "tickfont": {"size": TEXT_PX, "color": look.ink},
        "showgrid": True,
        "gridcolor": look.rule,
        "zeroline": False,
        "automargin": True,
        **settings,
    }


def row_axis(theme: str, names: Sequence[str]) -> Spec:
    """Rows at 0, 1, 2… from the top. They are numbered, since names may repeat once shortened."""
    ticks: Spec = {"tickvals": list(range(len(names))), "ticktext": [plain(name, 220) for name in names]}
    return axis(
        theme, showgrid=False, range=[len(names) - 0.5, -0.5], fixedrange=True, ticklabelstandoff=6, **ticks
    )


def marker(look: Look) -> Spec:
    spec: Spec = {"color": look.fill, "line": {"color": look.outline, "width": 0.7}}
    if shape := "/" if look.hatch else _PATTERN_SHAPES.get(look.pattern):
        spec["pattern"] = {
            "shape": shape,
            "fgcolor": look.hatch or look.ink,
            "bgcolor": look.fill,
            "size": 6,
            "fgopacity": 1,
        }
    return spec


def legend(theme: str) -> Spec:
    font = {"size": TEXT_PX, "color": THEMES[theme].ink}
    return {"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom", "font": font, "traceorder": "normal"}


def figure(traces: Sequence[Spec], theme: str, height: float, **layout: Any) -> go.Figure:
    look = THEMES[theme]
    font = {"family": FONT_STACK, "size": TEXT_PX, "color": look.ink}
    shared = {
        "template": {"layout": {}},
        "height": round(height),
        "font": font,
        "paper_bgcolor": CLEAR,
        "plot_bgcolor": CLEAR,
        "margin": {"l": 8, "r": 12, "t": 30, "b": 8},
        "showlegend": True,
        "legend": legend(theme),
        "hoverlabel": {"font": font, "bgcolor": look.paper, "bordercolor": look.soft_ink, "align": "left"},
        "modebar": {"bgcolor": look.paper, "color": look.soft_ink, "activecolor": look.ink},
    }
    # Plotly's checks take ten times as long as the rest, on every edit. The tests run them instead.
    return go.Figure({"data": list(traces), "layout": shared | layout}, _validate=False)
