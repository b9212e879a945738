"""A route's steps, or its models' layers, as CSV."""

import csv
import io

from neatviz.render.canvas.text import printable
from neatviz.render.charts.layers import require_layers
from neatviz.route.route_graph import RouteGraph, Step

_FORMULA_STARTS = ("=", "+", "-", "@")


def steps_csv(route: RouteGraph) -> str:
    return _text([_row(route, step) for step in route.steps])


def layers_csv(route: RouteGraph) -> str:
    return _text(
        [
            {"step": step.id, **layer.to_dict(), "arithmetic": "; ".join(map(str, layer.terms))}
            for step in require_layers(route)
            for layer in step.layers
        ]
    )


def blank_times_csv(route: RouteGraph) -> str:
    """For measured times. The steps are those whose time is modelled, or all if none is."""
    steps = [step for step in route.steps if step.cost.busy_ns and not step.cost.given] or route.steps
    return _text([{"step": s.id, "op": s.op, "processor": s.processor, "busy_ms": None} for s in steps])


def _text(rows: list[dict[str, object]]) -> str:
    output = io.StringIO()
    writer = csv.DictWriter(output, list(rows[0]))
    writer.writeheader()
    writer.writerows({key: _cell(value) for key, value in row.items()} for row in rows)
    return output.getvalue()


def _row(route: RouteGraph, step: Step) -> dict[str, object]:
    stages = [route.graph.stages[name] for name in step.stages]
    outputs = [route.buffer[name] for name in step.outputs]
    return {
        "id": step.id,
        "label": " + ".join(stage.label for stage in stages if stage.label),
        "op": step.op,
        "stages": " + ".join(step.stages),
        "processor": step.processor,
        "link": step.link,
        "start_ms": step.start_ms,
        "end_ms": step.end_ms,
        "busy_ms": step.busy_ms,
        "time_source": "given" if step.cost.given else "modelled",
        "critical": str(step.critical).lower(),
        "segment_policy": step.segment_policy,
        "output_types": "; ".join(str(buffer.type) for buffer in outputs),
        "output_bytes": sum(buffer.size_bytes for buffer in outputs),
        "memory": "; ".join(dict.fromkeys(buffer.memory for buffer in outputs)),
        "note": " ".join(stage.note for stage in stages if stage.note),
        "reason": step.reason,
        "basis": step.basis,
    }


def _cell(value: object) -> object:
    """An apostrophe keeps a spreadsheet from running the user's text as a formula."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
