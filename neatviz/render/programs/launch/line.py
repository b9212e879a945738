"""The whole line: each stage's elements, linked into chains, with a tee wherever several stages read one.

A stage without a standard element is an `identity` of its name, so the line runs and shows where it belongs.
"""

import re
from dataclasses import dataclass, replace
from fractions import Fraction

from neatviz.base.units import counted
from neatviz.graph.graph import RunSettings
from neatviz.ops.typecheck import TypedStage
from neatviz.render.programs.launch.elements import ELEMENTS, PLUGIN_SETS
from neatviz.render.programs.launch.fragments import Fragment, StageSite, conformed, queue
from neatviz.render.programs.launch.sources import stand_in
from neatviz.render.programs.launch.syntax import (
    Chain,
    Encoded,
    Item,
    Media,
    Video,
    element,
    parser_form,
    shell_form,
)
from neatviz.render.programs.writing import (
    Names,
    PlannedStages,
    WrittenProgram,
    caveat_lines,
    comment,
    described,
    heading,
    inert,
    is_pixels,
    left_out,
    listed,
    sources_of,
)
from neatviz.route.route_graph import RouteGraph

_OPENING = """#!/bin/sh
# A GStreamer launch line that neatviz wrote from a plan. Run this file with sh.
# It has not been run on a board.
#"""
_LEAKS = {"block": None, "keep_latest": "downstream", "drop_incoming": "upstream"}
# GStreamer calls unnamed elements queue0, capsfilter1 and so on, and refuses a second of the same name.
_AUTOMATIC_NAME = re.compile(
    r"(queue|capsfilter|decodebin|imagefreeze|wavparse|(video|audio|rtp)[a-z0-9]+?)(\d+)"
)


@dataclass
class _Outlet:
    """The end of a chain, where a stage's readers are linked."""

    chain: Chain
    media: Media
    source_fps: Fraction | None
    tee: str | None = None


def launch_line(route: RouteGraph) -> WrittenProgram:
    return _LineWriter(PlannedStages(route)).write()


