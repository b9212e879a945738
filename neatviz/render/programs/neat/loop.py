"""The body of the frame loop: one call for each function, on the frames and the crops that the plan gives it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from neatviz.graph.rate import ONCE
from neatviz.ops.base import Op
from neatviz.ops.typecheck import Port, TypedStage
from neatviz.render.programs.neat.source import indented
from neatviz.render.programs.writing import Names


@dataclass(frozen=True)
class LoopVariable:
    """A variable that a call sets. With several ports, it is a list of their arrays."""

    variable: str
    ports: tuple[Port, ...]
    is_bundle: bool = False  # only Neat knows where each port lies in it, so it is passed on whole


@dataclass(frozen=True)
class LoopValue:
    result: LoopVariable
    expression: str
    gates: tuple[str, ...]  # the variables that are None on the frames without it
    is_per_crop: bool  # then it is a list, with an item for each crop


def gives_list(op: Op) -> bool:
    return op.output_rate(ONCE).most > 1


def is_gate(op: Op) -> bool:
    return not gives_list(op) and op.output_rate(ONCE).share < 1


class Loop:
    def __init__(self, names: Names) -> None:
        self._names = names
        self._values: dict[Port, LoopValue] = {}
        self._statements: list[tuple[str, str]] = []  # each after its condition

    def value(self, port: Port) -> LoopValue:
        return self._values[port]

    def arguments(self, ports: Sequence[Port]) -> list[LoopValue]:
        """One for each port, or for all the ports of one variable."""
        arguments = []
        for result, own in groupby(ports, lambda port: self._values[port].result):
            group = tuple(own)
            if result.is_bundle or group == result.ports:
                arguments.append(replace(self._values[group[0]], expression=result.variable))
            else:
                arguments += map(self.value, group)
        return arguments

    def pass_on(self, stage: TypedStage) -> None:
        self._values[stage.name, "out"] = self._values[stage.inputs[0]]

    def call(
        self,
        stage: TypedStage,
        function: str,
        given: Sequence[LoopValue],
        results: Sequence[LoopVariable],
        run: str = "",
    ) -> list[str]:
        """Add the statement, and give any caveat."""
        gates = tuple(dict.fromkeys(gate for value in given for gate in value.gates))
        lists = [value.expression for value in given if value.is_per_crop and stage.op.role != "output"]
        items = {each: self._names.new("each") for each in dict.fromkeys(lists)}
        arguments = [items.get(value.expression, value.expression) for value in given]
        call = f"{function}({', '.join([run, *arguments] if run else arguments)})"
        if items:
            source = lists[0] if len(items) == 1 else f"zip({', '.join(items)})"
            call = f"[{call} for {', '.join(items.values())} in {source}]"
            call = f"sum({call}, [])" if gives_list(stage.op) else call
        conditions = [f"{gate} is not None" for gate in gates]
        every = stage.stage.every
        if every > 1 and not gates:  # frame 0 sets the variables, and skipped frames find the last results
            conditions.append(f"frame % {every} == 0")
        targets = ", ".join(result.variable for result in results)
        self._statements.append((" and ".join(conditions), f"{targets} = {call}" if results else call))
        if is_gate(stage.op) and not items:
            gates += (targets,)
        for result in results:
            self._keep(result, gates, is_per_crop=bool(items) or gives_list(stage.op))
        caveats = []
        if every > 1 and any(value.gates for value in given):
            caveats.append(f"Not expressed for '{stage.name}', which follows a gate: every: {every}.")
        if is_gate(stage.op) and items:
            caveats.append(f"'{stage.name}' is called for each crop, and cannot skip the stages after it.")
        return caveats

    def _keep(self, result: LoopVariable, gates: tuple[str, ...], is_per_crop: bool) -> None:
        for index, port in enumerate(result.ports):
            expression = result.variable
            if len(result.ports) > 1:
                expression = (
                    f"[item[{index}] for item in {expression}]" if is_per_crop else f"{expression}[{index}]"
                )
            self._values[port] = LoopValue(result, expression, gates, is_per_crop)

    def lines(self) -> list[str]:
        lines = []
        for condition, group in groupby(self._statements, lambda statement: statement[0]):
            calls = [call for _, call in group]
            lines += [f"if {condition}:", *indented(calls)] if condition else calls
        return lines
