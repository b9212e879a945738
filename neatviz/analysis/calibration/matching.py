"""Which step each measured time belongs to: by its name where that tells, and else by its kind of step."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import networkx as nx

from neatviz.base.errors import suggest
from neatviz.base.units import counted
from neatviz.importers.timings.timing import Timing, Timings, Unused, plain_form
from neatviz.route.route_graph import RouteGraph, Step


class Match(NamedTuple):
    timing: Timing
    step: str
    by: str  # the name or the kind that decided it
    is_guess: bool = False


class _Index:
    def __init__(self, route: RouteGraph) -> None:
        self.route = route
        self.by_kind: dict[str, list[Step]] = defaultdict(list)
        self.by_id: dict[str, list[Step]] = defaultdict(list)
        self.by_stage: dict[str, list[Step]] = defaultdict(list)
        for step in route.steps:
            self.by_kind[plain_form(step.op)].append(step)
            self.by_id[step.id.casefold()].append(step)
            stages = [route.graph.stages[name] for name in step.stages]
            names = {step.owner, *step.stages, *(stage.label for stage in stages if stage.label)}
            for name in {name.casefold() for name in names}:
                self.by_stage[name].append(step)

    def ran_on(self, timing: Timing, step: Step) -> bool:
        return step.resource.casefold() in map(str.casefold, timing.processors)

    def named(self, timing: Timing) -> Match | None:
        """A table names a step. In a run export, a node's name may also be that of the steps around its own."""
        for name in timing.names:
            exact = [self.route.step[name]] if name in self.route.step else []
            for steps in (exact, self.by_id.get(name.casefold(), []), self.by_stage.get(name.casefold(), [])):
                if timing.is_per_call:
                    steps = [step for step in steps if self._suits(timing, step)]
                if len(steps) == 1:
                    return Match(timing, steps[0].id, name.casefold())
        return None

    def _suits(self, timing: Timing, step: Step) -> bool:
        if timing.kind in self.by_kind:
            return plain_form(step.op) == timing.kind
        return not timing.processors or self.ran_on(timing, step)


def match(route: RouteGraph, timings: Timings) -> Iterator[Match | Unused]:
    index, matches = _Index(route), list[Match]()
    nameless: dict[str, list[Timing]] = defaultdict(list)
    for timing in timings.rows:
        if found := index.named(timing):
            matches.append(found)
        elif timing.kind in index.by_kind:
            nameless[timing.kind].append(timing)
        else:
            hint = "" if timing.is_per_call else suggest(timing.names[0], route.step)
            yield Unused(timing.title, f"It matches no step. {hint}".strip())
    free = _steps_that_ran(route, timings) - {each.step for each in matches}
    for kind, rows in nameless.items():
        steps = [step for step in index.by_kind[kind] if step.id in free]
        if paired := _paired(index, rows, steps):
            matches += paired
        else:
            counts = (
                f"{counted(len(rows), 'row')} of this kind, for {counted(len(steps), 'step')} without a time"
            )
            ids = ", ".join(step.id for step in index.by_kind[kind][:6])
            yield from (Unused(row.title, f"There are {counts}. Name it as one of: {ids}.") for row in rows)
    yield from _without_shared_steps(matches)


def _steps_that_ran(route: RouteGraph, timings: Timings) -> set[str]:
    """An exported program has a run for each model, whose ends bear the names of the stages there."""
    edges: nx.DiGraph[str] = nx.DiGraph()
    edges.add_nodes_from(route.step)
    edges.add_edges_from(
        (route.buffer[name].producer, step.id) for step in route.steps for name in step.inputs
    )
    firsts, lasts = (
        [step.id for step in route.steps if {step.owner, *step.stages} & set(names)]
        for names in (timings.inputs, timings.outputs)
    )
    steps = set(edges)
    if firsts:
        steps &= set(firsts).union(*(nx.descendants(edges, step) for step in firsts))
    if lasts:
        steps &= set(lasts).union(*(nx.ancestors(edges, step) for step in lasts))
    return steps


def _paired(index: _Index, rows: Sequence[Timing], steps: Sequence[Step]) -> list[Match]:
    """Rows and steps of one kind. Where there are as many of each, the quickest goes with the quickest."""
    if len(steps) > 1:
        steps = [step for step in steps if any(index.ran_on(row, step) for row in rows)] or steps
    is_export = rows[0].is_per_call
    if len(steps) == 1 and (not is_export or len(rows) <= index.route.graph.run.streams):
        return [Match(row, steps[0].id, row.kind) for row in rows]
    if len(steps) != len(rows) or not is_export:
        return []
    pairs = zip(sorted(rows, key=lambda row: row.ms), sorted(steps, key=call_ms), strict=True)
    return [Match(row, step.id, row.kind, is_guess=True) for row, step in pairs]


def call_ms(step: Step) -> float:
    return step.busy_ms / runs_in_a_frame(step)


def runs_in_a_frame(step: Step) -> float:
    """A call on a batch serves several frames, and one frame may need several calls."""
    return float(step.cost.repeat) / (step.cost.batch.size if step.cost.batch else 1) or 1


def _without_shared_steps(matches: Sequence[Match]) -> Iterator[Match | Unused]:
    """Rows for different parts of one step are not samples of it, and they may overlap, so they cannot be added."""
    parts: dict[str, set[tuple[str, str]]] = defaultdict(set)
    for each in matches:
        parts[each.step].add((each.by, each.timing.kind))
    for each in matches:
        if len(parts[each.step]) == 1:
            yield each
        else:
            fix = "Give one time for it, or set 'fuse: false' if its stages ran one by one."
            yield Unused(
                each.timing.title, f"It and another row both belong to the step '{each.step}'. {fix}"
            )
