"""What can be dragged on the chip, where it may be dropped, and the edit that a drop makes."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from neatviz.analysis.what_if import pin_step
from neatviz.ops.work import FLOAT_NETWORK, WORK_KINDS
from neatviz.render.chip.blocks import stage_row_id
from neatviz.render.chip.content import stage_rows
from neatviz.render.diagram.content import node_ids, step_title
from neatviz.route.route_graph import RouteGraph, Step
from neatviz.ui.state.actions import set_key
from neatviz.ui.state.workspace import Workspace


@dataclass(frozen=True)
class Handle:
    """A whole step, or one stage of a fused one."""

    step: Step
    stage: str | None
    label: str
    refusals: dict[str, str]  # a sentence for each processor that cannot take it

    def pinned(self, work: Workspace, processor: str) -> Workspace:
        if self.stage:
            return set_key(work, self.stage, "pin", processor)
        return replace(work, graph=pin_step(work.graph, self.step, processor))


def handles(route: RouteGraph) -> dict[str, Handle]:
    """By the id that each has in the chip's drawing."""
    found, ids = {}, node_ids(route)
    for step in (step for step in route.steps if not step.is_transfer):
        causes = {option.processor: option.refusal for option in step.options if not option.cost}
        if step.stages and len(step.operations) > 1:  # its conversions need not go with it
            causes = _stage_causes(route, step, step.stages)
        if step.network_on:  # a pinned model is lowered anew, in float32 if need be
            causes = {
                name: why for name, why in causes.items() if name not in route.platform.able(FLOAT_NETWORK)
            }
        found[ids[step.id]] = Handle(step, None, step_title(route, step), _sentences(route, causes))
        for position, (stage, label) in enumerate(stage_rows(route, step).items()):
            refusals = _sentences(route, _stage_causes(route, step, [stage]))
            found[stage_row_id(ids[step.id], position)] = Handle(step, stage, label, refusals)
    return found


def _stage_causes(route: RouteGraph, step: Step, stages: Collection[str]) -> dict[str, str]:
    """Only the kind of work is known for stages apart from their step. The planner tells of anything further."""
    kinds = [each.work.kind for each in step.operations if each.owner in stages]
    return {
        name: f"it does not do {WORK_KINDS[kind]}"
        for name, processor in route.platform.processors.items()
        for kind in kinds
        if not processor.can_run(kind)
    }


def _sentences(route: RouteGraph, causes: dict[str, str]) -> dict[str, str]:
    return {name: f"Not on {route.platform.label(name)}: {cause}." for name, cause in causes.items()}
