"""The Run tab: a real frame, or a clip, along the route, in numpy."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from html import escape

import streamlit as st

from neatviz.base.errors import NeatvizError
from neatviz.base.units import counted, format_bytes, format_ms
from neatviz.executor.runner import source_stages
from neatviz.graph.edits import update_stage
from neatviz.loading import missing_weights
from neatviz.networks.zoo import download_bytes
from neatviz.ops.clips import container_of
from neatviz.ops.sources import SCENE_NOTE
from neatviz.render.recording.screen import has_frames
from neatviz.ui.jobs.playing import MOST_FRAMES, SCENE_FRAMES, Film, play
from neatviz.ui.jobs.running import Ranges, RunReport, fetch_weights, outputs_as_npz, run_frame
from neatviz.ui.jobs.waiting import forget
from neatviz.ui.state.workspace import Workspace
from neatviz.ui.tabs.gallery import result_width, show_cards, show_result
from neatviz.ui.tabs.parts import file_stem, heading, outcome, row, show_html, show_stats, show_table
from neatviz.ui.tabs.run_inputs import run_key, source_files
from neatviz.ui.tabs.run_thumbnails import RUNNING
from neatviz.ui.tabs.run_tiles import show_tiles
from neatviz.ui.text import plain
from neatviz.ui.view import View

_DOWNLOAD_LIMIT_S = 600
_SAVING, _DOWNLOADING = "Saving the outputs", "Downloading the weights"
_PLAYING = "Running each frame"
_LEAST_FILM_WIDTH, _FILM_WORDS_WIDTH = 240, 420


def run_tab(view: View) -> None:
    uploads = source_files(view)
    _offer_weights(view)
    inputs = {stage: upload.data for stage, upload in uploads.items()}
    key = run_key(view)
    if (report := outcome(RUNNING, run_frame, view.route, inputs, key=key)) is None:
        return
    _offer_film(view, report, inputs, key)
    for result in report.results:
        show_result(result, view.route)
    _remarks(report)
    with row():
        st.button("Run again", key="run_again", on_click=forget, args=(RUNNING,))
        _offer_outputs(view, report, inputs, key)
        _offer_ranges(view, report.ranges)
    show_tiles(view, report.tile_maps)
    with st.expander("Every buffer, and what was measured", key="run_details"):
        _numbers(view, report)
        if report.cards:
            heading(
                "Each step's output", "Times are measured in numpy on this computer, and are not the chip's."
            )
            show_cards(report, view.route, view.selected_step)
        _boundary_errors(report)


def _offer_film(view: View, report: RunReport, inputs: Mapping[str, bytes], key: object) -> None:
    """A clip plays at once, and the generated scene when asked."""
    if not has_frames(view.route):
        return
    has_clip = any(container_of(data) for data in inputs.values()) or any(
        source.clip for name, source in source_stages(view.route).items() if name not in inputs
    )
    has_scene = any(note.endswith(SCENE_NOTE) for note in report.notes)
    if not has_clip and not (has_scene and st.toggle("Play the moving scene", key="run_scene")):
        forget(_PLAYING)
        return
    frames = MOST_FRAMES if has_clip else SCENE_FRAMES
    if film := outcome(_PLAYING, play, view.route, inputs, frames, key=key):
        _show_film(view, film, [note for note in film.notes if note not in report.notes])
    heading("The first frame")


def _show_film(view: View, film: Film, later_notes: Sequence[str]) -> None:
    with st.container(horizontal=True, gap="medium", key="run_film"):
        width = max(result_width(film.width, film.height), _LEAST_FILM_WIDTH)
        st.video(film.mp4, autoplay=True, muted=True, loop=True, width=width)
        with st.container(width=_FILM_WORDS_WIDTH):
            lines = "".join(f"<p>{escape(line)}</p>" for line in (*film.lines, *later_notes[:5]))
            show_html(f'<div class="tab-lines">{lines}</div>')
            name = f"{file_stem(view.route.graph.name)}.mp4"
            st.download_button(
                "Download video", film.mp4, name, "video/mp4", key="download_film", on_click="ignore"
            )


def _offer_weights(view: View) -> None:
    if not (missing := missing_weights(view.route.graph)):
        return
    with row():
        if st.button("Download weights", key="download_weights", type="primary"):
            forget(_DOWNLOADING)
            st.session_state["run_downloading"] = True
        size = format_bytes(download_bytes(missing[0]))
        st.caption(plain(f"{missing[0]} needs its weights to run: {size} from Hugging Face, once."))
    if st.session_state.get("run_downloading") and outcome(
        _DOWNLOADING, fetch_weights, missing[0], time_limit_s=_DOWNLOAD_LIMIT_S
    ):
        del st.session_state["run_downloading"]
        st.rerun()  # the page plans again, now with the weights


def _remarks(report: RunReport) -> None:
    reasons: dict[str, list[str]] = {}
    for step, reason in report.stopped.items():
        reasons.setdefault(reason, []).append(f"'{step}'")
    for reason, steps in reasons.items():
        st.info(
            plain(f"The run stopped at {', '.join(steps[:10])}: {reason}. What follows was not computed.")
        )
    clipped = [note for note in report.notes if " clipped: " in note]
    if clipped:
        st.warning("  \n".join(map(plain, clipped[:10])))
    if notes := [note for note in report.notes if note not in clipped]:
        st.caption("  \n".join(map(plain, notes[:20])))


def _numbers(view: View, report: RunReport) -> None:
    route, planned = view.route, view.route.transfer_bytes
    done = f"{len(report.measured_ms)} of {counted(len(route.steps), 'step')}"
    against = "as planned" if report.transfer_bytes == planned else f"of {format_bytes(planned)} planned"
    numbers = [
        (
            "Measured here, in numpy",
            format_ms(sum(report.measured_ms.values())),
            f"{done}; not the chip's time",
        ),
        (f"Planned for {route.platform.name}", format_ms(route.latency_ms), "modelled or given"),
        ("Bytes copied", format_bytes(report.transfer_bytes), against),
    ]
    if report.boundary_errors:
        worst = max(loss.relative_rms for loss in report.boundary_errors)
        numbers.append(("Boundary error", f"{worst:.2%}", "RMS against float32, worst output"))
    show_stats(numbers)


def _offer_outputs(view: View, report: RunReport, inputs: Mapping[str, bytes], key: object) -> None:
    npz = report.npz
    if npz is None and report.output_bytes:
        if st.session_state.get("run_saving") != key:
            label = f"Prepare results.npz ({format_bytes(report.output_bytes)})"
            st.button(label, key="prepare_npz", on_click=st.session_state.update, args=({"run_saving": key},))
            forget(_SAVING)
            return
        npz = outcome(_SAVING, outputs_as_npz, view.route, inputs, key=key)
    if npz:
        name = f"{file_stem(view.route.graph.name)}_results.npz"
        st.download_button(
            "Download results.npz",
            npz,
            name,
            "application/zip",
            key="download_results",
            on_click="ignore",
        )


def _offer_ranges(view: View, ranges: Mapping[str, Ranges]) -> None:
    if not ranges:
        return

    def keep(work: Workspace) -> Workspace:
        for name, measured in ranges.items():
            work = replace(work, graph=update_stage(work.graph, name, measured))
        return work

    try:
        graph = keep(view.work).graph
    except NeatvizError:
        return  # the model has been removed since the last good plan
    st.button(
        "Ranges kept" if graph == view.graph else "Keep these ranges",
        key="keep_ranges",
        help="A calibration run: writes the least and greatest values of this frame into the model's "
        "`input_range` and `output_ranges`, which int8 is scaled by.",
        disabled=graph == view.graph,
        on_click=view.edit,
        args=(keep,),
    )


def _boundary_errors(report: RunReport) -> None:
    if not report.boundary_errors:
        return
    heading(
        "Error added at the accelerator's boundary",
        "Measured here, against the stages one by one in float32.",
    )
    show_table(
        ("Model output", "Largest difference", "Relative RMS"),
        (
            (f"{loss.stage}.{loss.port}", f"{loss.max_abs:.3g}", f"{loss.relative_rms:.2%}")
            for loss in report.boundary_errors
        ),
    )
    st.caption(
        "It covers fused preprocessing and the conversions before and after the model. The network between "
        "them runs in float32 here, so a quantised network on a real chip has a larger error."
    )
