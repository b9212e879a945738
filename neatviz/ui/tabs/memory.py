"""The Memory tab: where each buffer lies, for how long, and how full that makes each memory."""

from collections import Counter
from html import escape

from neatviz.base.units import format_bytes
from neatviz.render.charts.plotly import interactive
from neatviz.route.route_graph import POLICIES, Buffer, RouteGraph
from neatviz.ui.tabs.parts import fold, heading, kept, show_html, show_table, step_chart
from neatviz.ui.view import View

_MOST_ROWS = 500


def memory_tab(view: View) -> None:
    route = view.route
    used: Counter[str] = Counter()
    for (memory, _), size_bytes in route.segment_sizes().items():
        used[memory] += size_bytes
    cards = "".join(_memory_card(route, name, used[name]) for name in route.platform.memories)
    show_html(f'<div class="tab-cards">{cards}</div>')

    heading("One frame's buffers", "Memory is reused after a buffer is last read. Weights are not counted.")
    figure = kept(
        "memory",
        (view.plan_key, view.theme, view.selected_step),
        lambda: interactive.memory_figure(route, view.theme, selected=view.selected_step),
    )
    step_chart(figure, "memory", view)
    if (section := fold("Every buffer, and what the policies mean", "memory_buffers")).open:
        with section:
            _buffer_table(route)


def _buffer_table(route: RouteGraph) -> None:
    header = ("Buffer", "Type", "Size", "Memory", "Segment", "Offset (bytes)", "Policy", "Read by")
    show_table(header, map(_buffer_row, route.buffers[:_MOST_ROWS]))
    if len(route.buffers) > _MOST_ROWS:
        heading("", f"The first {_MOST_ROWS} of {len(route.buffers):,}. 'neatviz plan' lists them all.")
    counts = Counter(buffer.policy for buffer in route.buffers)
    show_table(
        ("Policy", "Buffers", "Meaning (a buffer takes the first that applies)"),
        ((policy, f"{counts[policy]:,}", f"It {meaning}.") for policy, meaning in POLICIES.items()),
    )


def _memory_card(route: RouteGraph, name: str, used_bytes: int) -> str:
    memory = route.platform.memories[name]
    amount, meter = f"{format_bytes(used_bytes)}, no limit", ""
    if memory.capacity_bytes is not None:
        amount = f"{format_bytes(used_bytes)} of {format_bytes(memory.capacity_bytes)}"
        share = max(used_bytes / memory.capacity_bytes, 0.01) if used_bytes and memory.capacity_bytes else 0
        meter = f'<div class="tab-meter"><div style="width:{share:.1%}"></div></div>'
    return (
        f'<div class="tab-card"><p class="tab-spread"><b>{escape(name)}</b><span>{amount}</span></p>'
        f"{meter}<small>{escape(memory.about)}</small></div>"
    )


def _buffer_row(buffer: Buffer) -> tuple[str, ...]:
    return (
        buffer.id,
        str(buffer.type),
        format_bytes(buffer.size_bytes),
        buffer.memory,
        buffer.segment,
        f"{buffer.offset_bytes:,}",
        buffer.policy + (f", a view of {buffer.view_of}" if buffer.view_of else ""),
        ", ".join(buffer.readers) or "nothing",
    )
