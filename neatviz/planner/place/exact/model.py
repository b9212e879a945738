"""A Problem as a CP-SAT model: a processor for each job, and a home and transfers for each value.

Without `limit_memory` it ignores memories' capacity and bandwidth. That is a relaxation: its bound always holds,
and its answer is the optimum whenever the scheduler finds that the memories do not bind.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from ortools.sat.python import cp_model
from ortools.sat.python.cp_model import IntVar, LinearExpr

from neatviz.graph.rate import Every
from neatviz.planner.place.problem import Copy, Placement, Problem
from neatviz.planner.place.rules import longest_path_first
from neatviz.planner.place.schedule import Item, Schedule, traffic_ns
from neatviz.platforms.arithmetic import Cost
from neatviz.platforms.costs import transfer_cost
from neatviz.platforms.spec import Link


@dataclass(frozen=True)
class Use:
    """A job or a transfer on a resource, if its literal is chosen."""

    item: Item
    resource: str
    cost: Cost
    every: Every
    chosen: IntVar
    link: Link | None = None


class PlacementModel:
    def __init__(self, problem: Problem, limit_memory: bool) -> None:
        self.problem, self.platform, self.limit_memory = problem, problem.platform, limit_memory
        self.model = cp_model.CpModel()
        self.runs: dict[int, dict[str, IntVar]] = {}
        self.homes: dict[int, dict[str, IntVar]] = {}
        self.reads: dict[tuple[int, int], dict[str, IntVar]] = {}  # by value and reader, then memory
        self.uses: dict[Item, list[Use]] = {}
        self.present: dict[Copy, LinearExpr] = {}
        self.sources: dict[Copy, list[tuple[str, IntVar, IntVar]]] = {}  # from where, given a home and a link
        self.starts: dict[Item, IntVar] = {}
        self.may_crawl = False  # it has intervals of no fixed length
        for index, job in problem.jobs.items():
            self.runs[index] = self._one_of(list(job.costs))
            self.uses[index] = [
                Use(index, name, job.costs[name], job.every, chosen)
                for name, chosen in self.runs[index].items()
            ]
        for value in problem.values:
            if limit_memory or not self._never_travels(value):
                self._add_value(value)

    def _one_of(self, names: list[str]) -> dict[str, IntVar]:
        literals = {name: self.model.new_bool_var("") for name in names}
        self.model.add_exactly_one(literals.values())
        return literals

    def _never_travels(self, value: int) -> bool:
        """Whether some memory suits its writer and all of its readers, wherever they run."""
        problem, own = self.problem, self.problem.values[value]
        viewed = any(
            problem.values[made].view_of == value for r in own.readers for made in problem.jobs[r].outputs
        )
        suited = set(self.platform.memories)
        for name in problem.jobs[own.producer].costs:
            suited &= set(problem.homes(value, name))
        for name in (name for reader in own.readers for name in problem.jobs[reader].costs):
            suited &= set(self.platform.processors[name].memories)
        return bool(suited) and own.view_of is None and not viewed

    def _memory_for(self, job: int, choices: dict[str, tuple[str, ...]]) -> dict[str, IntVar]:
        """A literal for each memory, of which one is chosen that the job's processor allows."""
        memories = list(dict.fromkeys(memory for own in choices.values() for memory in own))
        if all(len(own) == 1 for own in choices.values()) and len(memories) == len(choices):
            return {choices[name][0]: chosen for name, chosen in self.runs[job].items()}
        literals = self._one_of(memories)
        for name, chosen in self.runs[job].items():
            self.model.add_bool_or([~chosen, *(literals[memory] for memory in choices[name])])
        return literals

    def _add_value(self, value: int) -> None:
        own, processors = self.problem.values[value], self.platform.processors
        if (own.view_of, own.producer) in self.reads and own.view_of is not None:
            homes = self.reads[own.view_of, own.producer]
        else:
            writers = self.runs[own.producer]
            homes = self._memory_for(
                own.producer, {name: self.problem.homes(value, name) for name in writers}
            )
        self.homes[value] = homes
        for reader in own.readers:
            choices = {name: processors[name].memories for name in self.runs[reader]}
            self.reads[value, reader] = self._memory_for(reader, choices)
        wanted = {memory for reader in own.readers for memory in self.reads[value, reader]}
        paths = self.problem.wiring.paths
        targets = {to for home in homes for end in wanted for _, to in paths[home].get(end, ())}
        for memory in self.platform.memories:
            if memory in targets:
                self._add_transfer((value, memory))
            here = [homes[memory]] if memory in homes else []
            present = LinearExpr.sum(here + [use.chosen for use in self.uses.get((value, memory), ())])
            self.present[value, memory] = present
            if memory in targets:
                self.model.add(present <= 1)
        for memory in self.platform.memories:
            for source, home, link in self.sources.get((value, memory), ()):
                if homes.get(source) is not home:  # a relay
                    self.model.add(self.present[value, source] >= 1).only_enforce_if(home, link)
        for reader in own.readers:
            for memory, read in self.reads[value, reader].items():
                self.model.add(self.present[value, memory] >= read)

    def _add_transfer(self, copy: Copy) -> None:
        value, target = copy
        own, wiring = self.problem.values[value], self.problem.wiring
        last_hops = {home: path[-1] for home in self.homes[value] if (path := wiring.paths[home].get(target))}
        links = {link.name: link for hop in last_hops.values() for link in wiring.links[hop]}
        self.uses[copy], self.sources[copy] = [], []
        for link in links.values():
            chosen = self.model.new_bool_var("")
            cost = transfer_cost(self.platform, link, own.item_bytes, own.items)
            self.uses[copy].append(Use(copy, link.resource, cost, own.every, chosen, link))
            served = [home for home, hop in last_hops.items() if link.carries(*hop)]
            self.model.add_bool_or([~chosen, *(self.homes[value][home] for home in served)])
            self.sources[copy] += [(last_hops[home][0], self.homes[value][home], chosen) for home in served]

    def all_uses(self) -> Iterator[Use]:
        return (use for uses in self.uses.values() for use in uses)

    def memory_traffic(self) -> Iterator[tuple[str, int, Every, IntVar]]:
        """Each access that may load a memory's bandwidth: the memory, its time, how often, and its literal."""
        jobs, values = self.problem.jobs, self.problem.values
        accesses = [
            (memory, jobs[job].accessed_bytes[value], jobs[job].every, chosen)
            for (value, job), literals in [
                *self.reads.items(),
                *(((value, values[value].producer), homes) for value, homes in self.homes.items()),
            ]
            for memory, chosen in literals.items()
        ]
        for index, job in jobs.items():
            for name, chosen in self.runs[index].items():
                if weights_in := self.platform.processors[name].weights_in:
                    accesses.append((weights_in, job.weight_bytes[name], job.every, chosen))
        for (value, target), ways in self.sources.items():
            for source, home, link in ways:
                both = self.model.new_bool_var("")
                self.model.add_bool_or([~home, ~link, both])
                accesses += [
                    (end, values[value].frame_bytes, values[value].every, both) for end in (source, target)
                ]
        for memory, size_bytes, every, chosen in accesses:
            for owner, time in traffic_ns(self.platform, [(memory, size_bytes)]).items():
                yield owner, time, every, chosen

    def hint(self, seed: Schedule) -> None:
        for index, literals in self.runs.items():
            for name, chosen in literals.items():
                self.model.add_hint(chosen, name == seed.placement.processors[index])

    def placement(self, solver: cp_model.CpSolver) -> Placement:
        def pick(literals: dict[str, IntVar]) -> str:
            return next(name for name, literal in literals.items() if solver.boolean_value(literal))

        processors = {index: pick(literals) for index, literals in self.runs.items()}
        homes = {value: pick(literals) for value, literals in self.homes.items()}
        reads = {key: pick(literals) for key, literals in self.reads.items()}
        links = {
            use.item: use.link
            for use in self.all_uses()
            if use.link and isinstance(use.item, tuple) and solver.boolean_value(use.chosen)
        }
        if not self.starts:
            return Placement(processors, longest_path_first(self.problem, processors), homes, reads, links)
        # Equal starts keep their order, so producers must come first: each job, then its outputs' transfers.
        order: list[Item] = []
        for index, job in self.problem.jobs.items():
            copies = ((value, memory) for value in job.outputs for memory in self.platform.memories)
            order += [index, *(copy for copy in copies if copy in links)]
        order.sort(key=lambda item: solver.value(self.starts[item]))
        return Placement(processors, order, homes, reads, links)
