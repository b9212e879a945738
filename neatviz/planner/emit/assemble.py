"""A schedule and its segments, written out as the steps and buffers of a RouteGraph."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

from neatviz.base.units import counted, format_bytes, format_ms
from neatviz.graph.edits import unused_name
from neatviz.graph.graph import safe_name
from neatviz.graph.tensor import ITEM_BYTES
from neatviz.ops.base import Strides
from neatviz.planner.emit.reasons import out_of_room, step_reason, transfer_reason
from neatviz.planner.emit.segments import Address, FragmentedError, assign_segments, lifetimes
from neatviz.planner.lower.fuse import FusedGroup, step_keyword
from neatviz.planner.place.choices import Choices
from neatviz.planner.place.problem import Copy, Problem
from neatviz.planner.place.schedule import Item, Schedule, Slot
from neatviz.platforms.certainty import step_certainty, transfer_certainty
from neatviz.route.lanes import Lanes
from neatviz.route.route_graph import POLICIES, Buffer, PassRecord, Step


@dataclass(frozen=True)
class Emitted:
    steps: tuple[Step, ...]
    buffers: tuple[Buffer, ...]

    def records(self) -> tuple[PassRecord, ...]:
        placed = tuple(
            f"{step.id} on {step.resource}, {format_ms(step.start_ms)} to {format_ms(step.end_ms)}"
            for step in self.steps
            if not step.is_transfer
        )
        transfers = tuple(f"{step.id}: {step.reason}" for step in self.steps if step.is_transfer)
        homes = tuple(
            f"{b.id}: {format_bytes(b.size_bytes)} at {b.offset_bytes:,} in {b.memory}/{b.segment}, {b.policy}"
            for b in self.buffers
        )
        segments = counted(len({(buffer.memory, buffer.segment) for buffer in self.buffers}), "segment")
        unshared = f"{counted(len(transfers), 'buffer')} had no memory shared with a reader."
        return (
            PassRecord("Place and order", "Each step got a processor and a turn on it.", placed),
            PassRecord("Insert transfers", unshared, transfers),
            PassRecord("Assign segments", f"{counted(len(homes), 'buffer')} went into {segments}.", homes),
        )


def assemble(problem: Problem, plan: Schedule, choices: Choices, strategy: str) -> Emitted:
    assembly = _Assembly(problem, plan, choices)
    try:
        buffers = assembly.buffers()
    except FragmentedError as error:
        raise out_of_room(problem, error.memory, error.needed_bytes) from None
    steps = tuple(assembly.step(slot, buffers, strategy) for slot in plan.slots)
    return Emitted(steps, tuple(buffers.values()))


class _Assembly:
    def __init__(self, problem: Problem, plan: Schedule, choices: Choices) -> None:
        self.problem, self.plan, self.choices = problem, plan, choices
        self.step_ids: dict[Item, str] = {index: group.id for index, group in enumerate(choices.groups)}
        self.buffer_ids: dict[Copy, str] = {}
        self.readers: dict[Copy, list[Slot]] = {}
        self.lanes, self.critical = _lanes_and_critical_path(plan)
        taken = set(self.step_ids.values())
        for slot in plan.slots:
            ports = ["out"]
            if isinstance(slot.item, int):
                ports = list(choices.groups[slot.item].outputs)
            else:
                self.step_ids[slot.item] = unused_name(taken, self._transfer_id(slot.item))
                taken.add(self.step_ids[slot.item])
            for port, copy in zip(ports, slot.writes, strict=True):
                self.buffer_ids[copy], self.readers[copy] = f"{self.step_ids[slot.item]}.{port}", []
            for copy in slot.reads:
                self.readers[copy].append(slot)

    def _maker(self, value: int) -> FusedGroup:
        return self.choices.groups[self.problem.values[value].producer]

    def _transfer_id(self, copy: Copy) -> str:
        group = self._maker(copy[0])
        stage, _, role = group.id.partition(":")
        port = next(port for port, value in group.outputs.items() if value == copy[0])
        parts = [role, port if len(group.outputs) > 1 else "", "to", safe_name(copy[1])]
        return f"{stage}:{'_'.join(filter(None, parts))}"

    def _role(self, slot: Slot, copy: Copy) -> str:
        def is_accelerated(user: Slot) -> bool:
            return isinstance(user.item, int) and self.choices.groups[user.item].main.work.is_accelerated

        if any(map(is_accelerated, self.readers[copy])):
            return "model_input"
        if is_accelerated(slot):
            return "model_output"
        is_source = not slot.reads or self._maker(copy[0]).main.op.role == "decoder"
        return "source" if is_source else "default"

    def _policy(self, slot: Slot, copy: Copy, is_view: bool) -> str:
        if any(reader.link for reader in self.readers[copy]):
            return "copied"
        if is_view:
            return "in_place"
        processors = {
            user.resource for user in (slot, *self.readers[copy]) if user.link is None or user.link.by
        }
        return "shared" if len(processors) > 1 else "private"

    def buffers(self) -> dict[str, Buffer]:
        types = self.choices.types
        roles = {copy: self._role(slot, copy) for slot in self.plan.slots for copy in slot.writes}
        alignments = {value: ITEM_BYTES[types[value].dtype] for value in self.problem.values}
        addresses = assign_segments(self.problem, lifetimes(self.problem, self.plan, alignments), roles)
        buffers = {}
        strides: dict[Copy, Strides] = {}  # of views
        for slot in self.plan.slots:
            is_view = isinstance(slot.item, int) and self.choices.groups[slot.item].is_view
            if is_view:
                self._address_views(slot, addresses, strides)
            for copy in slot.writes:
                buffers[self.buffer_ids[copy]] = Buffer(
                    self.buffer_ids[copy],
                    types[copy[0]],
                    copy[1],
                    addresses[copy].segment,
                    addresses[copy].offset_bytes,
                    self._policy(slot, copy, is_view),
                    view_of=self.buffer_ids[slot.reads[0]] if is_view else None,
                    producer=self.step_ids[slot.item],
                    readers=tuple(self.step_ids[reader.item] for reader in self.readers[copy]),
                    tensor=copy[0],
                )
        return buffers

    def _address_views(
        self, slot: Slot, addresses: dict[Copy, Address], strides: dict[Copy, Strides]
    ) -> None:
        view, viewed = self._maker(slot.writes[0][0]).main, slot.reads[0]
        given_strides = strides.get(viewed, view.input_types[0].strides)
        windows = view.op.windows(view.input_types, view.output_types, given_strides)
        for copy, window in zip(slot.writes, windows, strict=True):
            start = addresses[viewed]
            addresses[copy] = replace(start, offset_bytes=start.offset_bytes + window.offset_bytes)
            strides[copy] = window.strides

    def _accessed_bytes(self, slot: Slot, copy: Copy) -> int:
        if isinstance(slot.item, int):
            return self.problem.jobs[slot.item].accessed_bytes[copy[0]]
        return self.problem.values[copy[0]].frame_bytes

    def step(self, slot: Slot, buffers: Mapping[str, Buffer], strategy: str) -> Step:
        outputs = tuple(self.buffer_ids[copy] for copy in slot.writes)
        policies = {buffers[output].policy for output in outputs}
        by_link = slot.link is not None and slot.link.by is None
        inputs = tuple(self.buffer_ids[copy] for copy in slot.reads)
        step = partial(
            Step,
            self.step_ids[slot.item],
            processor=None if by_link else slot.resource,
            link=slot.resource if by_link else None,
            segment_policy=next((policy for policy in POLICIES if policy in policies), "private"),
            inputs=inputs,
            outputs=outputs,
            start_ns=slot.start_ns,
            cost=slot.cost,
            every=slot.every,
            critical=slot.item in self.critical,
            lane=self.lanes.get(slot.item, 0),
            accessed_bytes={
                self.buffer_ids[copy]: self._accessed_bytes(slot, copy) for copy in slot.reads + slot.writes
            },
            after=tuple(self.step_ids[item] for item in slot.after),
            traffic_ns=slot.traffic_ns,
        )
        platform = self.problem.platform
        if not isinstance(slot.item, int):
            assert slot.link
            readers = list(dict.fromkeys(user.resource for user in self.readers[slot.item] if not user.link))
            return step(
                op="transfer",
                stages=(),
                owner=self._maker(slot.item[0]).owner,
                conversion="transfer",
                reason=transfer_reason(self.problem, self.plan, slot, inputs[0], readers),
                certainty=transfer_certainty(platform, slot.link, slot.cost),
            )
        group, demand = self.choices.groups[slot.item], self.choices.demands[slot.item]
        processor = platform.processors[slot.resource]
        name = group.name_on(processor)
        return step(
            op=step_keyword(name),
            fusion=name if len(group.members) > 1 else None,
            stages=group.stages,
            owner=group.owner,
            conversion=_conversion(group),
            reason=step_reason(self.problem, self.plan, slot, group, strategy),
            pinned=group.pinned is not None,
            options=self.choices.options[slot.item],
            demand=demand,
            certainty=step_certainty(platform, slot.resource, demand, slot.cost),
            network_on=processor if group.main.op.role == "model" else None,
            operations=group.members,
        )


def _conversion(group: FusedGroup) -> str | None:
    """The costliest conversion among its members, if converting is all that it does."""
    kinds = {member.op.conversion for member in group.members}
    return (
        None if None in kinds else next(k for k in ("convert", "pack", "view", "reinterpret") if k in kinds)
    )


def _lanes_and_critical_path(plan: Schedule) -> tuple[dict[Item, int], set[Item]]:
    """Number the lanes, and find one chain of slots, each waiting for the last, from start to finish."""
    ends_ns = {slot.item: slot.end_ns for slot in plan.slots}
    writers = {copy: slot.item for slot in plan.slots for copy in slot.writes}
    lanes = Lanes[Item]()
    numbers: dict[Item, int] = {}
    waited_for: dict[Item, Item] = {}
    for slot in plan.slots:
        before = (*(writers[copy] for copy in slot.reads), *slot.after)
        blockers = [item for item in before if ends_ns[item] == slot.start_ns]
        if slot.cost.busy_ns:
            blockers = blockers or lanes.freed_at(slot.resource, slot.start_ns)
            numbers[slot.item] = lanes.take(slot.resource, slot.start_ns, slot.cost.busy_ns, slot.item)
        if blockers:
            waited_for[slot.item] = blockers[0]
    critical = [max(reversed(ends_ns), key=ends_ns.__getitem__)]
    while critical[-1] in waited_for:
        critical.append(waited_for[critical[-1]])
    return numbers, set(critical)
