"""One pyneat Graph and its run: the functions that load its models, build it, and send a frame through it."""

from collections.abc import Sequence
from dataclasses import dataclass

from neatviz.graph.edits import unused_name
from neatviz.ops.typecheck import Port
from neatviz.render.programs.neat.models import NeatModel
from neatviz.render.programs.neat.options import FORMAT_NAMES, option_lines
from neatviz.render.programs.neat.source import INDENT, function, literal, literals
from neatviz.render.programs.writing import Names, PlannedStages, comment, described, quoted

_OVERFLOW_POLICIES = {"block": "Block", "keep_latest": "KeepLatest", "drop_incoming": "DropIncoming"}


@dataclass(frozen=True)
class Outlet:
    """One of a graph's named outputs. Several models share one where an output stage joins them."""

    name: str
    models: tuple[NeatModel, ...]

    @property
    def results(self) -> tuple[Port, ...]:
        return tuple(port for model in self.models for port in model.results)


class GraphRun:
    def __init__(self, planned: PlannedStages, models: Sequence[NeatModel], names: Names) -> None:
        self.planned, self.models, self.first = planned, models, models[0]
        self.name = "+".join(model.network.name for model in models)
        self.inlet = "+".join(dict.fromkeys(source for source, _ in self.first.feed))
        self.outlets = self._find_outlets()
        self.variable, self.builder, self.caller = (
            names.new(wanted) for wanted in (f"{self.name}_run", f"build_{self.name}", f"infer_{self.name}")
        )
        self._loaders = {each.network.name: names.new(f"load_{each.network.name}") for each in models}
        self._archives = {
            each.network.name: names.new(f"{each.network.name}_archive".upper()) for each in models
        }

    def _find_outlets(self) -> list[Outlet]:
        """An output stage that takes whole results of this run, and shares them with no stage, names them."""
        groups: dict[str, list[NeatModel]] = {}
        for model in self.models:
            inside = {stage.name for stage in model.stages}
            readers = {each.name: each for name, _ in model.results for each in self.planned.readers[name]}
            match [reader for name, reader in readers.items() if name not in inside]:
                case [reader] if reader.op.role == "output" and set(model.results) <= set(reader.inputs):
                    groups.setdefault(reader.name, []).append(model)
                case _:
                    groups[model.result_name] = [model]
        return [Outlet(name, tuple(models)) for name, models in groups.items()]

    def archive_lines(self) -> list[str]:
        lines = []
        for model in self.models:
            constant = self._archives[model.network.name]
            lines += comment(f"TODO: the archive that SiMa.ai's compiler made of {described(model.network)}.")
            lines.append(f"{constant} = {literal(constant.lower().replace('_archive', '_mpk') + '.tar.gz')}")
        return lines

    def function_lines(self, caveats: list[str]) -> list[str]:
        lines = []
        for model in self.models:
            name = model.network.name
            body = [
                *comment(f"Does {quoted(model.stages)}."),
                *option_lines(self.planned, model, caveats),
                f"return pyneat.Model({self._archives[name]}, options)",
            ]
            lines += function(self._loaders[name], (), body)
        wiring = self._chain() if len(self.models) == 1 else self._branches(caveats)
        lines += function(self.builder, (), [*wiring, *self._run_options(), "return graph.build(options)"])
        return lines + self._caller_lines(caveats)

    def _model_graph(self, variable: str, model: NeatModel, inlet: str, outlet: str) -> list[str]:
        return [
            f"{variable} = pyneat.Graph({literal(model.network.name)})",
            f"{variable}.add(pyneat.nodes.input({literal(inlet)}))",
            f"{variable}.add({self._loaders[model.network.name]}())",
            f"{variable}.add(pyneat.nodes.output({literal(outlet)}))",
        ]

    def _chain(self) -> list[str]:
        return self._model_graph("graph", self.first, self.inlet, self.outlets[0].name)

    def _branches(self, caveats: list[str]) -> list[str]:
        """Graphs are connected where an output of one has the name of an input of the other."""
        taken = {self.inlet, *(outlet.name for outlet in self.outlets)}
        taken |= {model.result_name for model in self.models}
        inlets = {}
        for model in self.models:
            own = (stage.name for stage in model.stages if stage.name not in taken)
            inlets[model.network.name] = inlet = unused_name(taken, next(own, f"{model.network.name}_in"))
            taken.add(inlet)
        lines = [
            f"graph = pyneat.Graph({literal(self.name)})",
            f"source = pyneat.Graph({literal(self.inlet)})",
            f"source.add(pyneat.nodes.input({literal(self.inlet)}))",
            f"branch = pyneat.graphs.branch({literal(self.inlet)}, {literals(inlets.values())})",
            "graph.connect(source, branch)",
        ]
        for outlet in self.outlets:
            joins = len(outlet.models) > 1
            if joins:
                joined = f"{literals(model.result_name for model in outlet.models)}, {literal(outlet.name)}"
                lines += ["", f"join = pyneat.graphs.combine({joined}, pyneat.CombinePolicy.ByFrame)"]
                caveats.append(
                    f"'{outlet.name}' is given the joined tensors of {quoted(each.network for each in outlet.models)} "
                    "as Neat bundles them. The join matches frame ids, which pushed frames are assumed to get."
                )
            for model in outlet.models:
                end = model.result_name if joins else outlet.name
                lines += ["", *self._model_graph("part", model, inlets[model.network.name], end)]
                lines += ["graph.connect(branch, part)", *["graph.connect(part, join)"] * joins]
        return [*lines, ""]

    def _run_options(self) -> list[str]:
        run, queueing = self.planned.route.graph.run, self.first.queueing
        depth, overflow = run.queue_depth, run.overflow
        if queueing:
            depth, overflow = queueing.depth or depth, "keep_latest" if queueing.keeps_latest else overflow
        return [
            "options = pyneat.RunOptions()",
            f"options.queue_depth = {depth}",
            f"options.overflow_policy = pyneat.OverflowPolicy.{_OVERFLOW_POLICIES[overflow]}",
        ]

    def _caller_lines(self, caveats: list[str]) -> list[str]:
        if self.first.takes_picture:
            format = FORMAT_NAMES[self.first.before[0].input_types[0].format or "rgb"]
            arguments = ["picture"]
            pushed = (
                f"[pyneat.Tensor.from_numpy(picture, copy=True, image_format=pyneat.PixelFormat.{format})]"
            )
            if format != "RGB":
                caveats.append(f"The name pyneat.PixelFormat.{format}, for '{self.inlet}', is a guess.")
        else:
            arguments, pushed = (
                ["*arrays"],
                "[pyneat.Tensor.from_numpy(array, copy=True) for array in arrays]",
            )
        body, values = [f"tensors = {pushed}", f"run.push({literal(self.inlet)}, tensors)"], []
        for number, outlet in enumerate(self.outlets, 1):
            pulled = "pulled" if len(self.outlets) == 1 else f"pulled_{number}"
            body.append(f"{pulled} = run.pull_tensors({literal(outlet.name)}, timeout_ms=TIMEOUT_MS)")
            values.append(_unpacked(outlet, pulled))
        if len(values) == 1:
            body.append(f"return {values[0]}")
        else:
            body += ["return (", *(f"{INDENT}{value}," for value in values), ")"]
        return function(self.caller, ["run", *arguments], body)


def _unpacked(outlet: Outlet, pulled: str) -> str:
    """An array for one result, and a list for several."""
    if len(outlet.models) > 1:
        return pulled
    if outlet.models[0].decoder:
        boxes = f"pyneat.decode_bbox({pulled})[0].to_numpy()"
        return boxes if len(outlet.results) == 1 else f"[{boxes}, None]"
    if len(outlet.results) == 1:
        return f"{pulled}[0].to_numpy()"
    return f"[tensor.to_numpy() for tensor in {pulled}]"
