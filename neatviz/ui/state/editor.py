"""One session's editor: the work, its history, the selection, and earlier work that was put aside."""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from neatviz.base.errors import NeatvizError
from neatviz.graph.graph import Graph
from neatviz.route.route_graph import RouteGraph, Step
from neatviz.ui.state.fitting import fit_new_stages
from neatviz.ui.state.own_files import own_files, with_files
from neatviz.ui.state.workspace import Workspace, with_renames_followed, with_source, with_typing

MAX_UNDO_STEPS = 200
MAX_EARLIER = 10


@dataclass
class Editor:
    work: Workspace
    past: deque[Workspace] = field(default_factory=lambda: deque(maxlen=MAX_UNDO_STEPS))
    future: list[Workspace] = field(default_factory=list)
    earlier: list[Workspace] = field(default_factory=list)  # newest first
    chosen_stages: tuple[str, ...] = ()
    chosen_step: str | None = None  # only where the selection was made by its step
    notice: str | None = None  # why the last edit was refused
    _spell: str | None = None  # the last spell of typing that changed the work
    _typed_work: Workspace | None = None  # and what it changed it to

    @property
    def graph(self) -> Graph:
        return self.work.graph

    def change(self, work: Workspace) -> None:
        """Make `work` the current one, as one undo step."""
        self.notice = None
        if not work.same_as(self.work) or own_files(work.graph) != own_files(self.graph):
            self.past.append(self.work)
            self._turn_to(with_renames_followed(self.work, fit_new_stages(work)))
            self.future = []

    def _turn_to(self, work: Workspace) -> None:
        """A selected stage stays selected under a new name."""
        self.chosen_stages = tuple(work.stage_name(self.work.stage_id(name)) for name in self.chosen_stages)
        self.work = work

    def attempt(self, edit: Callable[[Workspace], Workspace]) -> bool:
        """Make an edit, or leave the work as it is and say why in `notice`."""
        try:
            self.change(edit(self.work))
        except NeatvizError as error:
            self.notice = error.message
        return self.notice is None

    def open(self, work: Workspace) -> None:
        """Turn to another document. Undo brings the present one back, and so does `earlier`."""
        before = self.work
        self.change(replace(work, graph=with_files(work.graph, own_files(work.graph))))
        self.put_aside(before)
        self.select(())

    def take(self, work: Workspace) -> None:
        """An edit of the present document, or else another one."""
        (self.change if work.document_id == self.work.document_id else self.open)(work)

    @property
    def is_as_typed(self) -> bool:
        """Whether the last change was typing in Source."""
        return self._typed_work is self.work

    def take_typing(self, base: str, typed: str, spell: str) -> None:
        """Apply what was typed over `base`. All of one `spell` is one undo step, however often it pauses."""
        work = with_typing(self.work, base, typed)
        goes_on = self.is_as_typed and spell == self._spell
        if goes_on and work.document_id != self.work.document_id:
            # A launch line replaces the work as it was before the spell, not what was left of it at a pause.
            self.work, goes_on = self.past.pop(), False
            work = with_source(self.work, typed)
        before = self.work
        self.take(work)
        if self.work is not before:
            self._spell, self._typed_work = spell, self.work
            if goes_on:
                self.past.pop()

    def put_aside(self, work: Workspace) -> None:
        kept = [work] if work.is_worth_keeping else []
        kept += [other for other in self.earlier if not other.same_as(work)]
        self.earlier = [other for other in kept if not other.same_as(self.work)][:MAX_EARLIER]

    def undo(self) -> None:
        if self.past:
            self.future.append(self.work)
            self._travel_to(self.past.pop())

    def redo(self) -> None:
        if self.future:
            self.past.append(self.work)
            self._travel_to(self.future.pop())

    def _travel_to(self, work: Workspace) -> None:
        before, self.notice = self.work, None
        self._turn_to(work)
        if before.document_id != work.document_id:
            self.put_aside(before)

    @property
    def selection(self) -> tuple[str, ...]:
        return tuple(name for name in self.chosen_stages if name in self.graph.stages)

    def select(self, stages: Iterable[str]) -> None:
        self.chosen_stages, self.chosen_step, self.notice = tuple(stages), None, None

    def select_step(self, step: Step | None) -> None:
        self.select((step.stages or (step.owner,)) if step else ())
        self.chosen_step = step.id if step else None

    def selected_steps(self, route: RouteGraph) -> list[Step]:
        """The step that was clicked, or else the one that does the most for each selected stage."""
        if self.chosen_step and self.chosen_step in route.step and self.selection:
            return [route.step[self.chosen_step]]
        steps = main_steps(route)
        return list({steps[name].id: steps[name] for name in self.selection if name in steps}.values())


def main_steps(route: RouteGraph) -> dict[str, Step]:
    """For each stage, the longest of the steps that run it. A model may have several."""
    by_time = sorted(route.steps, key=lambda step: step.cost.total_ns)
    return {name: step for step in by_time for name in step.stages}
