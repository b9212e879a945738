"""Numbers the lanes of each processor and link, for drawing."""

from typing import Generic, TypeVar

Holder = TypeVar("Holder")


class Lanes(Generic[Holder]):
    """Runs are given in the order that they start, and each takes the lowest lane that is free."""

    def __init__(self) -> None:
        self._held: dict[str, list[tuple[int, Holder]]] = {}  # until when, and by whom

    def take(self, resource: str, start_ns: int, busy_ns: int, holder: Holder) -> int:
        held = self._held.setdefault(resource, [])
        lane = next((lane for lane, (until_ns, _) in enumerate(held) if until_ns <= start_ns), len(held))
        held[lane : lane + 1] = [(start_ns + busy_ns, holder)]
        return lane

    def freed_at(self, resource: str, time_ns: int) -> list[Holder]:
        return [holder for until_ns, holder in self._held.get(resource, ()) if until_ns == time_ns]
