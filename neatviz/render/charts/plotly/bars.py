"""A Chart in Plotly. Each bar's `customdata[0]` is its step's id, so that a click can select it."""

import math

import plotly.graph_objects as go

from neatviz.render.canvas.palette import THEMES, Colour
from neatviz.render.canvas.text import TEXT_PX, text_width
from neatviz.render.charts.data import Bar, Chart
from neatviz.render.charts.looks import (
    KIND_NAMES,
    Look,
    bar_look,
    depth,
    label_inside,
    legend_looks,
    row_edges,
)
from neatviz.render.charts.plotly.style import CLEAR, Spec, axis, figure, hover, legend, marker, plain

_ROW_PX = 22
_SURROUND_PX = 84
_LABEL_PX = 220
# Margins are worked out here. Left to itself, Plotly measures every label and then draws the chart again.
_UNMEASURED: Spec = {"automargin": False, "ticklabeloverflow": "allow", "tickangle": 0}
_LIKELY_PLOT_PX = 720  # the real width is only known in the browser, which hides labels that do not fit


def bars_figure(chart: Chart, theme: str, selected: str | None = None) -> go.Figure:
    edges, look = row_edges(chart), THEMES[theme]
    row_px = max(_ROW_PX * chart.squeeze, min(30, 110 / edges[-1]))
    alike: dict[tuple[str, Colour], list[Bar]] = {}
    for bar in chart.bars:
        alike.setdefault((bar.kind, bar.colour), []).append(bar)
    traces = [
        _bars(bars, bar_look(*key, theme), edges, (_LIKELY_PLOT_PX / chart.end_ms, row_px), selected, theme)
        for key, bars in sorted(alike.items(), key=lambda item: depth(item[0][0]))
    ]
    ends = [bar for bar in chart.bars if bar.after or bar.instant] if chart.squeeze == 1 else []
    traces += [_ends(ends, edges, theme)] if ends else []
    traces += [_key(name, kind) for name, kind in legend_looks(chart, theme)]
    traces += [_drops(chart, edges, theme)] if chart.drops else []
    reach = [bar.end_ms / (1 - min(0.4, (text_width(bar.after) + 14) / _LIKELY_PLOT_PX)) for bar in ends]
    end_ms = max([chart.end_ms * 1.01, *reach])
    named = [(index, row) for index, row in enumerate(chart.rows) if not row.heading]
    named = named[:: math.ceil(1 / chart.squeeze)]
    widest_px = max((text_width(text) for _, row in named for text in (row.label, row.detail)), default=0)
    rows = axis(
        theme,
        range=[edges[-1], 0],
        tickvals=[(edges[index] + edges[index + 1]) / 2 for index, _ in named],
        ticktext=[
            "<br>".join(plain(text, _LABEL_PX) for text in (row.label, row.detail) if text)
            for _, row in named
        ],
        ticklabelstandoff=6,
        showgrid=False,
        fixedrange=True,
        **_UNMEASURED,
    )
    title = chart.axis + (f"<br>{chart.remark}" if chart.remark else "")
    remark_px = 16 * bool(chart.remark)
    has_scales = any(row.scale for row in chart.rows)
    return figure(
        traces,
        theme,
        edges[-1] * row_px + _SURROUND_PX + remark_px,
        xaxis=axis(
            theme,
            title,
            range=[-end_ms * 0.008, end_ms],
            showline=True,
            showticklabels=chart.has_numbers,
            exponentformat="none",  # "20µ" of milliseconds would read as microseconds
            linecolor=look.soft_ink,
            **_UNMEASURED,
        ),
        yaxis=rows,
        barmode="overlay",
        legend=legend(theme) | {"itemclick": False, "itemdoubleclick": False},
        uniformtext={"minsize": TEXT_PX, "mode": "hide"},
        margin={
            "l": min(widest_px, _LABEL_PX) * 1.1 + 12,
            "r": 60 if has_scales else 12,
            "t": 36,
            "b": 48 + remark_px,
        },
        **_row_furniture(chart, edges, theme),
    )


def _height(bar: Bar, edges: list[float], share: float) -> float:
    """The height that lies a share of the way down a bar."""
    within = bar.extent[0] + share * (bar.extent[1] - bar.extent[0])
    return edges[bar.row] + within * (edges[bar.row + 1] - edges[bar.row])


