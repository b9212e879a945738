"""Pass 3: neighbouring operations become one step, as Neat fuses them.

1. Picture ops, then a quantise or narrowing cast, then a tessellate: Preproc, QuantTess, CastTess.
2. A detessellate, then a dequantise or widening cast: DetessDequant, DetessCast.
3. One step serves all of a model's heads, and takes in the views among them.
4. BoxDecode takes in that step, and a pack takes in the conversions that feed it.

Nothing fuses across a tap or a fan-out. Nor do operations that want different processors (by a pin or by the
platform's preference), that run at different rates, or that have the user's own time or launch.
"""

from collections.abc import Sequence

import networkx as nx

from neatviz.graph.edits import unused_name
from neatviz.ops.boundary import Detessellate, Tessellate
from neatviz.ops.detection import BoxDecode
from neatviz.ops.model_part import ModelPart
from neatviz.ops.views import Pack
from neatviz.planner.operations import Group, Operation, Program
from neatviz.platforms.spec import Platform

_FOLLOWS = {
    "picture": ("picture", "quantize", "tessellate"),
    "quantize": ("tessellate",),
    "detessellate": ("dequantize",),
}
_AFTER_MODEL = ("view", "detessellate", "dequantize")
_BEFORE_MODEL = ("picture", "quantize", "tessellate")

# How Neat's documentation spells the fused steps.
NEAT_NAMES = {
    name.lower(): name for name in ("Preproc", "QuantTess", "CastTess", "DetessDequant", "DetessCast")
}
NEAT_NAMES["box_decode"] = "BoxDecode"


def fuse(program: Program, platform: Platform, enabled: bool) -> list[Group]:
    fusion = _Fusion(program.operations, platform)
    if enabled:
        fusion.serve_heads_together()
        fusion.join_chains()
        fusion.absorb_feeders()
    return fusion.groups(enabled)


