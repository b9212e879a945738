"""The whole program: its functions, and the loop that calls them for each frame and measures the runs."""

import builtins
import keyword

from neatviz.base.units import counted
from neatviz.ops.typecheck import TypedStage
from neatviz.render.programs.neat.application import is_left_to_user, stage_function
from neatviz.render.programs.neat.loop import Loop, LoopVariable
from neatviz.render.programs.neat.models import application_stages, find_runs
from neatviz.render.programs.neat.options import TARGETS
from neatviz.render.programs.neat.runs import GraphRun
from neatviz.render.programs.neat.source import function, indented, literal
from neatviz.render.programs.writing import (
    Names,
    PlannedStages,
    WrittenProgram,
    caveat_lines,
    comment,
    described,
    heading,
    inert,
    left_out,
    listed,
)
from neatviz.route.route_graph import RouteGraph

# No text of the user's comes this early, where Python would take 'coding: x' in a comment for an encoding.
_OPENING = '''"""A pyneat program that neatviz wrote from a plan. It has not been run on a board.

Fill in each TODO. Until then, such a function gives zeros or passes its input on.
Each run saves its measurements in a run export, which `neatviz calibrate` reads.
"""
'''
_OWN_NAMES = (
    *("np", "pyneat", "main", "frame", "item", "runs", "run", "path", "scopes", "options"),
    *("graph", "source", "branch", "join", "part", "FRAMES", "WARM_UP", "TIMEOUT_MS"),
)
_WARM_UP_FRAMES = 10
_TIMEOUT_MS = 2000


def pyneat_program(route: RouteGraph) -> WrittenProgram:
    return _ProgramWriter(PlannedStages(route)).write()


class _ProgramWriter:
    def __init__(self, planned: PlannedStages) -> None:
        self.planned, self.route = planned, planned.route
        self.names = Names([*keyword.kwlist, *dir(builtins), *_OWN_NAMES])
        self.variables = {name: self.names.new(name) for name in planned.stages}
        self.runs = [GraphRun(planned, models, self.names) for models in find_runs(planned)]
        self.own_stages = application_stages(planned, [model for run in self.runs for model in run.models])
        self.loop = Loop(self.names)
        self.caveats = self._general_caveats()

    def write(self) -> WrittenProgram:
        runs = {run.first.network.name: run for run in self.runs}
        own = {stage.name for stage in self.own_stages}
        functions = []
        for name, stage in self.planned.stages.items():
            if name in runs:
                functions += self._call_run(runs[name])
            elif name in own:
                functions += self._call_stage(stage)
        caveats = tuple(dict.fromkeys(map(inert, self.caveats)))
        lines = [
            _OPENING,
            *heading(self.route, caveats),
            *(line for caveat in self._platform_caveats() for line in comment(caveat)),
            "",
            "import numpy as np",
            *["import pyneat"] * bool(self.runs),
            "",
            *(line for run in self.runs for line in run.archive_lines()),
            f"FRAMES = {self.route.graph.run.frames}",
            *[f"WARM_UP = {_WARM_UP_FRAMES}  # frames before the measurement starts"] * bool(self.runs),
            *[f"TIMEOUT_MS = {_TIMEOUT_MS}"] * bool(self.runs),
            *functions,
            *function("main", (), self._main()),
            *("", "", 'if __name__ == "__main__":', *indented(["main()"])),
            *caveat_lines(caveats),
        ]
        return WrittenProgram("\n".join(lines) + "\n", caveats)

    def _platform_caveats(self) -> list[str]:
        """A platform that extends Modalix has any name, but still the processors that pyneat places work on."""
        if set(TARGETS) <= set(self.route.platform.processors):
            return []
        return [
            f"pyneat runs only on SiMa.ai's Modalix, and this plan is for {self.route.platform.name}. None of "
            "its placement or times carries over. Plan for modalix-devkit, and export that."
        ]

    def _general_caveats(self) -> list[str]:
        caveats = self._platform_caveats()
        if not self.runs:
            caveats.append(
                "The graph has no model, so the program makes no pyneat call and measures nothing."
            )
        if unwritten := [each for each in self.own_stages if is_left_to_user(each.op)]:
            places = listed(
                f"'{stage.name}' ({stage.op.keyword}, planned on {listed(self.planned.processors(stage))})"
                for stage in unwritten
            )
            caveats.append(
                f"neatviz knows no pyneat call for these, so each is a function to fill in: {places}."
            )
        run = self.route.graph.run
        pace = f" at {run.fps:g} fps" if run.fps else ""
        caveats.append(
            "The program takes one frame of one stream at a time, unpaced, so each step is measured alone and no queue "
            f"fills. The plan overlaps the frames of {counted(run.streams, 'stream')}{pace}."
        )
        return caveats

    def _call_run(self, run: GraphRun) -> list[str]:
        results = [
            LoopVariable(self.variables[outlet.models[0].result_name], outlet.results)
            if len(outlet.models) == 1
            else LoopVariable(self.names.new(f"{outlet.name}_tensors"), outlet.results, is_bundle=True)
            for outlet in run.outlets
        ]
        given = [self.loop.value(port) for port in run.first.feed]
        self.caveats += self.loop.call(run.first.network, run.caller, given, results, run.variable)
        pulled = {port for other in self.runs for model in other.models for port in model.results}
        if pulled.intersection(run.first.feed):
            self.caveats.append(f"'{run.inlet}' reaches '{run.name}' through the application, as a copy.")
        return run.function_lines(self.caveats)

    def _call_stage(self, stage: TypedStage) -> list[str]:
        if stage.op.queueing:
            self.loop.pass_on(stage)
            self.caveats.append(f"Not expressed: {described(stage)}. Only a model's input has a queue.")
            return []
        name = self.names.new(f"{'do' if stage.inputs else 'read'}_{stage.name}")
        ports = tuple((stage.name, port) for port in stage.outputs)
        given = self.loop.arguments(stage.inputs)
        self.caveats += self.loop.call(
            stage, name, given, [LoopVariable(self.variables[stage.name], ports)] * bool(ports)
        )
        self.caveats += left_out(stage, (*type(stage.op).model_fields, "every"))
        parameters = Names()
        return stage_function(stage, name, [parameters.new(value.result.variable) for value in given])

    def _main(self) -> list[str]:
        if not self.runs:
            return ["for frame in range(FRAMES):", *indented(self.loop.lines())]
        exports = ", ".join(f"{literal(run.variable + '.json')}: {run.variable}" for run in self.runs)
        return [
            *(f"{run.variable} = {run.builder}()" for run in self.runs),
            f"runs = {{{exports}}}  # by the file to save",
            "try:",
            "    for frame in range(WARM_UP + FRAMES):",
            "        if frame == WARM_UP:",
            "            scopes = {path: run.start_measurement(True) for path, run in runs.items()}",
            *indented(indented(self.loop.lines())),
            "    for path, run in runs.items():",
            "        run.close_input()",
            "        run.save_json(scopes[path].stop(), path)",
            '        print("Saved", path)',
            "finally:",
            "    for run in runs.values():",
            "        run.close()",
        ]