def _bars(
    bars: list[Bar], look: Look, edges: list[float], px: tuple[float, float], selected: str | None, theme: str
) -> Spec:
    lengths = [bar.end_ms - bar.start_ms for bar in bars]
    widths = [max(_height(bar, edges, 1) - _height(bar, edges, 0), 0.04) for bar in bars]
    paint = marker(look)
    # A pale outline would be all there is to see of a very short bar.
    edge = [
        look.fill if bars[0].kind == "compute" and length * px[0] < 4 else look.outline for length in lengths
    ]
    chosen = [bar.step == selected for bar in bars]
    paint["line"] = {
        "color": [
            THEMES[theme].ink if is_chosen else own for is_chosen, own in zip(chosen, edge, strict=True)
        ],
        "width": [2.5 if is_chosen else 0.7 for is_chosen in chosen],
    }
    labels = [
        label_inside(bar, length * px[0], width * px[1]) or next(iter(bar.inside[-1:]), "")
        for bar, length, width in zip(bars, lengths, widths, strict=True)
    ]
    return {
        "type": "bar",
        "orientation": "h",
        "name": KIND_NAMES[bars[0].kind],
        "showlegend": False,
        "base": [bar.start_ms for bar in bars],
        "x": lengths,
        "y": [_height(bar, edges, 0.5) for bar in bars],
        "width": widths,
        "customdata": [[bar.step] for bar in bars],
        "hovertext": [hover(bar.hover) for bar in bars],
        "hoverinfo": "text",
        "marker": paint,
        "unselected": {"marker": {"opacity": 1}, "textfont": {"color": look.ink}},
        "text": [plain(label) for label in labels],
        "textposition": "inside",
        "insidetextanchor": "middle",
        "textangle": 0,
        "textfont": {"size": TEXT_PX, "color": look.ink},
    }


def _ends(bars: list[Bar], edges: list[float], theme: str) -> Spec:
    """The text after each step's last bar, and a diamond for a step that takes no time."""
    ink = {"color": THEMES[theme].soft_ink}
    return {
        "type": "scatter",
        "mode": "markers+text",
        "showlegend": False,
        "x": [bar.end_ms for bar in bars],
        "y": [_height(bar, edges, 0.5) for bar in bars],
        "customdata": [[bar.step] for bar in bars],
        "text": [plain(bar.after, _LABEL_PX) for bar in bars],
        "textposition": "middle right",
        "textfont": {"size": TEXT_PX, **ink},
        "hovertext": [hover(bar.hover) for bar in bars],
        "hoverinfo": "text",
        "cliponaxis": False,
        "marker": {
            "symbol": "diamond",
            "size": 9,
            "color": [bar.colour.line if bar.instant else CLEAR for bar in bars],
        },
        "unselected": {"marker": {"opacity": 1}, "textfont": ink},
    }


def _key(name: str, look: Look) -> Spec:
    """An empty trace, only for the legend."""
    empty = {"x": [None], "y": [None], "customdata": [[None]], "hoverinfo": "skip"}
    return {"type": "bar", "orientation": "h", "name": plain(name, 160), "marker": marker(look), **empty}


def _drops(chart: Chart, edges: list[float], theme: str) -> Spec:
    return {
        "type": "scatter",
        "mode": "markers",
        "name": "dropped frame",
        "x": [drop.time_ms for drop in chart.drops],
        "y": [edges[drop.row] + 0.5 for drop in chart.drops],
        "hovertext": [drop.hover for drop in chart.drops],
        "hoverinfo": "text",
        "marker": {"symbol": "x", "size": 9, "color": THEMES[theme].transfer},
    }


def _row_furniture(chart: Chart, edges: list[float], theme: str) -> Spec:
    """Bands for headings, and the scale and floor of each row that has one."""
    look, shapes, notes = THEMES[theme], [], []
    across = {"xref": "paper", "x0": 0, "x1": 1}
    text = {"xref": "paper", "xanchor": "left", "showarrow": False}
    for row, top, bottom in zip(chart.rows, edges, edges[1:], strict=False):
        if row.heading:
            shapes.append(
                {
                    "type": "rect",
                    "y0": top,
                    "y1": bottom,
                    "fillcolor": look.band,
                    "line": {"width": 0},
                    **across,
                }
            )
            notes.append(
                {"x": 0, "y": (top + bottom) / 2, "text": f"<b>{plain(row.label)}</b>", "xshift": 4, **text}
            )
        elif row.scale and chart.squeeze == 1:
            shapes.append(
                {
                    "type": "line",
                    "y0": bottom,
                    "y1": bottom,
                    "line": {"color": look.rule, "width": 1},
                    **across,
                }
            )
            scale = {"x": 1, "font": {"size": TEXT_PX, "color": look.soft_ink}, **text}
            notes += [{"y": top, "yanchor": "top", "text": row.scale, **scale}]
            notes += [{"y": bottom, "yanchor": "bottom", "text": "0", **scale}]
    return {"shapes": shapes, "annotations": notes}
