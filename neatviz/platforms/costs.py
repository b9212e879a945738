"""The cost model. Times are whole nanoseconds, and every cost keeps its arithmetic.

    busy = overhead + operations / rate + weights / bandwidth + bytes / bandwidth     holds one lane
    wait = dispatch, or a link's latency                                              holds nothing

On a processor that overlaps arithmetic with memory traffic, only the longer of the two counts.
"""

from dataclasses import dataclass

from neatviz.base.units import NS_PER_MS, format_bytes, format_count, format_ms, format_number, to_ns
from neatviz.graph.graph import Launch
from neatviz.graph.rate import Runs
from neatviz.ops.work import WORK_KINDS, Work
from neatviz.platforms.gpu import GpuLaunch, plan_launch, share_of_peak
from neatviz.platforms.spec import Link, Platform, Processor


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


@dataclass(frozen=True)
class Term:
    """One line of arithmetic: an amount over a rate, in billions a second, or a fixed time."""

    label: str
    ns: float
    amount: float = 0
    rate: float = 0
    is_bytes: bool = False
    hidden: bool = False  # behind a longer term that it overlaps

    def __str__(self) -> str:
        result = format_ms(self.ns / NS_PER_MS) + (", hidden behind the longer term" if self.hidden else "")
        if not self.rate:
            return f"{self.label}: {result}"
        if self.is_bytes:
            return f"{self.label}: {format_bytes(self.amount)} ÷ {format_number(self.rate)} GB/s = {result}"
        return f"{self.label}: {format_count(self.amount)} ops ÷ {format_number(self.rate)} G/s = {result}"


@dataclass(frozen=True)
class Cost:
    busy_ns: int = 0
    wait_ns: int = 0
    terms: tuple[Term, ...] = ()
    wait_label: str = "wait"
    given: bool = False  # by the user, rather than modelled
    repeat: Runs = 1
    gpu: GpuLaunch | None = None

    @property
    def total_ns(self) -> int:
        return self.busy_ns + self.wait_ns

    def arithmetic(self) -> list[str]:
        if not self.total_ns:
            return ["takes no time"]
        lines = [str(term) for term in self.terms if term.ns]
        times = f" ({float(self.repeat):g} runs a frame)" if self.repeat != 1 else ""
        lines.append(f"busy{times}: {format_ms(self.busy_ns / NS_PER_MS)}")
        if self.wait_ns:
            lines.append(f"{self.wait_label}, holding nothing: {format_ms(self.wait_ns / NS_PER_MS)}")
            lines.append(f"total: {format_ms(self.total_ns / NS_PER_MS)}")
        return lines


def _busy_ns(terms: list[Term], repeat: Runs = 1) -> int:
    return round(round(sum(term.ns for term in terms if not term.hidden)) * repeat)


def _byte_term(label: str, size_bytes: float, gb_per_s: float | None) -> Term:
    return Term(label, size_bytes / gb_per_s if gb_per_s else 0, size_bytes, gb_per_s or 0, is_bytes=True)


def transfer_cost(platform: Platform, link: Link, size_bytes: int, repeat: Runs = 1) -> Cost:
    pageable = platform.host_memory == "pageable" and link.pageable_gb_per_s
    term = _byte_term("pageable copy" if pageable else "copy", size_bytes, pageable or link.gb_per_s)
    return Cost(_busy_ns([term], repeat), to_ns(link.latency_ms), (term,), "latency", repeat=repeat)


