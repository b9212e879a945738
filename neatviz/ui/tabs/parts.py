"""What the tabs are built from: choices, charts, tables, and results that outlive a run of the page."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import streamlit as st

from neatviz.base.errors import NeatvizError
from neatviz.ui.jobs.waiting import Cancelled, run_job
from neatviz.ui.text import plain
from neatviz.ui.view import View

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

Value = TypeVar("Value")
_STYLE = f"<style>{Path(__file__).with_name('tabs.css').read_text(encoding='utf-8')}</style>"
_NEEDLESS_TOOLS = ["select2d", "lasso2d", "autoScale2d", "zoomIn2d", "zoomOut2d"]
_CHART_CONFIG = {"displaylogo": False, "modeBarButtonsToRemove": _NEEDLESS_TOOLS}


def choice(label: str, options: Mapping[Value, str], key: str, *, labelled: bool = False) -> Value:
    """One of a few options, the first unless changed. It is kept while its tab is closed."""
    if st.session_state.get(key) not in options:
        st.session_state[key] = next(iter(options))
    chosen = st.segmented_control(
        label,
        list(options),
        format_func=options.__getitem__,
        key=key,
        required=True,
        label_visibility="visible" if labelled else "collapsed",
        persist_state="session",
    )
    return next(iter(options)) if chosen is None else chosen


def row() -> Any:
    """A line of controls."""
    return st.container(horizontal=True, vertical_alignment="center")


def fold(label: str, key: str) -> Any:
    """For what few need. Draw into it only while it is `open`."""
    return st.expander(label, key=key, type="compact", on_change="rerun")


def kept(name: str, key: object, compute: Callable[[], Value]) -> Value:
    """The session's last value under `name`, computed again only when `key` changes."""
    held = st.session_state.get(f"kept:{name}")
    if held is None or held[0] != key:
        held = st.session_state[f"kept:{name}"] = (key, compute())
    value: Value = held[1]
    return value


def outcome(label: str, function: Callable[..., Value], *args: Any, **options: Any) -> Value | None:
    """A job's result, or None once the page says why there is none."""
    try:
        return run_job(label, function, *args, **options)
    except Cancelled:
        return None
    except NeatvizError as error:
        st.error(plain(str(error)))
        return None


def chart(figure: "Figure", key: str) -> None:
    st.plotly_chart(figure, key=key, theme=None, config=_CHART_CONFIG)


def step_chart(figure: "Figure", key: str, view: View) -> None:
    """A chart whose bars select their step."""
    # Plotly keeps a selection of its own. A new key clears it, so that the page's is the only one.
    key = f"{key}:{view.selected_step}"

    def select() -> None:
        for point in st.session_state[key]["selection"]["points"]:
            if (step := (point.get("customdata") or [None])[0]) in view.route.step:
                view.select_step(step)

    st.plotly_chart(
        figure, key=key, theme=None, config=_CHART_CONFIG, on_select=select, selection_mode="points"
    )


def show_html(markup: str) -> None:
    """Markup of our own, styled by tabs.css. Whoever builds it escapes the text in it."""
    st.html(f'{_STYLE}<div class="tab-body">{markup}</div>')


def heading(title: str, remark: str = "") -> None:
    show_html(f'<p class="tab-heading"><b>{escape(title)}</b> <small>{escape(remark)}</small></p>')


def show_stats(stats: Iterable[tuple[str, str, str]]) -> None:
    """Headline numbers in a row, each as a name, a value and a remark."""
    cells = (
        f"<div><small>{escape(name)}</small><b>{escape(value)}</b><small>{escape(remark)}</small></div>"
        for name, value, remark in stats
    )
    show_html(f'<div class="tab-stats">{"".join(cells)}</div>')


def show_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """A table of text. Long cells wrap, and a long table scrolls."""

    def line(cells: Sequence[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}{_wrapping(c)}>{escape(c)}</{tag}>" for c in cells) + "</tr>"

    body = "".join(line(cells, "td") for cells in rows)
    table = f"<table><thead>{line(header, 'th')}</thead><tbody>{body}</tbody></table>"
    show_html(f'<div class="tab-table" tabindex="0">{table}</div>')


def _wrapping(cell: str) -> str:
    return ' class="tab-long"' if len(cell) > 28 else ""


def file_stem(name: str) -> str:
    """A name that any file system accepts."""
    return re.sub(r"\W+", "_", name.lower()).strip("_")[:60] or "graph"
