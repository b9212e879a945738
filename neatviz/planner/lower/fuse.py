"""Pass 3: neighbouring operations become one step, where their processor declares such a fusion.

1. A piece of a network takes in the work that its accelerator has absorbed.
2. One step serves all of a model's heads, with the views among them (`all_heads`).
3. Operations in a chain join, in the order of a fusion's `work`.
4. An op with several inputs takes in the steps that feed it (`into`).

Nothing fuses across a tap, a queue or a fan-out. Nor do operations that want different processors (by a pin or by the
platform's preference), that run at different rates, or that have the user's own time or launch.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import networkx as nx

from neatviz.base.units import counted
from neatviz.graph.edits import unused_name
from neatviz.graph.rate import Runs
from neatviz.ops.catalogue import CATALOGUE, declaration
from neatviz.planner.lower.program import Program
from neatviz.platforms.contracts import Fusion
from neatviz.platforms.spec import Platform, Processor
from neatviz.route.operation import Operation
from neatviz.route.route_graph import PassRecord


@dataclass(frozen=True)
class FusedGroup:
    """The operations that run as one step, which may be just one, and the tensors that cross its edge."""

    id: str
    members: tuple[Operation, ...]
    inputs: tuple[int, ...]
    outputs: dict[str, int]
    preferred: tuple[str, ...]

    @cached_property
    def main(self) -> Operation:
        """The first member that does work of its own."""
        return next(member for member in self.members if not member.is_absorbed)

    @property
    def stages(self) -> tuple[str, ...]:
        return tuple(member.owner for member in self.members if not member.inserted)

    @property
    def owner(self) -> str:
        own = (member.owner for member in self.members if not (member.inserted or member.is_absorbed))
        return next(own, self.main.owner)

    @property
    def pinned(self) -> Operation | None:
        return next((member for member in self.members if member.pin), None)

    @property
    def is_view(self) -> bool:
        return len(self.members) == 1 and self.main.op.is_view

    def is_one_step_on(self, processor: Processor) -> bool:
        working = [member for member in self.members if not member.is_absorbed]
        return len(working) == 1 or bool(_covering(processor, working))

    def name_on(self, processor: Processor) -> str:
        """The processor's name for this fusion, or else the keyword of the first op that does any work."""
        working = [member for member in self.members if not member.is_absorbed]
        keywords, kinds = {each.op.keyword for each in working}, {each.work.kind for each in working}
        for name, fusion in _covering(processor, working).items() if len(working) > 1 else ():
            if all(word in (keywords if word in CATALOGUE else kinds) for word in fusion.named_for):
                return name
        return next((member for member in working if not member.op.is_view), working[0]).op.keyword


def step_keyword(name: str) -> str:
    """A step's `op` in JSON: BoxDecode is the op box_decode, and Preproc is preproc."""
    return declared.keyword if (declared := declaration(name)) else name.lower()


def _results_a_frame(operation: Operation) -> Runs:
    """Its runs, or for one that cuts a frame into items, those items: what follows it runs as often."""
    if _makes_items(operation):
        return operation.output_types[0].rate.runs(operation.stage.repeat)
    return operation.repeat


def _makes_items(operation: Operation) -> bool:
    own = operation.op.rate(operation.input_types)
    return any((made.rate.items, made.rate.most) != (own.items, own.most) for made in operation.output_types)


def _covering(processor: Processor, members: Sequence[Operation]) -> dict[str, Fusion]:
    described = [(member.op.keyword, member.work.kind) for member in members]
    return {name: fusion for name, fusion in (processor.fusions or {}).items() if fusion.covers(described)}


def fuse(program: Program, platform: Platform, enabled: bool) -> list[FusedGroup]:
    fuser = _Fuser(program.operations, platform)
    if enabled:
        fuser.join_absorbed()
        fuser.serve_heads_together()
        fuser.join_chains()
        fuser.take_in_feeders()
    return fuser.groups(enabled)


def record_fusion(groups: Sequence[FusedGroup], platform: Platform) -> PassRecord:
    lines = []
    for group in (group for group in groups if len(group.members) > 1):
        name = step_keyword(group.name_on(platform.processors[group.preferred[0]]))
        lines.append(f"{group.id} ({name}): {', '.join(member.id for member in group.members)}")
    operations = counted(sum(len(group.members) for group in groups), "operation")
    return PassRecord("Fuse", f"{operations} became {counted(len(groups), 'step')}.", tuple(lines))


