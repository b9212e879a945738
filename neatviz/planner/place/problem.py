"""Placing and ordering, stripped of ops: jobs with a cost on each processor, and values between them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from neatviz.graph.rate import Every, Runs
from neatviz.platforms.arithmetic import Cost
from neatviz.platforms.spec import Link, Platform
from neatviz.platforms.wiring import Delivery, Wiring

Copy = tuple[int, str]  # a value in a memory; as something to schedule, the transfer that puts it there


@dataclass(frozen=True)
class Job:
    name: str
    costs: Mapping[str, Cost]  # for each processor that may run it
    preferred: tuple[str, ...]
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    every: Every = 1
    # What it reads or writes in a frame on which it runs: of each value, and of its weights on each processor.
    accessed_bytes: Mapping[int, int] = field(default_factory=dict)
    weight_bytes: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Value:
    size_bytes: int  # of its buffer
    producer: int
    readers: tuple[int, ...]
    item_bytes: int
    items: Runs = 1  # that a transfer copies in turn, on average
    every: Every = 1  # how often a transfer of it is needed
    memory: str | None = None  # where the platform puts it, if it has no choice
    view_of: int | None = None

    @property
    def frame_bytes(self) -> int:
        """What one transfer of it copies."""
        return round(self.item_bytes * self.items)


@dataclass(frozen=True)
class Problem:
    wiring: Wiring
    jobs: Mapping[int, Job]  # producers first
    values: Mapping[int, Value]

    @property
    def platform(self) -> Platform:
        return self.wiring.platform

    def homes(self, value: int, processor: str) -> tuple[str, ...]:
        """The memories where a processor may write a value."""
        fixed = self.values[value].memory
        return (fixed,) if fixed else self.platform.processors[processor].memories

    def deliveries(
        self, value: int, homes: Iterable[str], readers: Sequence[str]
    ) -> list[tuple[str, Delivery]]:
        """For each home from which the readers can be reached, how."""
        size_bytes = self.values[value].size_bytes
        return [(home, way) for home in homes if (way := self.wiring.deliver(home, readers, size_bytes))]

    def least_transfer_ns(self, value: int, writer: str, reader: str) -> int | None:
        """Between two processors. None if there is no way."""
        return self.wiring.least_ns(self.homes(value, writer), reader, self.values[value].frame_bytes)

    def with_jobs(self, changed: Mapping[int, Job]) -> "Problem":
        return replace(self, jobs={**self.jobs, **changed})


@dataclass(frozen=True)
class Placement:
    """A strategy's decisions. What it leaves open, the scheduler settles by the platform's rules."""

    processors: Mapping[int, str]
    order: Sequence[int | Copy]
    homes: Mapping[int, str] = field(default_factory=dict)
    reads: Mapping[tuple[int, int], str] = field(default_factory=dict)  # by value and reader
    links: Mapping[Copy, Link] = field(default_factory=dict)
