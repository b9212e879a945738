"""One session's recent plans. Moving a stage, or undoing, finds its plan here and plans nothing."""

import hashlib
import json
from dataclasses import dataclass, field, replace

from neatviz.analysis.verdict import Verdict, judge, judge_quickly
from neatviz.base.errors import NeatvizError
from neatviz.graph.document import to_document
from neatviz.graph.graph import Graph
from neatviz.loading import downloadable_models
from neatviz.networks.zoo import is_downloaded
from neatviz.ops.typecheck import TypeCheck, check_types
from neatviz.planner.plan import plan
from neatviz.planner.searching import before_each_search
from neatviz.route.route_graph import RouteGraph
from neatviz.ui.state.own_files import own_files
from neatviz.ui.state.workspace import Workspace

_PLANS_KEPT = 8


@dataclass(frozen=True)
class Plan:
    key: str
    route: RouteGraph
    verdict: Verdict


@dataclass(frozen=True)
class Status:
    """Where a graph stands. With neither a plan nor an error, it is blank or its search has yet to run."""

    key: str
    typing: TypeCheck
    plan: Plan | None = None
    error: NeatvizError | None = None

    @property
    def awaits_search(self) -> bool:
        return bool(self.typing.stages) and not (self.plan or self.error)


def plan_key(graph: Graph) -> str:
    """Equal for graphs that plan alike, wherever their stages lie on the canvas."""
    weights = [is_downloaded(name) for name in downloadable_models(graph)]
    files = {name: hash(data) for name, data in own_files(graph).items()}  # bytes remember their hash
    content = json.dumps([to_document(replace(graph, layout={})), files, weights], default=str)
    return hashlib.sha256(content.encode()).hexdigest()[:24]


def plan_and_judge(graph: Graph) -> tuple[RouteGraph, Verdict]:
    route = plan(graph)
    return route, judge(route)


@dataclass
class Plans:
    _recent: dict[str, Status] = field(default_factory=dict)
    _last_good: tuple[str, Plan] | None = None

    def status(self, graph: Graph) -> Status:
        """Plan the graph now, unless that takes a search: the page runs that elsewhere, and `keep`s it."""
        key = plan_key(graph)
        return self.keep(self._recent.get(key) or _first_look(key, graph))

    def keep(self, status: Status) -> Status:
        others = [item for item in self._recent.items() if item[0] != status.key]
        self._recent = dict([*others[1 - _PLANS_KEPT :], (status.key, status)])
        return status

    def finish_verdict(self, status: Status) -> bool:
        """Run the long simulations that its verdict still lacks, and say whether there were any."""
        if status.plan is None or status.plan.verdict.is_whole:
            return False
        self.keep(replace(status, plan=replace(status.plan, verdict=judge(status.plan.route))))
        return True

    def shown(self, work: Workspace, status: Status) -> Plan | None:
        """The graph's own plan, or else the last good one of the same document."""
        if status.plan:
            # The route carries its graph into exports, so it takes the present positions and comments.
            current = replace(status.plan, route=replace(status.plan.route, graph=work.graph))
            self._last_good = work.document_id, current
        if self._last_good and self._last_good[0] == work.document_id and work.graph.stages:
            return self._last_good[1]
        return None


class _NeedsSearchError(Exception):
    pass


def _refuse_search() -> None:
    raise _NeedsSearchError


def _first_look(key: str, graph: Graph) -> Status:
    typing = check_types(graph)
    if typing.errors or not graph.stages:
        return Status(key, typing, error=next(iter(typing.errors.values()), None))
    try:
        with before_each_search(_refuse_search):
            route = plan(graph)
        return Status(key, typing, Plan(key, route, judge_quickly(route)))
    except _NeedsSearchError:
        return Status(key, typing)
    except NeatvizError as error:
        return Status(key, typing, error=error)
