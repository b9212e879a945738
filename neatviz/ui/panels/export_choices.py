"""The Export dialog's controls: the common choices, and the rest folded away."""

from typing import Any

import streamlit as st

from neatviz.render.options import COLUMN_MM, FORMATS, HIDEABLE, WIDTHS_MM, Options
from neatviz.render.views import PICTURE_FORMATS, PROGRAM_FORMATS, VIEWS
from neatviz.ui.tabs.parts import choice

_TITLES = {name: view.title for name, view in VIEWS.items()} | {"program": "Program that runs it"}
_FORMAT_NAMES = {
    "dot": "DOT, for Graphviz",
    "mmd": "Mermaid",
    "csv": "CSV table",
    "html": "HTML report",
    "trace.json": "Trace, for Perfetto",
    "py": "Python, for pyneat",
    "gst": "GStreamer launch line",
}
# The formats on offer. A program is a format of the route, but nobody would look for it under a diagram.
_OFFERED = {view: tuple(each for each in own if each not in PROGRAM_FORMATS) for view, own in FORMATS.items()}
_OFFERED["program"] = PROGRAM_FORMATS
_DETAILS = {
    "auto": "Shapes and bytes, if they fit",
    "compact": "Compact",
    "overview": "Overview",
    "types": "Shapes and bytes",
    "buffers": "Buffers",
}
_TWO_COLUMNS_MM = 180


def start_from(on_screen: Options) -> None:
    """The page's usual detail becomes the one that gives way in a narrow figure."""
    detail = "auto" if on_screen.detail == "types" else on_screen.detail
    st.session_state.update(export_view=on_screen.view, export_detail=detail, export_group=on_screen.group)
    st.session_state.setdefault("export_theme", on_screen.theme)


def export_choices() -> tuple[str, Options, Any]:
    """The format, the options that bear on it, and the place for the buttons, above the folded options."""
    view = _select("What", "view", _TITLES)
    format = _select(
        "Format", "format", {each: _FORMAT_NAMES.get(each, each.upper()) for each in _OFFERED[view]}
    )
    if format in PROGRAM_FORMATS:
        return format, Options(), st.container()
    if format in ("csv", "trace.json"):
        return format, Options(view=view), st.container()
    options: dict[str, Any] = _size() if format in PICTURE_FORMATS else {}
    options["theme"] = _pick("Theme", "theme", light="Light", dark="Dark", greyscale="Greyscale")
    if format != "html":
        options["hide"] = _hidden(view)
    buttons = st.container()
    with st.expander("More options", type="compact"):
        options |= _rarer(view, format)
    return format, Options(view=view, **options), buttons


def _select(label: str, key: str, names: dict[str, str]) -> str:
    return st.selectbox(
        label, list(names), format_func=names.__getitem__, key=f"export_{key}", persist_state="session"
    )


def _pick(label: str, key: str, **names: str) -> str:
    return choice(label, names, f"export_{key}", labelled=True)


def _tick(label: str, key: str, help: str | None = None) -> bool:
    return st.checkbox(label, True, key=f"export_{key}", help=help, persist_state="session")


def _size() -> dict[str, Any]:
    size = _pick("Fit to", "size", slide="Slide", column="Column", width="Width", free="Free")
    if size != "width":
        return {"size": size}
    width_mm = st.number_input(
        "Width in mm",
        *WIDTHS_MM,
        value=_TWO_COLUMNS_MM,
        help=f"A paper's column is about {COLUMN_MM} mm, and its page about {_TWO_COLUMNS_MM}.",
        key="export_width_mm",
        persist_state="session",
    )
    return {"width_mm": width_mm}


def _hidden(view: str) -> tuple[str, ...]:
    parts = [part for part in HIDEABLE if part != "notes" or VIEWS[view].has_cards]
    hidden = st.pills(
        "Hide",
        parts,
        selection_mode="multi",
        wrap=True,
        format_func=str.capitalize,
        key="export_hide",
        persist_state="session",
    )
    return tuple(hidden)


def _rarer(view: str, format: str) -> dict[str, Any]:
    options: dict[str, Any] = {}
    if VIEWS[view].has_cards:
        options["detail"] = _select("Cards", "detail", _DETAILS)
        options["group"] = _pick("Lanes", "group", none="None", processor="Processor", memory="Memory")
    if view == "route":
        options["direction"] = _pick("Direction", "direction", right="Left to right", down="Top down")
    if view == "route" or format == "html":
        options["critical_path"] = _tick("Mark the critical path", "critical_path")
    if format in ("svg", "png", "html"):
        options["embed"] = _tick(
            "Carry the graph inside",
            "embed",
            "Opening the figure brings the graph back, with the layers of its models but not their weights.",
        )
    return options
