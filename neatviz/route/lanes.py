"""Numbers the lanes of each processor and link, for drawing."""

from collections import defaultdict
from heapq import heappop, heappush
from typing import Generic, TypeVar

Holder = TypeVar("Holder")


class Lanes(Generic[Holder]):
    """Runs are given in the order that they start, and each takes the lowest lane that is free."""

    def __init__(self) -> None:
        self._free: defaultdict[str, list[int]] = defaultdict(list)  # heaps
        self._busy: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)  # heaps of (end, lane)
        self._last: defaultdict[str, list[tuple[int, Holder]]] = defaultdict(list)  # (end, holder) by lane

    def take(self, resource: str, start_ns: int, busy_ns: int, holder: Holder) -> int:
        free, last = self._free_at(resource, start_ns), self._last[resource]
        lane = heappop(free) if free else len(last)
        last[lane : lane + 1] = [(start_ns + busy_ns, holder)]
        heappush(self._busy[resource], (start_ns + busy_ns, lane))
        return lane

    def freed_at(self, resource: str, time_ns: int) -> list[Holder]:
        """Those that give up a lane just then, where nothing has taken it yet."""
        last = self._last[resource]
        return [
            last[lane][1] for lane in sorted(self._free_at(resource, time_ns)) if last[lane][0] == time_ns
        ]

    def _free_at(self, resource: str, time_ns: int) -> list[int]:
        free, busy = self._free[resource], self._busy[resource]
        while busy and busy[0][0] <= time_ns:
            heappush(free, heappop(busy)[1])
        return free
