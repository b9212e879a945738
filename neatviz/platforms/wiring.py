"""How a buffer gets from the memory where it was written to the processors that read it.

A copy goes from the buffer's home straight over a link. Where no link joins the two memories, it follows
the chain with the fewest hops. A memory receives a buffer once, however many readers it serves.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise, permutations

import networkx as nx

from neatviz.platforms.costs import transfer_cost
from neatviz.platforms.spec import Link, Platform

Hop = tuple[str, str]  # from one memory to another


@dataclass(frozen=True)
class Delivery:
    """The memory that each processor reads, and the hops that bring the buffer there, in order."""

    reads: dict[str, str]
    hops: tuple[Hop, ...]


class Wiring:
    def __init__(self, platform: Platform) -> None:
        self.platform = platform
        self.links: dict[Hop, list[Link]] = {}
        for link in platform.links:
            for hop in permutations(dict.fromkeys(link.between), 2):
                if link.carries(*hop):
                    self.links.setdefault(hop, []).append(link)
        self._hop_ns: dict[tuple[Hop, int], int] = {}
        self._least_ns: dict[tuple[tuple[str, ...], str, int], int | None] = {}
        joined: nx.DiGraph[str] = nx.DiGraph()
        joined.add_nodes_from(platform.memories)
        # Each hop outweighs any time, which only breaks ties.
        joined.add_weighted_edges_from((*hop, 10**18 + self.hop_ns(hop, 10**6)) for hop in self.links)
        self.paths: dict[str, dict[str, list[Hop]]] = {
            home: {target: list(pairwise(path)) for target, path in paths.items()}
            for home, paths in nx.all_pairs_dijkstra_path(joined)
        }
        self._deliveries: dict[tuple[str, tuple[str, ...], int], Delivery | None] = {}

    def hop_ns(self, hop: Hop, size_bytes: int) -> int:
        if (key := (hop, size_bytes)) not in self._hop_ns:
            costs = (transfer_cost(self.platform, link, size_bytes) for link in self.links[hop])
            self._hop_ns[key] = min(cost.total_ns for cost in costs)
        return self._hop_ns[key]

    def least_ns(self, homes: tuple[str, ...], reader: str, size_bytes: int) -> int | None:
        """The quickest that a buffer in any of these memories can reach a processor over idle links, if it can."""
        if (key := (homes, reader, size_bytes)) not in self._least_ns:
            targets = self.platform.processors[reader].memories
            paths = (self.paths[home][to] for home in homes for to in targets if to in self.paths[home])
            times = (sum(self.hop_ns(hop, size_bytes) for hop in path) for path in paths)
            self._least_ns[key] = min(times, default=None)
        return self._least_ns[key]

    def holds(self, memory: str, size_bytes: int) -> bool:
        capacity = self.platform.memories[memory].capacity_bytes
        return capacity is None or size_bytes <= capacity

    def deliver(self, home: str, readers: Iterable[str], size_bytes: int) -> Delivery | None:
        """The fewest copies that let these processors read a buffer, or None if one cannot be reached."""
        key = (home, tuple(sorted(set(readers))), size_bytes)
        if key not in self._deliveries:
            self._deliveries[key] = self._deliver(*key)
        return self._deliveries[key]

    def _deliver(self, home: str, readers: tuple[str, ...], size_bytes: int) -> Delivery | None:
        reach = {reader: self.platform.processors[reader].memories for reader in readers}
        holding, hops, reads = [home], [], {}
        for reader in sorted(readers, key=lambda reader: len(reach[reader])):
            targets = [memory for memory in reach[reader] if memory in self.paths[home]]
            if not targets:
                return None
            if not any(memory in holding for memory in targets):
                target = min(
                    targets,
                    key=lambda memory: (
                        not self.holds(memory, size_bytes),
                        sum(to not in holding for _, to in self.paths[home][memory]),
                        -sum(memory in memories for memories in reach.values()),
                        sum(self.hop_ns(hop, size_bytes) for hop in self.paths[home][memory]),
                    ),
                )
                hops += [hop for hop in self.paths[home][target] if hop[1] not in holding]
                holding = [home, *(to for _, to in hops)]
            reads[reader] = next(memory for memory in holding if memory in targets)
        return Delivery(reads, tuple(hops))