class _Fusion:
    def __init__(self, operations: Sequence[Operation], platform: Platform) -> None:
        self.operations = operations
        self.platform = platform
        self.producer = {tensor: i for i, made in enumerate(operations) for tensor in made.outputs.values()}
        self.readers: dict[int, list[int]] = {tensor: [] for tensor in self.producer}
        for index, operation in enumerate(operations):
            for tensor in operation.inputs:
                self.readers[tensor].append(index)
        self.members = [[index] for index in range(len(operations))]  # one shared list for each group

    def _wanted(self, members: Sequence[int], lenient: bool = False) -> list[str]:
        """The processors that suit every member. Lenient, an inserted conversion goes wherever it can."""
        wanted = list(self.platform.processors)
        for member in (self.operations[index] for index in members):
            choose = self.platform.able if lenient and member.inserted else self.platform.preferred
            own = (member.pin,) if member.pin else choose(member.work.kind)
            wanted = [name for name in wanted if name in own]
        return wanted

    def _join(self, indices: Sequence[int], lenient: bool = False) -> bool:
        members = sorted({member for index in indices for member in self.members[index]})
        operations = [self.operations[index] for index in members]
        if (
            len({(each.stage.every, each.stage.repeat) for each in operations}) > 1
            or any(
                each.time_ms is not None or (each.stage.launch and not each.inserted) for each in operations
            )
            or not (wanted := self._wanted(members, lenient))
            or not all(self.platform.processors[wanted[0]].can_run(each.work.kind) for each in operations)
        ):
            return False
        for member in members:
            self.members[member] = members
        return True

    def join_chains(self) -> None:
        for index, operation in enumerate(self.operations):
            if len(operation.inputs) == 1 and len(self.readers[operation.inputs[0]]) == 1:
                before = self.producer[operation.inputs[0]]
                follows = operation.work.kind in _FOLLOWS.get(self.operations[before].work.kind, ())
                if follows and not any(
                    isinstance(each.op, Pack) for each in (operation, self.operations[before])
                ):
                    self._join([before, index])

    def serve_heads_together(self) -> None:
        for operation in self.operations:
            if isinstance(operation.op, ModelPart):
                for band in self._bands(operation):
                    if not all(self.operations[index].op.is_view for index in band):
                        self._join(band)

    def _bands(self, model: Operation) -> list[list[int]]:
        """The conversions after a model, in sets that are alike and can share a step.

        Each set also lies equally many changes of likeness from the model, so no two can feed each other.
        """
        bands: dict[tuple[int, object], list[int]] = {}
        pending: list[tuple[Operation, int, object]] = [(model, 0, None)]
        while pending:
            before, changes, likeness_before = pending.pop()
            for readers in (self.readers[tensor] for tensor in before.outputs.values()):
                reader = self.operations[readers[0]] if len(readers) == 1 else None
                if reader is None or reader.work.kind not in _AFTER_MODEL or reader.time_ms is not None:
                    continue
                where = (reader.pin,) if reader.pin else self.platform.preferred("dequantize")
                likeness = (where, reader.stage.every, reader.stage.repeat)
                band = (changes + (likeness != likeness_before), likeness)
                bands.setdefault(band, []).append(readers[0])
                if reader.work.kind != "dequantize":
                    pending.append((reader, *band))
        return list(bands.values())

    def absorb_feeders(self) -> None:
        for index, operation in enumerate(self.operations):
            if not isinstance(operation.op, BoxDecode | Pack):
                continue
            kinds = _AFTER_MODEL if isinstance(operation.op, BoxDecode) else _BEFORE_MODEL
            for feeder in dict.fromkeys(self.producer[tensor] for tensor in operation.inputs):
                members = self.members[feeder]
                converts = all(self.operations[member].work.kind in kinds for member in members)
                if converts and self._outside_readers(members) == {index}:
                    self._join([feeder, index], lenient=True)

    def _outside_readers(self, members: list[int]) -> set[int]:
        tensors = (tensor for member in members for tensor in self.operations[member].outputs.values())
        return {reader for tensor in tensors for reader in self.readers[tensor]} - set(members)

    def groups(self, fused: bool) -> list[Group]:
        """The groups, producers first."""
        order: nx.DiGraph[int] = nx.DiGraph()
        order.add_nodes_from(members[0] for members in self.members)
        for tensor, readers in self.readers.items():
            first = self.members[self.producer[tensor]][0]
            order.add_edges_from((first, self.members[i][0]) for i in readers if self.members[i][0] != first)
        groups: dict[str, Group] = {}
        for first in nx.lexicographical_topological_sort(order):
            members = [self.operations[index] for index in self.members[first]]
            name = next((each.id for each in members if not each.inserted), None)
            name = name or unused_name(groups, (fused and members[0].fused_id) or members[0].id)
            groups[name] = self._group(name, self.members[first])
        return list(groups.values())

    def _group(self, name: str, indices: list[int]) -> Group:
        members, inside = [self.operations[index] for index in indices], set(indices)
        inputs = [tensor for each in members for tensor in each.inputs if self.producer[tensor] not in inside]
        outputs = [
            (port, tensor)
            for each in members
            for port, tensor in each.outputs.items()
            if not self.readers[tensor] or not inside.issuperset(self.readers[tensor])
        ]
        if len(members) > 1:
            outputs = [
                ("out" if len(outputs) == 1 else f"out{i}", made) for i, (_, made) in enumerate(outputs)
            ]
        preferred = tuple(self._wanted(indices) or self._wanted(indices, lenient=True))
        return Group(name, _step_op(members), tuple(members), tuple(inputs), dict(outputs), preferred)


def _step_op(members: Sequence[Operation]) -> str:
    """Neat's name for the fused step."""
    if len(members) == 1 or isinstance(members[-1].op, BoxDecode):
        return members[-1].op.keyword
    if any(member.work.kind == "picture" for member in members):
        return "preproc"
    keywords = [member.op.keyword for member in members if not member.op.is_view]
    if Tessellate.keyword in keywords:
        return "quanttess" if "quantize" in keywords else "casttess" if "cast" in keywords else "tessellate"
    if Detessellate.keyword in keywords and "dequantize" in keywords:
        return "detessdequant"
    return "detesscast" if Detessellate.keyword in keywords and "cast" in keywords else keywords[0]
