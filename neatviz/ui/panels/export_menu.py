"""The Export button and its dialog, which previews the very bytes that it downloads."""

import mimetypes

import streamlit as st

from neatviz.render.options import Options
from neatviz.render.views import PICTURE_FORMATS, PROGRAM_FORMATS, VIEWS
from neatviz.ui.components.copy_image import copy_image_button
from neatviz.ui.jobs.exporting import Export, make_export
from neatviz.ui.jobs.waiting import Bars, forget
from neatviz.ui.panels.export_choices import export_choices, start_from
from neatviz.ui.tabs.compare import baseline
from neatviz.ui.tabs.gallery import image_tag
from neatviz.ui.tabs.parts import file_stem, outcome, show_html
from neatviz.ui.text import plain
from neatviz.ui.view import STALE, View
from neatviz.ui.widgets import note

_OPEN, _JOB = "export_open", "Drawing"
_LANGUAGES = {"py": "python", "gst": "bash"}
_PREVIEW_CHARACTERS = 20_000
_CHOICES_WIDTH = 270
_PREVIEW_HEIGHT = 520
_MOST_WARNINGS = 5


def export_menu(view: View, on_screen: Options | None = None) -> None:
    """The dialog opens with the view, the detail and the lanes that are `on_screen`."""
    if st.button("Export", key="export", icon=":material/ios_share:"):
        st.session_state[_OPEN] = True
        start_from(on_screen or Options())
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
    with st.container(horizontal=True, wrap=False, gap="medium"):
        left, right = st.container(width=_CHOICES_WIDTH), st.container(width="stretch")
    with left:
        format, options, buttons = export_choices()
    with right:
        _plan_warnings(view)
        compares = VIEWS[options.view].source == "comparison"
        held = baseline() if compares else None
        if compares and held is None:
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
        _preview(export, format, mime or "text/plain", options.printed_mm)
    with buttons, st.container(horizontal=True, gap="xsmall"):
        st.download_button(
            f"Download {plain('.' + format)}",
            export.data,
            name,
            mime or "application/octet-stream",
            key="export_download",
            type="primary",
            on_click="ignore",
            width="stretch",
        )
        if format in PICTURE_FORMATS:
            copy_image_button(".tab-preview img", "export_copy")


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


def _picture(export: Export, mime: str, width_mm: float | None) -> None:
    data, mime = (export.stand_in, "image/png") if export.stand_in else (export.data, mime)
    look = (
        f'class="tab-preview tab-true-size" style="--width: {width_mm:g}mm"'
        if width_mm
        else 'class="tab-preview"'
    )
    show_html(f'<div {look} tabindex="0">{image_tag(data, mime, "The exported figure")}</div>')
    size = f"True size: {width_mm:g} mm wide." if width_mm else "Scaled to fit."
    st.caption(size + " Shown as a picture; in the PDF its text stays text." * bool(export.stand_in))


def _preview(export: Export, format: str, mime: str, width_mm: float | None) -> None:
    if format in PICTURE_FORMATS:
        _picture(export, mime, width_mm)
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
