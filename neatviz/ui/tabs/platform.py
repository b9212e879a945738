"""The Platform tab: the chip's sheet, with every number and its source. The numbers can be changed."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from html import escape

import streamlit as st
from pydantic import BaseModel

from neatviz.base.errors import NeatvizError
from neatviz.base.units import format_bytes
from neatviz.graph.edits import set_value
from neatviz.graph.graph import Graph
from neatviz.platforms.load import graph_platform, platform_document, platform_text
from neatviz.platforms.provenance import PlatformNumber, numbers_in, platform_numbers
from neatviz.platforms.spec import Platform, Processor
from neatviz.ui.state.own_platforms import original_platform, revise_platform
from neatviz.ui.state.workspace import Workspace
from neatviz.ui.tabs.measuring import measure_button, measuring_panel
from neatviz.ui.tabs.parts import choice, file_stem, fold, heading, row, show_html
from neatviz.ui.tabs.platform_words import NumberWords, number_words
from neatviz.ui.text import plain
from neatviz.ui.view import View
from neatviz.ui.widgets import bound, note

_REFUSAL = "platform_refusal"
_BASIS_COLOURS = {"published": "green", "measured": "green", "fitted": "blue", "assumed": "orange"}
_WHOLE = "other"  # the part that stands for the platform itself


@dataclass(frozen=True)
class _Part:
    name: str
    prefix: str  # of its numbers' paths
    declared: BaseModel
    summary: str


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
                "Reset all numbers",
                key="reset_platform",
                help="Undoes the numbers that you typed.",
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
    original = dict(numbers_in(platform_document(base, graph.files)))
    _numbers(view, platform, platform_numbers(document), original)


def with_typed_number(graph: Graph, path: str, value: float) -> Graph:
    """The graph with one of its platform's numbers changed, and marked as the user's."""
    graph = set_value(graph, f"platform.{path}", int(value) if value == int(value) else value)
    assert isinstance(graph.platform, Mapping)
    if sources := graph.platform.get("sources"):  # its own sources would still vouch for the old number
        others = {pattern: note for pattern, note in sources.items() if pattern != path}
        graph = replace(
            graph, platform={**graph.platform, "sources": {path: "given: your own number."} | others}
        )
    graph_platform(graph)
    return graph


def _parts(platform: Platform) -> Iterator[_Part]:
    for name, processor in platform.processors.items():
        summary = f"{processor.about} It reads and writes {', '.join(processor.memories)}."
        yield _Part(name, f"processors.{name}.", processor, summary)
    for name, memory in platform.memories.items():
        size = (
            "has no limit"
            if memory.capacity_bytes is None
            else f"holds {format_bytes(memory.capacity_bytes)}"
        )
        yield _Part(name, f"memories.{name}.", memory, f"{memory.about} It {size}.")
    for index, link in enumerate(platform.links):
        first, *others = link.between
        ends = (
            f"from {first} to {', '.join(others)}" if link.one_way else f"between {', '.join(link.between)}"
        )
        copier = f" {platform.label(link.by)} does the copying." if link.by else ""
        yield _Part(link.name, f"links.{index}.", link, f"A link {ends}. {link.about}{copier}")
    yield _Part(_WHOLE, "", platform, "What belongs to no one part.")


def _numbers(
    view: View, platform: Platform, numbers: list[PlatformNumber], original: Mapping[str, float]
) -> None:
    parts = {part.name: part for part in _parts(platform)}
    titles = {name: plain(platform.label(name)) for name in parts} | {_WHOLE: "Other"}
    part = parts[choice("Part", titles, "platform_part")]
    # A part's own name may hold dots, so a number belongs to the longest prefix that it has.
    longer = tuple(each.prefix for each in parts.values() if len(each.prefix) > len(part.prefix))
    own = {
        number.path.removeprefix(part.prefix): number
        for number in numbers
        if number.path.startswith(part.prefix) and not number.path.startswith(longer)
    }
    advice = "Type over a number, and the plan follows." if own else "It states no numbers."
    note(f"{part.summary} {advice}".strip(), "line")
    note(st.session_state.pop(_REFUSAL, None), "error")

    def rows(names: Iterable[str], key: str) -> None:
        with st.container(key=key, gap=None):
            for name in names:
                words, number = number_words(part.declared, name, platform), own[name]
                _number_row(view, words, number, original.get(number.path, number.value))

    # Limits such as an operator's axes are a table to look up, and not numbers to tune.
    limits = {name: number for name, number in own.items() if name.startswith("operators.")}
    main = [name for name in own if name not in limits and not _is_detail(name)]
    details = [name for name in own if name not in limits and _is_detail(name)]
    operators = part.declared.operators if isinstance(part.declared, Processor) else None
    rows(main, "platform_numbers")
    if (details or operators) and (more := fold("More", "platform_more")).open:
        with more:
            rows(details, "platform_numbers_more")
            if operators:
                sources = " ".join(sorted({f"{each.basis}: {each.source}" for each in limits.values()}))
                st.caption(plain(f"ONNX operators that it runs: {', '.join(operators)}. {sources}"))


def _is_detail(name: str) -> bool:
    """The finer points of the cost model, which few would change."""
    return name.startswith(("layers.", "contract.", "fitted.", "gpu.")) and name != "gpu.compute_units"


def _step(value: float) -> float:
    """One in the second digit, and whole for a whole number."""
    step = 10.0 ** (math.floor(math.log10(abs(value) or 1)) - 1)
    return max(step, 1.0) if isinstance(value, int) else step


def _number_row(view: View, words: NumberWords, number: PlatformNumber, original: float) -> None:
    def revised(work: Workspace, value: float) -> Workspace:
        try:
            return revise_platform(work, with_typed_number(work.graph, number.path, value).platform)
        except NeatvizError as error:
            st.session_state[_REFUSAL] = f"{words.title} was not changed. {error.message}"
            return work

    def change(value: float) -> None:
        view.edit(lambda work: revised(work, value))

    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        with st.container(width=290):
            tip = escape(f"In the file: {number.path}")
            show_html(f'<p title="{tip}">{escape(words.title)}</p><small>{escape(words.meaning)}</small>')
        st.number_input(
            plain(words.title),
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
