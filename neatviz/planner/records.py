"""What each pass did, in words, so that a reader can step through the planner."""

from collections.abc import Mapping, Sequence

from neatviz.graph.units import counted, format_bytes, format_ms
from neatviz.ops.inference import TypedStage
from neatviz.planner.operations import Group, Program
from neatviz.planner.route import Buffer, PassRecord, Step


def record_passes(
    stages: Mapping[str, TypedStage],
    program: Program,
    groups: Sequence[Group],
    steps: Sequence[Step],
    buffers: Sequence[Buffer],
) -> tuple[PassRecord, ...]:
    types = [
        f"{name}.{port}: {output}" for name, typed in stages.items() for port, output in typed.outputs.items()
    ]
    inserted = [f"{each.id}: {each.purpose}" for each in program.operations if each.purpose]
    fused = [
        f"{group.id} ({group.op}): {', '.join(member.id for member in group.members)}"
        for group in groups
        if len(group.members) > 1
    ]
    placed = [
        f"{step.id} on {step.resource}, {format_ms(step.start_ms)} to {format_ms(step.end_ms)}"
        for step in steps
        if not step.is_transfer
    ]
    transfers = [f"{step.id}: {step.reason}" for step in steps if step.is_transfer]
    homes = [
        f"{b.id}: {format_bytes(b.size_bytes)} at {b.offset_bytes:,} in {b.memory}/{b.segment}, {b.policy}"
        for b in buffers
    ]
    segments = counted(len({(buffer.memory, buffer.segment) for buffer in buffers}), "segment")
    checks = "every stage runs once; pins hold; inputs arrive in time; lanes and memories are not overfull"
    return tuple(
        PassRecord(name, summary, tuple(lines))
        for name, summary, lines in (
            ("Infer types", f"Each stage's shape rule gave {counted(len(types), 'output')} a type.", types),
            (
                "Insert conversions",
                f"The stages' contracts called for {counted(len(inserted), 'addition')}.",
                inserted,
            ),
            (
                "Fuse",
                f"{counted(len(program.operations), 'operation')} became {counted(len(groups), 'step')}.",
                fused,
            ),
            ("Place and order", "Each step got a processor and a turn on it.", placed),
            (
                "Insert transfers",
                f"{counted(len(transfers), 'buffer')} had no memory shared with a reader.",
                transfers,
            ),
            ("Assign segments", f"{counted(len(buffers), 'buffer')} went into {segments}.", homes),
            ("Check", "An independent checker found no fault.", checks.split("; ")),
        )
    )
