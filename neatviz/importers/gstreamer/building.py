"""Elements to stages. Caps travel up the links to what can meet them, and then types travel down.

An element that the table lacks, or whose op does not fit what reaches it, becomes an untimed task. So a line that
can be parsed gives a graph that passes its checks.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from difflib import get_close_matches

import networkx as nx

from neatviz.base.errors import InputError
from neatviz.base.limits import MAX_STREAMS
from neatviz.importers.growing import GrowingGraph, quoted
from neatviz.importers.gstreamer import filters, sources
from neatviz.importers.gstreamer.caps import Caps, Wanted, read_caps
from neatviz.importers.gstreamer.elements import TABLE, UNKNOWN, find_row
from neatviz.importers.gstreamer.shell import Description, read_description
from neatviz.importers.gstreamer.site import Carried, Site, merged
from neatviz.importers.gstreamer.streams import folded
from neatviz.importers.gstreamer.syntax import Element, PadLink, Pipeline, read_pipeline

_SOUND_BYTES = 6400  # a thirtieth of a second of 16-bit stereo at 48 kHz


def import_launch_line(text: str, title: str) -> str:
    """The text of a graph file."""
    description = read_description(text)
    building = _Building(description, read_pipeline(description))
    graph = building.grow()
    first = next(iter(graph.entries))
    if building.streams > 1:
        graph.guess(first, f"It stands for {building.streams} sources that are alike, by 'run.streams'.")
    if description.unread is not None:
        line = text.count("\n", 0, description.unread) + 1
        graph.guess(first, f"The command ends before line {line}, and the rest of the text is not read.")
    lists = {"Needs no stage of its own": building.stageless, "Properties not used": building.unused}
    remarks = [f"{what}: {', '.join(dict.fromkeys(names))}" for what, names in lists.items() if names]
    run = {"streams": building.streams} if building.streams > 1 else None
    return graph.text(text, {"name": title or "Launch line", "run": run}, remarks)


class _Building:
    def __init__(self, description: Description, pipeline: Pipeline) -> None:
        self.description, self.graph = description, GrowingGraph()
        self.rows = {each: find_row(each.factory) for each in pipeline.elements}
        self.caps = {
            each: read_caps(each.properties["caps"], description) if "caps" in each.properties else Caps()
            for each in pipeline.elements
        }
        self._check_ends(pipeline)
        pipeline, self.streams = folded(pipeline, self._with("gathers_streams"), self._with("parts_streams"))
        self.order = list(nx.lexicographical_topological_sort(pipeline.edges(), key=lambda each: each.index))
        self.inward: dict[Element, list[PadLink]] = defaultdict(list)
        self.outward: dict[Element, list[PadLink]] = defaultdict(list)
        for link in pipeline.links:
            self.inward[link.sink].append(link)
            self.outward[link.source].append(link)
        self.made: dict[Element, list[Carried]] = {}
        self.stageless: list[str] = []
        self.unused: list[str] = []

    def _with(self, fact: str) -> list[Element]:
        return [element for element, row in self.rows.items() if row.facts.get(fact)]

    def _check_ends(self, pipeline: Pipeline) -> None:
        fed = {link.sink for link in pipeline.links}
        for element, row in self.rows.items():
            if row.starts and element in fed:
                raise self._error(element, "is a source, and takes no input.", "Remove the '!' before it.")
            if not row.starts and row is not UNKNOWN and element not in fed:
                fix = "Put a source and a '!' before it."
                raise self._error(element, "has no link that leads to it.", fix)

    def _error(self, element: Element, problem: str, fix: str = "") -> InputError:
        return self.description.error(element.index, f"{quoted(element.factory)} {problem}", fix)

    def _wanted(self) -> dict[Element, Wanted]:
        """Of each element's output. The nearest caps win, and after a tee those of its first branch."""
        wanted: dict[Element, Wanted] = {}
        asked: dict[Element, Wanted] = {}
        for element in reversed(self.order):
            row, branches = self.rows[element], [asked[link.sink] for link in self.outward[element]]
            later = {key: value for branch in reversed(branches) for key, value in branch.items()}
            for key in ("is_audio", "prefers_yuv"):
                if not all(key in branch for branch in branches):
                    later.pop(key, None)
            own = self.caps[element].wanted
            wanted[element] = later | own
            asked[element] = {key: later[key] for key in later if key not in row.meets} | dict(row.asks) | own
            if row.facts.get("gathers_streams"):
                asked[element] |= _likely_size(element)
        return wanted

    def grow(self) -> GrowingGraph:
        wanted = self._wanted()
        for element in self.order:
            row, is_last = self.rows[element], not self.outward[element]
            site = Site(
                element, self.graph, wanted[element], row.facts, self.streams, is_last, {"name", "caps"}
            )
            count = len(self.graph.entries)
            links = [self._arriving(link) for link in self.inward[element]]
            try:
                self.made[element] = self._stages(site, links)
            except InputError as error:
                raise self._error(element, f"cannot be imported. {error.problem}", error.fix) from None
            if len(self.graph.entries) == count and element.factory != "capsfilter":
                self.stageless.append(element.factory)
            self.unused += (f"{element.factory} {key}" for key in element.properties if key not in site.read)
        return self.graph

    def _arriving(self, link: PadLink) -> list[Carried]:
        streams = self.made[link.source]
        if not streams:
            raise self._error(
                link.source, "is a sink, so nothing can follow it.", "Branch with a tee before it."
            )
        if self.rows[link.source].facts.get("parts_streams"):
            place = self.outward[link.source].index(link) % len(streams)
            same = [
                each for each in streams if each.pad and each.pad == link.source_pad.replace("src", "sink")
            ]
            streams = same or [streams[place]]
        if streams[0].is_coded and link.source_pad.startswith("audio"):
            stage = self.graph.add("sound", "task", [streams[0].data], outputs={"out": _SOUND_BYTES})
            self.graph.guess(stage, "It stands for the source's sound track, and is untimed.")
            return [Carried(stage)]
        return [replace(each, pad=link.sink_pad) for each in streams] if link.sink_pad else streams

    def _stages(self, site: Site, links: list[list[Carried]]) -> list[Carried]:
        row, streams = self.rows[site.element], [stream for link in links for stream in link]
        if len(streams) > MAX_STREAMS:
            raise InputError(f"More than {MAX_STREAMS:,} streams reach it, which is the limit.")
        if len(links) > 1 and not row.joins:
            streams = [merged(streams, self.graph)]
        if row.joins:
            return self._attempt(site, streams)
        batches = [[stream] for stream in streams] or [[]]
        return [made for batch in batches for made in self._attempt(site, batch)]

    def _attempt(self, site: Site, streams: list[Carried]) -> list[Carried]:
        """By the element's row, or else as a task."""
        caps_guesses = self.caps[site.element].guesses
        site.guesses, site.own_stage = list(caps_guesses), None
        try:
            with self.graph.all_or_nothing():
                made = self._by_row(site, streams)
        except InputError as error:
            if not streams:
                raise
            site.guesses = list(caps_guesses)
            why = f"No op fits here ({error.problem.rstrip('.')})"
            made = [site.untimed(merged(streams, self.graph), why)]
        for sentence in site.guesses:
            self.graph.guess(site.own_stage or made[0].data, sentence)
        return made

    def _by_row(self, site: Site, streams: list[Carried]) -> list[Carried]:
        row = self.rows[site.element]
        if row.starts:
            return [row.starts(site)]
        if row.joins:
            return row.joins(site, streams)
        if row.each:
            return [row.each(site, streams[0])]
        why = _unknown_words(site.element.factory)
        return [filters.unknown(site, streams[0], why) if streams else sources.unknown(site, why)]


def _likely_size(muxer: Element) -> Wanted:
    """A muxer is usually set to the size of its sources."""
    sides = [muxer.properties[key].text for key in ("width", "height") if key in muxer.properties]
    size = tuple(int(side) for side in sides if re.fullmatch(r"[1-9]\d{0,3}", side))
    return {"likely_size": size} if len(size) == 2 else {}


def _unknown_words(factory: str) -> str:
    known: Iterable[str] = (name for row in TABLE for name in row.patterns.split() if "*" not in name)
    near = get_close_matches(factory[:60].lower(), list(known), n=1, cutoff=0.9)
    return f"No op is known for {quoted(factory)}" + (f" (did you mean {near[0]}?)" if near else "")
