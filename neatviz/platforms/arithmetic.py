"""What a step asks of a processor, and its cost there with the arithmetic behind it. Times are whole nanoseconds."""

from dataclasses import dataclass

from neatviz.base.units import NS_PER_MS, format_bytes, format_count, format_ms, format_number
from neatviz.graph.graph import Launch
from neatviz.graph.rate import Runs
from neatviz.ops.work import Work
from neatviz.platforms.gpu import GpuLaunch


@dataclass(frozen=True)
class Demand:
    """What one step asks of whichever processor runs it."""

    works: tuple[Work, ...]
    moved_bytes: int = 0
    output_elements: int = 1
    element_bytes: int = 4
    launch: Launch | None = None
    repeat: Runs = 1
    input_bytes: int = 0
    output_shape: tuple[int, ...] = ()
    outputs: int = 1

    @property
    def batch(self) -> int:
        return max(work.batch for work in self.works)


@dataclass(frozen=True)
class Term:
    """One line of arithmetic: an amount over a rate, in billions a second, or a fixed time."""

    label: str
    ns: float
    amount: float = 0
    rate: float = 0
    is_bytes: bool = False
    hidden: bool = False  # behind a longer term that it overlaps
    figure: str = ""  # the key, of its processor or link, that it stands on

    def __str__(self) -> str:
        result = format_ms(self.ns / NS_PER_MS) + (
            ", which overlaps a longer part and adds nothing" if self.hidden else ""
        )
        if not self.rate:
            return f"{self.label}: {result}"
        if self.is_bytes:
            return f"{self.label}: {format_bytes(self.amount)} ÷ {format_number(self.rate)} GB/s = {result}"
        return f"{self.label}: {format_count(self.amount)} ops ÷ {format_number(self.rate)} G/s = {result}"


@dataclass(frozen=True)
class Batch:
    """A call that works on the frames of several streams. Its time grows evenly from one frame to all."""

    size: int
    alone_ns: int
    full_ns: int

    def share_ns(self, frames: int) -> int:
        """Each frame's part of the time of a call with so many."""
        further_ns = (self.full_ns - self.alone_ns) / (self.size - 1)
        return max(1, round((self.alone_ns + (frames - 1) * further_ns) / frames))


@dataclass(frozen=True)
class Cost:
    """With a batch, the terms are those of a full one. A frame is busy for its share, and waits for the rest."""

    busy_ns: int = 0
    wait_ns: int = 0
    terms: tuple[Term, ...] = ()
    wait_label: str = "wait"
    given: bool = False  # by the user, rather than modelled
    repeat: Runs = 1
    gpu: GpuLaunch | None = None
    batch: Batch | None = None

    @property
    def batch_wait_ns(self) -> int:
        """The part of the wait in which the other frames of its batch are worked on."""
        return self.busy_ns * (self.batch.size - 1) if self.batch else 0

    @property
    def total_ns(self) -> int:
        return self.busy_ns + self.wait_ns

    def arithmetic(self) -> list[str]:
        if not self.total_ns:
            return ["takes no time"]
        lines = [str(term) for term in self.terms if term.ns]
        times = f" ({float(self.repeat):g} runs a frame)" if self.repeat != 1 else ""
        times += f", as one of a batch of {self.batch.size}" if self.batch else ""
        lines.append(f"busy{times}: {format_ms(self.busy_ns / NS_PER_MS)}")
        if self.wait_ns:
            lines.append(
                f"{self.wait_label} (other work can run meanwhile): {format_ms(self.wait_ns / NS_PER_MS)}"
            )
            lines.append(f"total: {format_ms(self.total_ns / NS_PER_MS)}")
        return lines


def byte_term(label: str, size_bytes: float, gb_per_s: float | None, figure: str) -> Term:
    ns = size_bytes / gb_per_s if gb_per_s else 0
    return Term(label, ns, size_bytes, gb_per_s or 0, is_bytes=True, figure=figure)
