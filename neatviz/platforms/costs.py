"""The cost model. Times are whole nanoseconds, and every cost keeps its arithmetic.

    busy = overhead + operations / rate + weights / bandwidth + bytes / bandwidth     occupies one lane
    wait = dispatch, or a link's latency                                              occupies no lane

On a processor that overlaps arithmetic with memory traffic, only the longer of the two counts. One that has
`layers` prices a network layer by layer instead (layer_costs.py).
"""

from dataclasses import replace

from neatviz.base.units import NS_PER_MS, format_number, to_ns
from neatviz.graph.graph import Launch
from neatviz.graph.rate import Runs
from neatviz.ops.work import WORK_KINDS
from neatviz.platforms.arithmetic import Batch, Cost, Demand, Term, byte_term
from neatviz.platforms.gpu import GpuLaunch, plan_launch, share_of_peak
from neatviz.platforms.layer_costs import is_priced_by_layer, network_terms
from neatviz.platforms.spec import Cache, Link, Platform, Processor


def _busy_ns(terms: list[Term], repeat: Runs = 1) -> int:
    return round(round(sum(term.ns for term in terms if not term.hidden)) * repeat)


def _traffic(label: str, size_bytes: int, gb_per_s: float | None, figure: str, cache: Cache | None) -> Term:
    speedup = cache.speedup_for(size_bytes) if cache else 1
    label += f", {speedup:.2f} times as fast for its cache" * (speedup >= 1.005)
    return byte_term(label, size_bytes, gb_per_s and gb_per_s * speedup, figure)


def transfer_cost(platform: Platform, link: Link, size_bytes: int, repeat: Runs = 1) -> Cost:
    if platform.host_memory == "pageable" and link.pageable_gb_per_s:
        term = _traffic("pageable copy", size_bytes, link.pageable_gb_per_s, "pageable_gb_per_s", link.cache)
    else:
        term = _traffic("copy", size_bytes, link.gb_per_s, "gb_per_s", link.cache)
    return Cost(_busy_ns([term], repeat), to_ns(link.latency_ms), (term,), "latency", repeat=repeat)


def step_cost(processor: Processor, demand: Demand, time_ms: float | None = None) -> Cost:
    """The step's time on a processor that can run it. A launch that cannot start raises NoRouteError."""
    is_free = not any(processor.rate_for(work) for work in demand.works)
    launch = None
    if processor.gpu and (not is_free or demand.launch):
        threads = max(1, *(work.threads or demand.output_elements for work in demand.works))
        asked = _asked_launch(demand)
        launch = plan_launch(processor.gpu, asked, threads, demand.element_bytes, demand.output_shape)
    if time_ms is None and is_free:
        return Cost(gpu=launch)

    def terms_for(frames: int) -> list[Term]:
        if time_ms is not None:
            return [Term("your own time" + f" for each of {frames}" * (frames > 1), to_ns(time_ms) * frames)]
        if is_priced_by_layer(processor, demand):
            return network_terms(processor, demand, frames, weight_passes(processor, demand))
        return _terms(processor, _of_frames(demand, frames), launch)

    terms = terms_for(demand.batch)
    cost = Cost(
        _busy_ns(terms, demand.repeat), 0, tuple(terms), "", time_ms is not None, demand.repeat, launch
    )
    if time_ms is None:
        label = f"dispatch by {processor.dispatched_by}" if processor.dispatched_by else "wake-up"
        wait_ms = processor.dispatch_ms + processor.output_dispatch_ms * max(0, demand.outputs - 1)
        cost = replace(cost, wait_ns=to_ns(wait_ms), wait_label=label)
    if demand.batch == 1 or not cost.busy_ns:
        return cost
    batch = Batch(demand.batch, _busy_ns(terms_for(1), demand.repeat), cost.busy_ns)
    cost = replace(cost, busy_ns=batch.share_ns(batch.size), batch=batch)
    label = " and ".join(filter(None, ("the rest of the batch", cost.wait_label)))
    return replace(cost, wait_ns=cost.wait_ns + cost.batch_wait_ns, wait_label=label)


def _asked_launch(demand: Demand) -> Launch | None:
    """What the step's kernel asks for, and over that what its stage says."""
    kernel = next((work.launch for work in demand.works if work.launch), None)
    if kernel and demand.launch:
        return kernel.model_copy(update=demand.launch.model_dump(exclude_unset=True))
    return kernel or demand.launch


def _of_frames(demand: Demand, frames: int) -> Demand:
    """All grows with a batch but the weights, which are read once."""
    if frames == 1:
        return demand
    works = tuple(replace(work, operations=work.operations * frames) for work in demand.works)
    return replace(demand, works=works, moved_bytes=demand.moved_bytes * frames)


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


def _terms(processor: Processor, demand: Demand, gpu: GpuLaunch | None) -> list[Term]:
    scale, gb_per_s = peak_rates(processor)
    launches = max(work.launches for work in demand.works)
    overhead = "overhead" if gpu is None else "launch" if launches == 1 else f"{launches} launches"
    fixed = [Term(overhead, to_ns(processor.overhead_ms) * launches, figure="overhead_ms")]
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
        barriers_ns = barriers * chip.barrier_ms * NS_PER_MS
        fixed.append(Term(f"{barriers:,} barriers in turn", barriers_ns, figure="gpu.barrier_ms"))
    by_kind: dict[str, tuple[float, float]] = {}  # operations, and their time
    for work, speed in zip(demand.works, speeds, strict=True):
        if (rate := processor.rate_for(work)) and work.operations:
            amount, ns = by_kind.get(work.kind, (0, 0))
            by_kind[work.kind] = amount + work.operations, ns + work.operations / (rate * speed)
    computing = [
        Term(WORK_KINDS[kind], ns, amount, amount / ns, figure=f"runs.{kind}")
        for kind, (amount, ns) in by_kind.items()
    ]
    weights = "weights" if passes == 1 else f"weights, read {format_number(passes)} times"
    moving = [
        byte_term(weights, weight_bytes, processor.weights_gb_per_s or gb_per_s, processor.weights_figure),
        _traffic("memory", moved_bytes, gb_per_s, "gb_per_s", processor.cache),
    ]
    if processor.overlaps:
        shorter = min(computing, moving, key=lambda terms: sum(term.ns for term in terms))
        shorter[:] = [replace(term, hidden=True) for term in shorter]
    return fixed + computing + moving
