"""The Export button and its dialog, which previews the very bytes that it downloads."""

import mimetypes
from typing import Any

import streamlit as st

from neatviz.render.options import FORMATS, PICTURE_FORMATS, PROGRAM_FORMATS, Options
from neatviz.ui.jobs.exporting import Export, make_export
from neatviz.ui.jobs.waiting import Bars, forget
from neatviz.ui.tabs.compare import baseline
from neatviz.ui.tabs.gallery import image_tag
from neatviz.ui.tabs.parts import choice, file_stem, outcome, show_html
from neatviz.ui.text import plain
from neatviz.ui.view import STALE, View
from neatviz.ui.widgets import note

_OPEN, _JOB = "export_open", "Drawing"
_VIEWS = {
    "route": "Route diagram",
    "waterfall": "Waterfall of one frame",
    "pipeline": "Pipeline of many frames",
    "memory": "Memory",
    "layers": "Layers of the models",
    "compare": "Before and after",
    "program": "Program that runs it",
}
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
_LANGUAGES = {"py": "python", "gst": "bash"}
_PREVIEW_CHARACTERS = 20_000
_PREVIEW_HEIGHT = 520
_MOST_WARNINGS = 5


def export_menu(view: View) -> None:
    if st.button("Export", key="export", icon=":material/ios_share:"):
        st.session_state[_OPEN] = True
    if st.session_state.get(_OPEN):
        _dialog(view)


def leave_jobs_behind_export(bars: Bars) -> None:
    """A click in a dialog waits for the run before it, so that run must not wait for the jobs behind it."""
    if st.session_state.get(_OPEN):
        for label in bars.keys() - {_JOB}:
            del bars[label]


def _close() -> None:
    st.session_state[_OPEN] = False
    forget(_JOB)


@st.dialog("Export", width="large", on_dismiss=_close)
def _dialog(view: View) -> None:
    if view.is_searching:
        note("The graph has changed, and the search for its plan is still running. The figure follows it.")
        return
    left, right = st.columns([1, 3.4], gap="medium")
    with left:
        format, options = _options()
    with right:
        _plan_warnings(view)
        held = baseline() if options.view == "compare" else None
        if options.view == "compare" and held is None:
            st.info("Keep a plan as the baseline in the Compare tab first, and then change something.")
            return
        key = (view.plan_key, view.route.graph, format, options, held and held[0])
        arguments = (view.route, format, options, held and held[1])
        # A click in a dialog waits for the run before it, so closing the dialog is what cancels.
        export = outcome(_JOB, make_export, *arguments, key=key, cancel_button=False)
        if export is None:
            return
        what = "program" if format in PROGRAM_FORMATS else options.view
        name = f"{file_stem(view.route.graph.name)}_{what}.{format}"
        mime = mimetypes.guess_type(name)[0] if format in (*PICTURE_FORMATS, "html") else None
        _preview(export, format, mime or "text/plain")
    left.download_button(
        f"Download {plain('.' + format)}",
        export.data,
        name,
        mime or "application/octet-stream",
        key="export_download",
        type="primary",
        on_click="ignore",
        width="stretch",
    )


def _plan_warnings(view: View) -> None:
    """What to know about the plan before passing a figure of it on."""
    warnings = view.route.warnings
    if view.is_stale:
        note(STALE, "warning")
    if view.work.draft is not None:
        note("The text in Source has an error, and is not included.", "warning")
    for warning in warnings[:_MOST_WARNINGS]:
        note(warning, "warning")
    if len(warnings) > _MOST_WARNINGS:
        note(f"The first {_MOST_WARNINGS} of the plan's {len(warnings):,} warnings.")


def _options() -> tuple[str, Options]:
    """The format, and only those options that bear on it."""

    def pick(label: str, key: str, **names: str) -> str:
        return choice(label, names, f"export_{key}", labelled=True)

    def tick(label: str, key: str, help: str | None = None) -> bool:
        return st.checkbox(label, True, key=f"export_{key}", help=help, persist_state="session")

    view = st.selectbox(
        "What", list(_OFFERED), format_func=_VIEWS.__getitem__, key="export_view", persist_state="session"
    )
    format = st.selectbox(
        "Format",
        _OFFERED[view],
        format_func=lambda format: _FORMAT_NAMES.get(format, format.upper()),
        key="export_format",
        persist_state="session",
    )
    if format in PROGRAM_FORMATS:
        return format, Options()
    options: dict[str, Any] = {"view": view}
    if format in ("csv", "trace.json"):
        return format, Options(**options)
    if view == "route":
        options["direction"] = pick("Direction", "direction", right="Left to right", down="Top down")
        options["group"] = pick("Group by", "group", none="None", processor="Processor", memory="Memory")
        st.session_state.setdefault("export_detail", "types")
        options["detail"] = pick("Detail", "detail", overview="Overview", types="Types", buffers="Buffers")
    options["theme"] = pick("Theme", "theme", light="Light", dark="Dark", greyscale="Greyscale")
    if format in PICTURE_FORMATS:
        options["size"] = pick("Fit to", "size", slide="Slide", column="Column", free="Free")
    options["critical_path"] = tick("Mark the critical path", "critical_path")
    if format in ("svg", "png", "html"):
        options["embed"] = tick(
            "Carry the graph inside",
            "embed",
            "Opening the figure brings the graph back, with the layers of its models but not their weights.",
        )
    return format, Options(**options)


def _preview(export: Export, format: str, mime: str) -> None:
    if format in PICTURE_FORMATS:
        data, mime = (export.stand_in, "image/png") if export.stand_in else (export.data, mime)
        show_html(f'<div class="tab-preview">{image_tag(data, mime, "The exported figure")}</div>')
        if export.stand_in:
            st.caption("The same figure, shown as a picture. In the PDF its text stays text.")
    elif format == "html":
        st.iframe(export.data.decode(), height=_PREVIEW_HEIGHT)
    else:
        text = export.data.decode()
        st.code(
            text[:_PREVIEW_CHARACTERS],
            language=_LANGUAGES.get(format),
            height=_PREVIEW_HEIGHT,
            wrap_lines=format == "trace.json",
        )
        if len(text) > _PREVIEW_CHARACTERS:
            st.caption(f"The first {_PREVIEW_CHARACTERS:,} of its {len(text):,} characters.")
    if len(export.warnings) > 1:
        st.warning("\n".join(f"- {plain(warning)}" for warning in export.warnings))
    elif export.warnings:
        st.warning(plain(export.warnings[0]))
