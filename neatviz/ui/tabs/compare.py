"""The Compare tab: this plan against one that was kept or against measured times, and this graph on every platform."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from neatviz.analysis.carriers import Carrier, best_carrier
from neatviz.analysis.compare import Comparison, compare
from neatviz.base.units import counted, format_bytes, format_fps, format_ms, format_number
from neatviz.render.canvas.svg import svg_text
from neatviz.render.charts.plotly import interactive
from neatviz.render.diagram.diff import diff_drawing
from neatviz.render.options import Options
from neatviz.route.describe import resource_name
from neatviz.route.route_graph import RouteGraph
from neatviz.ui.components.route_viewer import route_width_px
from neatviz.ui.jobs.studies import every_platform
from neatviz.ui.jobs.waiting import warm_up
from neatviz.ui.session import COMPARE_KEY
from neatviz.ui.tabs.calibration import calibration_panel
from neatviz.ui.tabs.gallery import image_tag
from neatviz.ui.tabs.parts import chart, choice, fold, kept, outcome, row, show_html, show_stats, show_table
from neatviz.ui.text import plain
from neatviz.ui.view import View
from neatviz.ui.widgets import note

_BASELINE = "compare_baseline"
_MOST_CHANGES = 500
_USUAL_WIDTH_PX, _LEAST_WIDTH_PX = 1000, 700


def baseline() -> tuple[str, RouteGraph] | None:
    """The plan that was kept, after its key."""
    held: tuple[str, RouteGraph] | None = st.session_state.get(_BASELINE)
    return held


def compare_tab(view: View) -> None:
    warm_up()
    with row():
        panels = {
            "baseline": "Against a baseline",
            "measured": "Against a measurement",
            "platforms": "On every platform",
        }
        panel = choice("Panel", panels, COMPARE_KEY)
        if panel == "baseline":
            _baseline_buttons(view)
        elif panel == "platforms":
            st.caption(
                "Modelled for each platform, at the load that the graph asks for. Likely ranges are in brackets."
            )
    {"baseline": _baseline_panel, "measured": calibration_panel, "platforms": _platforms_panel}[panel](view)


def _baseline_buttons(view: View) -> None:
    held = baseline()
    st.button(
        "Keep this plan as the baseline",
        key="keep_baseline",
        type="secondary" if held else "primary",
        disabled=held is not None and held[0] == view.plan_key,
        on_click=st.session_state.update,
        args=({_BASELINE: (view.plan_key, view.route)},),
    )
    if held:
        st.button("Clear", key="clear_baseline", on_click=st.session_state.pop, args=(_BASELINE, None))
        before = held[1]
        title = f"{before.graph.name or 'the graph'} on {before.platform.name}, strategy {before.strategy}"
        st.caption(plain(f"Baseline: {title}."))


def _baseline_panel(view: View) -> None:
    if (held := baseline()) is None:
        st.info(
            "Keep this plan, then pin a stage, change a size or switch platform. "
            "This tab shows both routes with the changes marked, and both waterfalls on one axis."
        )
        return
    key, before = held
    if key == view.plan_key:
        st.info(
            "This plan is the baseline. Now change something: a pin, a size, the platform or the strategy."
        )
        return
    comparison = compare(before, view.route)
    _headline(comparison)
    _routes(comparison, key, view)
    figure = kept(
        "comparison",
        (key, view.plan_key, view.theme),
        lambda: interactive.comparison_figure(comparison, view.theme),
    )
    chart(figure, "comparison")
    changes = comparison.changes
    if changes:
        rows = ((change.name, change.kind, change.detail) for change in changes[:_MOST_CHANGES])
        show_table(("Step or stage", "Change", "Detail"), rows)
    if not 0 < len(changes) <= _MOST_CHANGES:
        st.caption(
            f"The first {_MOST_CHANGES} of {len(changes):,} changes." if changes else "No step changed."
        )


def _routes(comparison: Comparison, baseline_key: str, view: View) -> None:
    width_px = max(route_width_px() or _USUAL_WIDTH_PX, _LEAST_WIDTH_PX)
    options = Options(
        detail="compact", theme=view.theme, width_px=width_px, caption=False, hide=("subtitle",)
    )
    svg = kept(
        "diff", (baseline_key, view.plan_key, options), lambda: svg_text(diff_drawing(comparison, options))
    )
    picture = image_tag(svg.encode(), "image/svg+xml", "Both routes, with the changes that are listed below")
    show_html(f'<div class="tab-diff" tabindex="0">{picture}</div>')


def _headline(comparison: Comparison) -> None:
    before, after = comparison.before, comparison.after

    def stat(
        title: str, worded: Callable[[Any], str], old: float | None, new: float | None
    ) -> tuple[str, str, str]:
        change = f" ({new / old - 1:+.0%})" if old and new else ""
        return title, worded(new), "as in the baseline" if old == new else f"was {worded(old)}{change}"

    copied = stat("Copied for each frame", format_bytes, before.transfer_bytes, after.transfer_bytes)
    if untimed := (*before.untimed, *after.untimed):
        show_stats([("Times", "Cannot tell", f"the work of '{untimed[0]}' is unknown"), copied])
        return
    show_stats(
        [
            stat("One frame alone", format_ms, before.latency_ms, after.latency_ms),
            stat("One stream, at most", format_fps, before.throughput_fps, after.throughput_fps),
            copied,
            ("One stream is limited by", _bottleneck(after), f"was {_bottleneck(before)}"),
        ]
    )


def _bottleneck(route: RouteGraph) -> str:
    return resource_name(route, route.bottleneck) if route.bottleneck else "nothing"


def _platforms_panel(view: View) -> None:
    key = (view.plan_key, view.theme)
    if timed := [name for name, stage in view.route.graph.stages.items() if stage.time_ms not in (None, {})]:
        others = f" and {counted(len(timed) - 1, 'other stage')}" if timed[1:] else ""
        note(
            f"Your own time_ms for '{timed[0]}'{others} is reused, not modelled: one number on every "
            "platform, and a processor's time wherever a processor has that name.",
            "warning",
        )
    if result := outcome("Planning on every platform", every_platform, view.route.graph, view.theme, key=key):
        figure, carriers = result
        if answer := best_carrier(carriers):
            note(answer, "answer")
        header = (
            "Platform",
            "Verdict",
            "At most",
            "Runs out first",
            "One frame alone",
            "Mean power",
            "It assumes",
        )
        show_table(header, map(_platform_row, carriers))
        if (section := fold("Where each platform's time and energy go", "platforms_more")).open:
            with section:
                chart(figure, "platforms")


def _platform_row(row: Carrier) -> tuple[str, ...]:
    watts = f"{format_number(row.watts)} W" if row.watts else "not known" if row.fits else ""
    return row.name, row.verdict, row.room, row.limit, row.latency, watts, row.assumes