class _Fuser:
    """Operations are given by their position in the program."""

    def __init__(self, operations: Sequence[Operation], platform: Platform) -> None:
        self.operations = operations
        self.platform = platform
        declared = (
            fusion for each in platform.processors.values() for fusion in (each.fusions or {}).values()
        )
        self.fusions = list(dict.fromkeys(declared))
        self.producer = {tensor: i for i, made in enumerate(operations) for tensor in made.outputs.values()}
        self.readers: dict[int, list[int]] = {tensor: [] for tensor in self.producer}
        for index, operation in enumerate(operations):
            for tensor in operation.inputs:
                self.readers[tensor].append(index)
        self.members = [[index] for index in range(len(operations))]  # one shared list for each group

    def _wanted(self, members: Sequence[int], lenient: bool = False) -> list[str]:
        """The processors that suit every member. Lenient, an inserted conversion goes wherever it can."""
        wanted = list(self.platform.processors)
        for member in (self.operations[index] for index in members if not self.operations[index].is_absorbed):
            choose = self.platform.able if lenient and member.inserted else self.platform.preferred
            own = (member.pin,) if member.pin else choose(member.work.kind)
            wanted = [name for name in wanted if name in own]
        return wanted

    def _join(self, indices: Sequence[int], allows: Callable[[Fusion], bool], lenient: bool = False) -> None:
        """Join these operations' groups, if a processor that they all want has a fusion that `allows` it."""
        members = sorted({member for index in indices for member in self.members[index]})
        operations = [self.operations[index] for index in members]
        if len({(each.every, _results_a_frame(each)) for each in operations}) > 1 or any(
            each.time_ms is not None or each.op.queueing or (each.stage.launch and not each.inserted)
            for each in operations
        ):
            return
        for processor in (self.platform.processors[name] for name in self._wanted(members, lenient)):
            can_run = all(processor.can_run(each.work.kind) for each in operations)
            if can_run and any(map(allows, _covering(processor, operations).values())):
                self._merge(members)
                return

    def _merge(self, members: list[int]) -> None:
        for member in members:
            self.members[member] = members

    def join_absorbed(self) -> None:
        for index, operation in enumerate(self.operations):
            makers = {self.producer[tensor] for tensor in operation.inputs}
            if absorbed := sorted(maker for maker in makers if self.operations[maker].is_absorbed):
                self._merge([*absorbed, index])

    def join_chains(self) -> None:
        for index, operation in enumerate(self.operations):
            if len(operation.inputs) == 1 and len(self.readers[operation.inputs[0]]) == 1:
                before = self.producer[operation.inputs[0]]
                pair = (self.operations[before], operation)
                heads_a_chain = pair[0].op.max_inputs == 1 or _makes_items(pair[0])
                if (
                    heads_a_chain
                    and operation.op.max_inputs == 1
                    and not any(each.op.is_view for each in pair)
                ):
                    first, then = (each.work.kind for each in pair)
                    if allowing := [fusion for fusion in self.fusions if fusion.chains(first, then)]:
                        self._join([before, index], allowing.__contains__)

    def serve_heads_together(self) -> None:
        works = dict.fromkeys(fusion.work for fusion in self.fusions if fusion.all_heads)
        for model in (operation for operation in self.operations if operation.op.role == "model"):
            for conversions in (each for work in works for each in self._head_conversions(model, work)):
                if not all(self.operations[index].op.is_view for index in conversions):
                    self._join(conversions, lambda fusion: fusion.all_heads)

    def _head_conversions(self, model: Operation, work: Sequence[str]) -> list[list[int]]:
        """The conversions after a model, in sets that could each be one step.

        A set's members have the same setting: the processor that they want, and their rate. Walking down from the
        model, they also come after equally many changes of setting. Otherwise, where one head goes A, B and another
        B, A, the step for A and the step for B would each wait for the other.
        """
        sets: dict[tuple[int, object], list[int]] = {}
        pending: list[tuple[Operation, int, object]] = [(model, 0, None)]
        while pending:
            before, changes, setting_before = pending.pop()
            for readers in (self.readers[tensor] for tensor in before.outputs.values()):
                reader = self.operations[readers[0]] if len(readers) == 1 else None
                if reader is None or reader.work.kind not in (*work, "view"):
                    continue
                if reader.time_ms is not None or reader.op.queueing:
                    continue
                where = (reader.pin,) if reader.pin else self.platform.preferred(work[-1])
                setting = (where, reader.every, reader.repeat)
                key = (changes + (setting != setting_before), setting)
                sets.setdefault(key, []).append(readers[0])
                if reader.work.kind != work[-1]:
                    pending.append((reader, *key))
        return list(sets.values())

    def take_in_feeders(self) -> None:
        for index, operation in enumerate(self.operations):
            allowing = [fusion for fusion in self.fusions if fusion.into == operation.op.keyword]
            for feeder in dict.fromkeys(self.producer[tensor] for tensor in operation.inputs if allowing):
                if self._outside_readers(self.members[feeder]) == {index}:
                    self._join([feeder, index], allowing.__contains__, lenient=True)

    def _outside_readers(self, members: list[int]) -> set[int]:
        tensors = (tensor for member in members for tensor in self.operations[member].outputs.values())
        return {reader for tensor in tensors for reader in self.readers[tensor]} - set(members)

    def groups(self, fused: bool) -> list[FusedGroup]:
        """The groups, producers first."""
        order: nx.DiGraph[int] = nx.DiGraph()
        order.add_nodes_from(members[0] for members in self.members)
        for tensor, readers in self.readers.items():
            first = self.members[self.producer[tensor]][0]
            order.add_edges_from((first, self.members[i][0]) for i in readers if self.members[i][0] != first)
        groups: dict[str, FusedGroup] = {}
        for first in nx.lexicographical_topological_sort(order):
            working = [
                self.operations[index]
                for index in self.members[first]
                if not self.operations[index].is_absorbed
            ]
            name = next((each.id for each in working if not each.inserted), None)
            name = name or unused_name(groups, (fused and working[0].fused_id) or working[0].id)
            groups[name] = self._group(name, self.members[first])
        return list(groups.values())

    def _group(self, name: str, indices: list[int]) -> FusedGroup:
        members, inside = [self.operations[index] for index in indices], set(indices)
        inputs = [tensor for each in members for tensor in each.inputs if self.producer[tensor] not in inside]
        outputs = [
            (port, tensor)
            for each in members
            for port, tensor in each.outputs.items()
            if not self.readers[tensor] or not inside.issuperset(self.readers[tensor])
        ]
        if sum(not member.is_absorbed for member in members) > 1:
            outputs = [
                ("out" if len(outputs) == 1 else f"out{i}", made) for i, (_, made) in enumerate(outputs)
            ]
        preferred = tuple(self._wanted(indices) or self._wanted(indices, lenient=True))
        return FusedGroup(name, tuple(members), tuple(inputs), dict(outputs), preferred)
