"""One frame's waterfall, with each step's measured time under its modelled one."""

from dataclasses import replace
from typing import TYPE_CHECKING

from neatviz.analysis.calibration.wording import PART_WORDS, difference
from neatviz.base.units import format_ms
from neatviz.render.charts.data import Bar, Chart, Row, waterfall_chart
from neatviz.render.diagram.content import step_colours, step_title

if TYPE_CHECKING:
    from neatviz.analysis.calibration.calibrating import Calibration

_UPPER, _LOWER = (0.1, 0.48), (0.52, 0.9)


def measured_chart(calibration: "Calibration", theme: str) -> Chart:
    route = calibration.route
    colours, rows, bars = step_colours(route, theme), list[Row](), list[Bar]()
    results = {each.step.id: each for each in calibration.results if each.part != "wait"}
    for step in (each for each in route.steps if each.cost.busy_ns):
        title, result = step_title(route, step), results.get(step.id)
        source = "given" if step.cost.given else "modelled"
        modelled_ms = result.modelled_ms if result else step.busy_ms
        times = [("modelled", modelled_ms, _UPPER, f"{format_ms(modelled_ms)} {source}")]
        if result:
            label = f"{format_ms(result.measured_ms)} measured, {difference(result)}"
            times.append(("measured", result.measured_ms, _LOWER, label))
        for kind, ms, extent, label in times:
            hover = (title, f"{PART_WORDS[result.part if result else 'busy']} on {step.resource}", label)
            span = (step.start_ms, step.start_ms + ms)
            bars.append(Bar(len(rows), *span, kind, colours[step.id], step.id, hover, extent, after=label))
        rows.append(Row(title, step.resource, height=1.8))
    remark = "Both bars of a step start where it is planned to."
    return replace(waterfall_chart(route, theme), rows=rows, bars=bars, axis="Time in ms", remark=remark)