class _LineWriter:
    def __init__(self, planned: PlannedStages) -> None:
        self.planned, self.run = planned, planned.route.graph.run
        self.names = Names(["NULL"])
        self.own_names = {name: self._element_name(name) for name in planned.stages}
        queues = (stage.op.queueing for stage in planned.stages.values())
        self.is_live = self.run.overflow != "block" or any(each and each.keeps_latest for each in queues)
        self.chains: list[Chain] = []
        self.outlets: dict[tuple[str, str], _Outlet] = {}  # by the stage and its reader
        self.placeholders: list[TypedStage] = []
        self.caveats: list[str] = []

    def _element_name(self, wanted: str) -> str:
        name = self.names.new(wanted)
        match = _AUTOMATIC_NAME.fullmatch(name)
        return self.names.new(f"{match[1]}_{match[3]}") if match else name

    def write(self) -> WrittenProgram:
        for stage in self.planned.stages.values():
            self._add(stage)
        caveats = tuple(dict.fromkeys(map(inert, [*self._general_caveats(), *self.caveats])))
        lines = [
            _OPENING,
            *heading(self.planned.route, caveats),
            "",
            shell_form(self.chains),
            *caveat_lines(caveats),
            "",
            *comment("The same for gst_parse_launch, without the shell's quoting:"),
            f"# {parser_form(self.chains)}",
        ]
        return WrittenProgram("\n".join(lines) + "\n", caveats)

    def _add(self, stage: TypedStage) -> None:
        first, *others = self._sources(stage) or [""]
        outlet = self.outlets.get((first, stage.name))
        chain = self._continued(outlet, stage) if outlet else self._started()
        name, media = self.own_names[stage.name], outlet.media if outlet else None
        encodes = any(step.role == "encoder" for step in self.planned.steps[stage.name])
        site = StageSite(stage, name, media, self.run, self.is_live, encodes, self.caveats)
        if outlet:
            site = self._thinned(site, chain, outlet.source_fps)
        self._end_branches(stage, others)
        write = ELEMENTS.get(stage.op.keyword)
        fragment = (write and write(stage.op, site)) or self._placeholder(site)
        keeps_every = stage.stage.every == 1 or (
            outlet and isinstance(outlet.media, Video) and outlet.source_fps
        )
        self.caveats += left_out(stage, (*fragment.expressed, *["every"] * bool(keeps_every)))
        self._link(stage, chain, fragment, outlet)

    def _sources(self, stage: TypedStage) -> list[str]:
        """Its elements take only the first, so a picture leads, and then encoded video."""
        given = zip(stage.inputs, stage.input_types, strict=True)
        pictures = {source for (source, _), planned in given if planned.is_picture}
        return sorted(
            sources_of(stage),
            key=lambda name: (
                name not in pictures,
                not isinstance(self.outlets[name, stage.name].media, Encoded),
            ),
        )

    def _link(self, stage: TypedStage, chain: Chain, fragment: Fragment, given: _Outlet | None) -> None:
        readers = self.planned.readers[stage.name]
        own_fps = fragment.media.fps if isinstance(fragment.media, Video) else None
        source_fps = given.source_fps if given else own_fps
        if fragment.packets:
            chain += fragment.packets[0]
            forwarders = [reader for reader in readers if reader.op.forwards_packets]
            readers = [reader for reader in readers if not reader.op.forwards_packets]
            packets = self._offer(stage, _Outlet(chain, fragment.packets[1], None), forwarders, bool(readers))
            if forwarders and not readers:
                return
            chain = self._continued(packets, stage)
        chain += fragment.chain
        if not given and (self.run.overflow != "block" or self.run.queue_depth != RunSettings().queue_depth):
            chain.append(queue(self.run.queue_depth, _LEAKS[self.run.overflow]))
        self._offer(stage, _Outlet(chain, fragment.media, source_fps), readers)
        if not readers and stage.op.role != "output":
            chain.append(element("fakesink", name=self.names.new(f"{stage.name}_end")))

    def _offer(
        self, stage: TypedStage, outlet: _Outlet, readers: list[TypedStage], goes_on: bool = False
    ) -> _Outlet:
        if len(readers) + goes_on > 1:
            outlet.tee = self.names.new(f"{stage.name}_tee")
            outlet.chain.append(element("tee", name=outlet.tee))
        self.outlets |= {(stage.name, reader.name): outlet for reader in readers}
        return outlet

    def _started(self, *items: Item) -> Chain:
        self.chains.append(list(items))
        return self.chains[-1]

    def _continued(self, outlet: _Outlet, reader: TypedStage) -> Chain:
        """Each branch of a tee needs a queue, or one waits for another for ever.

        Sinks wait for each other's first frame, so no element here may hold that frame back. Sinks with
        async=false would not wait, but GStreamer 1.22 then hangs now and again.
        """
        if outlet.tee is None:
            return outlet.chain
        return self._started((f"{outlet.tee}.",), *[queue(self.run.queue_depth)] * (not reader.op.queueing))

    def _end_branches(self, stage: TypedStage, sources: list[str]) -> None:
        """No standard element joins frames. A funnel would interleave them, and can deadlock behind a tee."""
        for source in sources:
            name = self.names.new(f"{source}_to_{stage.name}")
            self._continued(self.outlets[source, stage.name], stage).append(element("fakesink", name=name))
            self.caveats.append(f"What '{stage.name}' reads from '{source}' ends in the fakesink {name}.")

    def _thinned(self, site: StageSite, chain: Chain, source_fps: Fraction | None) -> StageSite:
        """For a stage that runs on every n-th frame."""
        given, every = site.given, site.stage.stage.every
        if not (isinstance(given, Video) and given.fps and source_fps):
            return site
        fps = source_fps / every
        if fps > given.fps:
            site.say(f"gets {float(given.fps):g} fps here, but the plan runs it at {float(fps):g}.")
        if fps >= given.fps:
            return site
        thinned = replace(given, fps=fps)
        chain += [element("videorate", drop_only=True), thinned.caps]
        return replace(site, given=thinned)

    def _placeholder(self, site: StageSite) -> Fragment:
        stage = site.stage
        if not stage.inputs:
            return stand_in(site, f"It stands for {described(stage)}.")
        self.placeholders.append(stage)
        chain, media = [element("identity", name=site.name)], site.given
        if isinstance(media, Video) and stage.outputs and is_pixels(site.output):
            # The stages after it still get the frames that were planned for them.
            drawn = Video(site.output.format or "rgb", *site.output.picture_size, media.fps)
            chain, media = chain + conformed(drawn) * (drawn != media), drawn
        return Fragment(chain, media, (*type(stage.op).model_fields, "every", "repeat", "launch"))

    def _general_caveats(self) -> list[str]:
        caveats, platform = [], self.planned.route.platform
        if self.placeholders:
            stages = "; ".join(map(described, self.placeholders))
            caveats.append(f"Not computed, but passed through an identity of the same name: {stages}.")
        places: dict[str, list[str]] = {}
        for stage in self.planned.stages.values():
            for processor in self.planned.processors(stage):
                if processor not in platform.able("application") or stage.stage.pin:
                    places.setdefault(processor, []).append(f"'{stage.name}'")
        if places:
            planned = "; ".join(f"{listed(names)} on {processor}" for processor, names in places.items())
            caveats.append(f"Standard elements cannot be placed. The plan for {platform.name} has {planned}.")
        if self.run.streams > 1:
            caveats.append(f"The line is one of the plan's {counted(self.run.streams, 'stream')}.")
        factories = dict.fromkeys(item[0] for chain in self.chains for item in chain)
        caveats += [
            f"{each} needs GStreamer's {PLUGIN_SETS[each]} plugins."
            for each in factories
            if each in PLUGIN_SETS
        ]
        return caveats
