"""The Platform tab: the chip's sheet, with every number and its source. The numbers can be changed."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from html import escape

import streamlit as st

from neatviz.base.errors import NeatvizError
from neatviz.base.units import counted, format_bytes, format_number
from neatviz.graph.edits import set_value
from neatviz.graph.graph import Graph
from neatviz.platforms.load import graph_platform, platform_document, platform_text
from neatviz.platforms.provenance import PlatformNumber, numbers_in, platform_numbers
from neatviz.platforms.spec import Gpu, Link, Memory, Platform, Processor
from neatviz.ui.state.own_platforms import original_platform, revise_platform
from neatviz.ui.state.workspace import Workspace
from neatviz.ui.tabs.measuring import measure_button, measuring_panel
from neatviz.ui.tabs.parts import choice, file_stem, heading, row, show_html, show_table
from neatviz.ui.text import plain
from neatviz.ui.view import View
from neatviz.ui.widgets import bound, note

_REFUSAL = "platform_refusal"
_BASIS_COLOURS = {"published": "green", "measured": "green", "fitted": "blue", "assumed": "orange"}
_DECLARED = {
    "processors": Processor.model_fields,
    "memories": Memory.model_fields,
    "links": Link.model_fields,
}


def platform_tab(view: View) -> None:
    graph = view.graph
    try:
        platform, document = graph_platform(graph), platform_document(graph.platform, graph.files)
    except NeatvizError as error:
        st.error(plain(str(error)))
        return
    base = original_platform(view.work)
    with row():
        heading(platform.name, platform.about)
        if base != graph.platform:
            st.button(
                "Reset all figures",
                key="reset_platform",
                help="Takes back the figures that you typed.",
                on_click=view.edit,
                args=(lambda work: revise_platform(work, original_platform(work)),),
            )
        st.download_button(
            "Download platform file",
            platform_text(document),
            f"{file_stem(platform.name)}.yaml",
            "application/yaml",
            key="download_platform",
            on_click="ignore",
        )
        measure_button()
    measuring_panel(view)
    show_table(("Part", "Kind", "In short", "About"), _parts(platform))
    original = dict(numbers_in(platform_document(base, graph.files)))
    _numbers(view, platform, platform_numbers(document), original)


def with_typed_number(graph: Graph, path: str, value: float) -> Graph:
    """The graph with one of its platform's numbers changed, and marked as the user's."""
    graph = set_value(graph, f"platform.{path}", int(value) if value == int(value) else value)
    assert isinstance(graph.platform, Mapping)
    if sources := graph.platform.get("sources"):  # its own sources would still vouch for the old number
        others = {pattern: note for pattern, note in sources.items() if pattern != path}
        graph = replace(
            graph, platform={**graph.platform, "sources": {path: "given: your own figure."} | others}
        )
    graph_platform(graph)
    return graph


def _parts(platform: Platform) -> Iterator[tuple[str, str, str, str]]:
    def lanes(count: int | None) -> str:
        return counted(count, "lane") if count else "unlimited lanes"

    def speed(gb_per_s: float | None) -> str:
        return f"; {format_number(gb_per_s)} GB/s" if gb_per_s else ""

    for name, processor in platform.processors.items():
        size = (
            counted(processor.gpu.compute_units, "compute unit") if processor.gpu else lanes(processor.lanes)
        )
        yield name, "processor", f"{size}; uses {', '.join(processor.memories)}", processor.about
    for name, memory in platform.memories.items():
        size = "no limit" if memory.capacity_bytes is None else format_bytes(memory.capacity_bytes)
        yield name, "memory", size + speed(memory.gb_per_s), memory.about
    for link in platform.links:
        ends = (" to " if link.one_way else ", ").join(link.between)
        about = link.about or (f"Copies made by {link.by}." if link.by else "")
        yield link.name, "link", ends + speed(link.gb_per_s), about


def _by_part(
    platform: Platform, numbers: list[PlatformNumber]
) -> dict[str, list[tuple[str, PlatformNumber]]]:
    """Each part's numbers under their short names. A part's own name may hold dots."""
    names = {f"processors.{name}.": name for name in platform.processors}
    names |= {f"memories.{name}.": name for name in platform.memories}
    names |= {f"links.{index}.": link.name for index, link in enumerate(platform.links)}
    parts: dict[str, list[tuple[str, PlatformNumber]]] = {}
    for number in numbers:
        prefix = max((prefix for prefix in names if number.path.startswith(prefix)), key=len, default="")
        parts.setdefault(names.get(prefix, "other"), []).append((number.path.removeprefix(prefix), number))
    return parts


def _numbers(
    view: View, platform: Platform, numbers: list[PlatformNumber], original: Mapping[str, float]
) -> None:
    parts = _by_part(platform, numbers)
    if not parts:
        st.caption("This platform states no figure, so nothing costs time or has a limit.")
        return
    heading(
        "Figures", "Type over any of them, and the plan follows. Your changes are kept in the graph file."
    )
    part = choice("Part", {name: plain(name) for name in parts}, "platform_part")
    note(st.session_state.pop(_REFUSAL, None), "error")
    with st.container(key="platform_numbers", gap=None):
        for name, number in parts[part]:
            if not name.startswith("operators."):
                _number_row(view, name, number, original.get(number.path, number.value))
    if part in platform.processors and (operators := platform.processors[part].operators):
        # Limits such as an operator's axes are a table to look up, and not numbers to tune.
        sources = {f"{f.basis}: {f.source}" for name, f in parts[part] if name.startswith("operators.")}
        st.caption(plain(f"ONNX operators that it runs: {', '.join(operators)}. {' '.join(sorted(sources))}"))


def _meaning(name: str, number: PlatformNumber) -> str:
    field, _, rest = name.partition(".")
    if field == "runs":
        return "Billions of operations a second."
    fields = Gpu.model_fields if field == "gpu" else _DECLARED.get(number.path.partition(".")[0], {})
    declared = fields.get(rest if field == "gpu" else field)
    return (declared and declared.description) or ""


def _step(value: float) -> float:
    """One in the second digit, and whole for a whole number."""
    step = 10.0 ** (math.floor(math.log10(abs(value) or 1)) - 1)
    return max(step, 1.0) if isinstance(value, int) else step


def _number_row(view: View, name: str, number: PlatformNumber, original: float) -> None:
    def revised(work: Workspace, value: float) -> Workspace:
        try:
            return revise_platform(work, with_typed_number(work.graph, number.path, value).platform)
        except NeatvizError as error:
            st.session_state[_REFUSAL] = f"{name} was not changed. {error.message}"
            return work

    def change(value: float) -> None:
        view.edit(lambda work: revised(work, value))

    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        with st.container(width=250):
            show_html(f"<p>{escape(name)}</p><small>{escape(_meaning(name, number))}</small>")
        st.number_input(
            plain(name),
            value=float(number.value),
            step=_step(number.value),
            format="%g",
            label_visibility="collapsed",
            width=160,
            **bound(f"number:{number.path}", number.value, change),
        )
        with st.container(width=80):
            basis = "yours" if number.basis == "given" else number.basis
            st.markdown(f":{_BASIS_COLOURS.get(number.basis, 'violet')}-badge[{basis}]")
        if original == number.value:
            with st.container():
                show_html(f"<small>{escape(number.source)}</small>")
        else:
            label = plain(f"Reset to {original:,.12g}")
            st.button(label, key=f"reset:{number.path}", type="tertiary", on_click=change, args=(original,))
