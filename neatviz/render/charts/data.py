"""The charts that export, as plain data: rows of bars against time. Plotly and the figures only draw them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from neatviz.analysis.compare import Comparison
from neatviz.base.units import NS_PER_MS, counted, format_bytes, format_ms
from neatviz.render.canvas.palette import Colour, resource_colours
from neatviz.render.diagram.content import segment_name, step_colours, step_time, step_title
from neatviz.route.route_graph import Buffer, RouteGraph, Step
from neatviz.simulator.flows import producers_of
from neatviz.simulator.history import StepRun, dropped_frames, spans
from neatviz.simulator.timeline import Timeline
from neatviz.simulator.traces import frame_counts

MAX_SPANS = 1_500
_MAX_DROPS = 300
_MOST_LANES = 8  # of one resource; further lanes share these rows
_MOST_COMPARED_STEPS = 26  # beyond this many, a comparison has a row for each processor
_TALLEST = 110  # in rows; past this, rows are squeezed and only some are named

Span = tuple[float, float]


@dataclass(frozen=True)
class Row:
    label: str
    detail: str = ""  # a second line
    height: float = 1
    heading: bool = False  # it names the rows below, and holds no bars
    scale: str = ""  # the value at its top, where height within it means something
    timeless_label: str = ""  # if the label holds a time


@dataclass(frozen=True)
class Bar:
    """`kind` is compute, transfer, wait or queue, or a buffer's policy. It fills `extent` of its row's height."""

    row: int
    start_ms: float
    end_ms: float
    kind: str
    colour: Colour
    step: str
    hover: tuple[str, ...]
    extent: tuple[float, float] = (0.14, 0.86)
    inside: tuple[str, ...] = ()  # labels, best first, of which the first that fits is shown
    after: str = ""
    timeless_after: str = ""  # in its place, where times are hidden
    instant: bool = False  # it takes no time, and is drawn as a diamond


@dataclass(frozen=True)
class Drop:
    row: int
    time_ms: float
    hover: str


@dataclass(frozen=True)
class Chart:
    rows: Sequence[Row]
    bars: Sequence[Bar]
    axis: str
    processors: dict[str, Colour]  # for the legend
    drops: Sequence[Drop] = ()
    remark: str = ""
    explains_kinds: bool = True  # false where the colours say all, and the legend needs no more
    has_numbers: bool = True  # along its axis

    @property
    def end_ms(self) -> float:
        return max([*(bar.end_ms for bar in self.bars), *(drop.time_ms for drop in self.drops), 0]) or 1

    @property
    def squeeze(self) -> float:
        """By how much the rows must shrink to keep the chart a sensible height."""
        return min(1, _TALLEST / (sum(row.height for row in self.rows) or 1))


def without_times(chart: Chart) -> Chart:
    """The bars keep their proportions, and the axis still says where those come from."""
    rows = [replace(row, label=row.timeless_label or row.label) for row in chart.rows]
    bars = [replace(bar, after=bar.timeless_after) for bar in chart.bars]
    return replace(chart, rows=rows, bars=bars, axis=chart.axis.replace(" in ms", ""), has_numbers=False)


def time_basis(*routes: RouteGraph) -> str:
    """Whether the times are modelled or given, for an axis."""
    given = {step.cost.given for route in routes for step in route.steps if step.cost.total_ns}
    return "given" if given == {True} else "modelled and given" if True in given else "modelled"


def covered_ns(spans: Iterable[tuple[int, int]]) -> int:
    """The time that lies in any of these spans. Where they overlap, it counts once."""
    total_ns = reached_ns = 0
    for start_ns, end_ns in sorted(spans):
        total_ns += max(0, end_ns - max(start_ns, reached_ns))
        reached_ns = max(reached_ns, end_ns)
    return total_ns


def _used_processors(route: RouteGraph, theme: str) -> dict[str, Colour]:
    colours = resource_colours(route.platform, theme)
    used = {step.processor for step in route.steps if not step.is_transfer}
    return {route.platform.label(name): colours[name] for name in route.platform.processors if name in used}


def _ms(nanoseconds: float) -> str:
    return format_ms(nanoseconds / NS_PER_MS)


def _dispatcher(route: RouteGraph, step: Step) -> str | None:
    if step.is_transfer or not step.cost.wait_ns:
        return None
    return route.platform.processors[step.resource].dispatched_by


def _resource_rows(route: RouteGraph, runs: Sequence[StepRun]) -> dict[tuple[str, int], Row]:
    lanes: dict[str, set[int]] = {}
    for run in runs:
        lanes.setdefault(run.step.resource, set()).add(run.lane % _MOST_LANES)
    for dispatcher in filter(None, (_dispatcher(route, run.step) for run in runs)):
        lanes.setdefault(dispatcher, set()).add(0)
    return {
        (name, lane): Row(route.platform.label(name) + f" · {lane + 1}" * (len(lanes[name]) > 1), height=1.4)
        for name in (*route.platform.processors, *(link.name for link in route.platform.links))
        for lane in sorted(lanes.get(name, ()))
    }


def _step_rows(route: RouteGraph, runs: Sequence[StepRun], height: float) -> dict[tuple[str, int], Row]:
    shown = {run.step.id for run in runs}
    return {
        (step.id, 0): Row(step_title(route, step), height=height) for step in route.steps if step.id in shown
    }


def _run_chart(route: RouteGraph, runs: Sequence[StepRun], theme: str, by: str, pipelined: bool) -> Chart:
    rows = _step_rows(route, runs, 1.3 if pipelined else 1) if by == "step" else _resource_rows(route, runs)
    position, colours = {key: index for index, key in enumerate(rows)}, step_colours(route, theme)
    several_streams, bars = any(run.stream for run in runs), []
    for run in runs:
        step, title = run.step, step_title(route, run.step)
        frame = f"{run.stream + 1}:{run.frame}" if several_streams else str(run.frame)
        which = f", stream {run.stream + 1}, frame {run.frame}" if pipelined else ""
        busy = Bar(
            position[(step.id, 0) if by == "step" else (step.resource, run.lane % _MOST_LANES)],
            run.start_ns / NS_PER_MS,
            run.busy_until_ns / NS_PER_MS,
            "transfer" if step.is_transfer else "compute",
            colours[step.id],
            step.id,
            (title, f"{step.op} on {route.platform.label(step.resource)}{which}"),
            inside=(frame,) if pipelined else () if by == "step" else (title, step.id),
            instant=not pipelined and not step.cost.total_ns,
        )
        dispatcher = _dispatcher(route, step) if by == "processor" else None
        own = list(_span_bars(run, busy, by == "step" and not pipelined, position.get((dispatcher or "", 0))))
        if by == "step" and not pipelined:
            own[-1] = replace(
                own[-1], after=f"{step.resource}, {step_time(step)}", timeless_after=step.resource
            )
        bars += own
    bars = _with_labels_apart(bars)
    axis, processors = f"Time in ms, {time_basis(route)}", _used_processors(route, theme)
    is_folded = by == "processor" and any(run.lane >= _MOST_LANES for run in runs)
    remark = f"Lanes after the first {_MOST_LANES} share their rows." * is_folded
    return Chart(list(rows.values()), bars, axis, processors, remark=remark)


def _with_labels_apart(bars: Sequence[Bar]) -> list[Bar]:
    """Dispatches overlap, and so do lanes that share a row. Of bars that do, only the first is labelled."""
    labelled_until: dict[int, float] = {}
    result = []
    for bar in sorted(bars, key=lambda bar: bar.start_ms):
        is_clear = bar.start_ms >= labelled_until.get(bar.row, 0)
        if is_clear and bar.inside:
            labelled_until[bar.row] = bar.end_ms
        result.append(bar if is_clear or not bar.inside else replace(bar, inside=()))
    return result


def _span_bars(run: StepRun, busy: Bar, owns_row: bool, dispatch_row: int | None) -> Iterator[Bar]:
    """Queueing and waiting hold no lane. In a row that others use too, they are slivers along its edges."""
    cost = run.step.cost
    if run.ready_ns < run.start_ns:
        hover = (*busy.hover, f"queues for {_ms(run.start_ns - run.ready_ns)}")
        extent = (0.42, 0.58) if owns_row else (0.03, 0.11)
        ready_ms = run.ready_ns / NS_PER_MS
        yield replace(
            busy, start_ms=ready_ms, end_ms=busy.start_ms, kind="queue", hover=hover, extent=extent, inside=()
        )
    source = "given" if cost.given else "modelled"
    work = f"busy for {_ms(run.busy_ns)} from {_ms(run.start_ns)}, {source}"
    yield replace(busy, hover=(*busy.hover, "untimed" if run.step.is_untimed else work))
    if run.end_ns > run.busy_until_ns:
        yield replace(
            busy,
            row=busy.row if dispatch_row is None else dispatch_row,
            start_ms=busy.end_ms,
            end_ms=run.end_ns / NS_PER_MS,
            kind="wait",
            inside=() if dispatch_row is None else busy.inside,
            hover=(*busy.hover, f"{cost.wait_label}: {_ms(run.end_ns - run.busy_until_ns)}"),
            extent=busy.extent if owns_row or dispatch_row is not None else (0.86, 0.97),
        )


def waterfall_chart(route: RouteGraph, theme: str, by: str = "step") -> Chart:
    """One frame, alone."""
    runs = [
        StepRun(
            step,
            0,
            0,
            step.lane,
            max((route.steps[p].end_ns for p in producers), default=0),
            step.start_ns,
            step.cost.busy_ns,
            step.end_ns,
        )
        for step, producers in zip(route.steps, producers_of(route), strict=True)
    ]
    return _run_chart(route, runs, theme, by, pipelined=False)


def pipeline_chart(timeline: Timeline, theme: str, by: str = "processor", frames: int = 6) -> Chart:
    """The first frames of every stream, or as many runs of a step as a chart can show."""
    route, settings = timeline.route, timeline.settings
    frames = max(1, min(frames, settings.frames, MAX_SPANS // (settings.streams * len(route.steps))))
    # A slower source's later frames would lie among faster frames that are not shown, and leave false gaps.
    counts = frame_counts(list({trace.flow for trace in timeline.traces}), frames)
    shown_of = {route.steps[at].id: count for flow, count in counts.items() for at in flow.steps}
    runs = [run for run in spans(timeline, frames) if run.frame < shown_of[run.step.id]]
    chart = _run_chart(route, runs[:MAX_SPANS], theme, by, pipelined=True)
    shown = f"The first {counted(frames, 'frame')} of {counted(settings.streams, 'stream')}"
    shown += ", and fewer of a slower source" * (len(set(counts.values())) > 1)
    shown += f", cut after {MAX_SPANS:,} runs of a step" if len(runs) > MAX_SPANS else ""
    numbers = "stream:frame" if settings.streams > 1 else "frame"
    drops, end_ns = [], chart.end_ms * NS_PER_MS
    for trace in timeline.traces:
        own = dropped_frames(trace)
        for frame, time_ns in own[own[:, 1] <= end_ns][:_MAX_DROPS].tolist():
            hover = f"stream {trace.stream + 1}, frame {frame}: dropped at {_ms(time_ns)}"
            drops.append(Drop(len(chart.rows), time_ns / NS_PER_MS, hover))
    drops = sorted(drops, key=lambda drop: drop.time_ms)[:_MAX_DROPS]
    rows = [*chart.rows, Row("dropped")] if drops else chart.rows
    remark = f"{shown}. Bars are numbered by {numbers}. {chart.remark}".strip()
    return replace(chart, rows=rows, drops=drops, remark=remark)


def _latency(route: RouteGraph) -> str:
    return "untimed" if route.untimed else format_ms(route.latency_ms)


def comparison_chart(comparison: Comparison, theme: str) -> Chart:
    """Both waterfalls, one above the other."""
    routes = {"Before": comparison.before, "After": comparison.after}
    by = "step" if sum(len(route.steps) for route in routes.values()) <= _MOST_COMPARED_STEPS else "processor"
    parts = [
        (
            f"{name}: {_latency(route)} on {route.platform.name}, strategy {route.strategy}",
            waterfall_chart(route, theme, by),
        )
        for name, route in routes.items()
    ]
    chart = stacked_chart(parts, time_basis(*routes.values()))
    names = iter(routes)
    return replace(
        chart, rows=[replace(r, timeless_label=next(names)) if r.heading else r for r in chart.rows]
    )


def stacked_chart(parts: Sequence[tuple[str, Chart]], basis: str) -> Chart:
    """Charts under their headings, on one time axis. The bars keep their order."""
    rows, bars, drops, processors = list[Row](), list[Bar](), list[Drop](), dict[str, Colour]()
    for heading, chart in parts:
        rows.append(Row(heading, height=1.2, heading=True))
        bars += [replace(bar, row=bar.row + len(rows)) for bar in chart.bars]
        drops += [replace(drop, row=drop.row + len(rows)) for drop in chart.drops]
        rows += chart.rows
        processors |= chart.processors
    return Chart(rows, bars, f"Time in ms, {basis}", processors, drops)


def work_alone(chart: Chart) -> Chart:
    """Without waits and queueing, and without the rows that this leaves empty."""
    bars = [bar for bar in chart.bars if bar.kind in ("compute", "transfer") and bar.end_ms > bar.start_ms]
    kept = {old: new for new, old in enumerate(sorted({bar.row for bar in bars}))}
    rows = [chart.rows[row] for row in kept]
    drawn = {bar.colour for bar in bars}
    working = {name: colour for name, colour in chart.processors.items() if colour in drawn}
    return Chart(rows, [replace(bar, row=kept[bar.row]) for bar in bars], chart.axis, working)


def memory_chart(route: RouteGraph, theme: str) -> Chart:
    """A row for each segment, in which a buffer spans its lifetime and, from the bottom up, its bytes."""
    sizes, colours = route.segment_sizes(), step_colours(route, theme)
    stored: dict[tuple[str, str], dict[str, list[Buffer]]] = {}  # each buffer, followed by its views
    for buffer in route.buffers:
        owner = route.storage(buffer.id)
        family = stored.setdefault((owner.memory, owner.segment), {}).setdefault(owner.id, [owner])
        family += [buffer] if buffer is not owner else []
    # Where no step takes any time, every buffer would be a hairline at 0. Their order still says when each is needed.
    is_timed = any(step.cost.total_ns for step in route.steps)
    stays = {s.id: (s.start_ms, s.end_ms) if is_timed else (at, at + 1) for at, s in enumerate(route.steps)}
    rows, bars = list[Row](), list[Bar]()
    for name, memory in route.platform.memories.items():
        segments = [key for key in stored if key[0] == name]
        if segments:
            used, capacity = sum(sizes[key] for key in segments), memory.capacity_bytes
            limit = ", no limit" if capacity is None else f" of {format_bytes(capacity)}"
            rows.append(Row(f"{name}: {format_bytes(used)}{limit}", heading=True))
        for key in segments:
            for family in stored[key].values():
                colour = colours[family[0].producer]
                bars.append(_buffer_bar(family, _lifetime(family, stays), len(rows), sizes[key], colour))
            stacked = len({family[0].offset_bytes for family in stored[key].values()})
            height = min(8, 0.9 + 0.8 * stacked)
            rows.append(
                Row(key[1], counted(len(stored[key]), "buffer"), height, scale=format_bytes(sizes[key]))
            )
    remark = "Each box is a buffer: its width is how long it is needed, and its height is its size."
    axis = f"Time in ms, {time_basis(route)}" if is_timed else "Steps, in order"
    rows, processors = rows or [Row("No buffers")], _used_processors(route, theme)
    return Chart(rows, bars, axis, processors, remark=remark, has_numbers=is_timed)


def _lifetime(family: list[Buffer], stays: Mapping[str, Span]) -> Span:
    """From the start of the step that writes a buffer to the end of the last that uses it, or a view of it."""
    ends = (stays[name][1] for each in family for name in (each.producer, *each.readers))
    return stays[family[0].producer][0], max(ends)


def _buffer_bar(family: list[Buffer], lifetime: Span, row: int, segment_bytes: int, colour: Colour) -> Bar:
    buffer, *views = family
    low, high = (
        0.92 - 0.84 * offset / (segment_bytes or 1)
        for offset in (buffer.offset_bytes, buffer.offset_bytes + buffer.size_bytes)
    )
    size, place = format_bytes(buffer.size_bytes), segment_name(buffer.memory, buffer.segment)
    hover = (
        buffer.id,
        f"{buffer.type}, {size}, {buffer.policy}",
        f"in {place} at offset {buffer.offset_bytes:,}",
        *(f"viewed in place as {view.id}" for view in views[:4]),
    )
    labels = (f"{buffer.id}, {size}, {buffer.policy}", f"{buffer.id}, {size}", buffer.id)
    return Bar(row, *lifetime, buffer.policy, colour, buffer.producer, hover, (high, low), labels)