def step_cost(processor: Processor, demand: Demand, time_ms: float | None = None) -> Cost:
    """The step's time on a processor that can run it. A launch that cannot start raises NoRouteError."""
    rates = [processor.rate_for(work) for work in demand.works]
    is_free = not any(rates)
    launch = None
    if processor.gpu and (not is_free or demand.launch):
        threads = max(1, *(work.threads or demand.output_elements for work in demand.works))
        launch = plan_launch(processor.gpu, demand.launch, threads, demand.element_bytes, demand.output_shape)
    if time_ms is not None:
        terms = [Term("your figure", to_ns(time_ms))]
        return Cost(
            _busy_ns(terms, demand.repeat), 0, tuple(terms), given=True, repeat=demand.repeat, gpu=launch
        )
    if is_free:
        return Cost(gpu=launch)
    terms = _terms(processor, demand, rates, launch)
    wait_label = f"dispatch by {processor.dispatched_by}" if processor.dispatched_by else "wake-up"
    busy_ns, wait_ns = _busy_ns(terms, demand.repeat), to_ns(processor.dispatch_ms)
    return Cost(busy_ns, wait_ns, tuple(terms), wait_label, repeat=demand.repeat, gpu=launch)


def weight_passes(processor: Processor, demand: Demand) -> float:
    """An input too large for the processor's own memory goes through in parts, and each reads all the weights."""
    return max(1, demand.input_bytes / processor.input_tile_bytes) if processor.input_tile_bytes else 1


def peak_rates(processor: Processor) -> tuple[float, float | None]:
    """What multiplies the rates in `runs`, and the memory bandwidth, with every compute unit at work."""
    gpu = processor.gpu
    if gpu is None:
        return 1, processor.gb_per_s
    limits = [processor.gb_per_s, gpu.unit_gb_per_s and gpu.unit_gb_per_s * gpu.compute_units]
    return gpu.compute_units, min(filter(None, limits), default=None)


def _terms(
    processor: Processor, demand: Demand, rates: list[float | None], gpu: GpuLaunch | None
) -> list[Term]:
    scale, gb_per_s = peak_rates(processor)
    launches = max(work.launches for work in demand.works)
    overhead = "overhead" if gpu is None else "launch" if launches == 1 else f"{launches} launches"
    fixed = [Term(overhead, to_ns(processor.overhead_ms) * launches)]
    passes = weight_passes(processor, demand)
    weight_bytes = passes * sum(work.weight_bytes for work in demand.works)
    moved_bytes = demand.moved_bytes + sum(work.inner_bytes for work in demand.works)
    speeds = [scale] * len(demand.works)
    if gpu and (chip := processor.gpu):
        # Each kind of work fills the GPU by its own amount, so that less of one never slows another.
        paths = min(gpu.launch.branches, gpu.warp_threads)
        threads = (work.operations / work.launches / work.operations_per_thread for work in demand.works)
        speeds = [scale * share_of_peak(chip, gpu, count) / paths for count in threads]
        readers = (
            (weight_bytes + moved_bytes) / launches / max(work.bytes_per_thread for work in demand.works)
        )
        gb_per_s = gb_per_s and gb_per_s * gpu.coalescing.efficiency * share_of_peak(chip, gpu, readers)
        barriers = gpu.launch.barriers * gpu.waves * launches
        fixed.append(Term(f"{barriers:,} barriers in turn", barriers * chip.barrier_ms * NS_PER_MS))
    by_kind: dict[str, tuple[float, float]] = {}  # operations, and their time
    for work, rate, speed in zip(demand.works, rates, speeds, strict=True):
        if rate and work.operations:
            amount, ns = by_kind.get(work.kind, (0, 0))
            by_kind[work.kind] = amount + work.operations, ns + work.operations / (rate * speed)
    computing = [Term(WORK_KINDS[kind], ns, amount, amount / ns) for kind, (amount, ns) in by_kind.items()]
    weights = "weights" if passes == 1 else f"weights, read {format_number(passes)} times"
    moving = [
        _byte_term(weights, weight_bytes, processor.weights_gb_per_s or gb_per_s),
        _byte_term("memory", moved_bytes, gb_per_s),
    ]
    if processor.overlaps:
        shorter = min(computing, moving, key=lambda terms: sum(term.ns for term in terms))
        shorter[:] = [Term(t.label, t.ns, t.amount, t.rate, t.is_bytes, hidden=True) for t in shorter]
    return fixed + computing + moving
