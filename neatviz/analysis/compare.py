"""What changed between two plans. Steps are matched by id, which survives edits."""

from dataclasses import dataclass
from typing import Any

from neatviz.analysis.what_if import change_summary
from neatviz.base.units import format_bytes, format_ms
from neatviz.route.route_graph import RouteGraph, Step


@dataclass(frozen=True)
class Change:
    """`kind` is moved, transfer added, transfer removed, step added, step removed or retimed."""

    kind: str
    name: str
    detail: str


@dataclass(frozen=True)
class Comparison:
    before: RouteGraph
    after: RouteGraph
    changes: tuple[Change, ...]

    @property
    def summary(self) -> str:
        copied = " to ".join(format_bytes(route.transfer_bytes) for route in (self.before, self.after))
        same = self.before.transfer_bytes == self.after.transfer_bytes
        transfers = "The bytes transferred stay the same." if same else f"Transfers go from {copied}."
        if self.before.untimed or self.after.untimed:
            return f"No latency or rate, while a stage is untimed. {transfers}"
        return f"From {format_ms(self.before.latency_ms)} to {change_summary(self.before, self.after)} {transfers}"

    def to_dict(self) -> dict[str, Any]:
        changes = [vars(change) for change in self.changes]
        return {
            "neatviz": 1,
            "before": self.before.to_dict(),
            "after": self.after.to_dict(),
            "changes": changes,
        }


def compare(before: RouteGraph, after: RouteGraph) -> Comparison:
    # A stage may move by joining or leaving a fused step, so stages are followed as well as steps.
    homes = [
        {name: step for step in route.steps for name in step.stages or [step.id]} for route in (before, after)
    ]
    changes = [
        Change("moved", name, f"from {was.resource} to {homes[1][name].resource}")
        for name, was in homes[0].items()
        if name in homes[1] and homes[1][name].resource != was.resource
    ]
    changes += [_presence(before, step, "removed") for step in before.steps if step.id not in after.step]
    changes += [_presence(after, step, "added") for step in after.steps if step.id not in before.step]
    for step in after.steps:
        if (was := before.step.get(step.id)) and _duration(was) != _duration(step):
            changes.append(Change("retimed", step.id, f"from {_duration(was)} to {_duration(step)}"))
    return Comparison(before, after, tuple(changes))


def warnings_of_both(before: RouteGraph, after: RouteGraph) -> list[str]:
    """Each once, with its side unless both plans have it."""
    sides = (("Before", before, after), ("After", after, before))
    lines = (
        warning if warning in other.warnings else f"{side}: {warning}"
        for side, route, other in sides
        for warning in route.warnings
    )
    return list(dict.fromkeys(lines))


def _duration(step: Step) -> str:
    return format_ms(step.end_ms - step.start_ms)


def _presence(route: RouteGraph, step: Step, verb: str) -> Change:
    if not step.is_transfer:
        return Change(f"step {verb}", step.id, f"{step.op} on {step.resource}, {_duration(step)}")
    source, target = route.buffer[step.inputs[0]], route.buffer[step.outputs[0]]
    detail = f"{format_bytes(step.copied_bytes)} from {source.memory} to {target.memory}, {_duration(step)}"
    return Change(f"transfer {verb}", step.id, detail)
