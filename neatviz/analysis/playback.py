"""What a run of many frames found, beside what its plan assumes."""

from neatviz.base.units import counted, format_ms
from neatviz.executor.playback import Tally
from neatviz.route.route_graph import RouteGraph


def tally_lines(route: RouteGraph, tally: Tally) -> list[str]:
    each = format_ms(tally.measured_ms / tally.frames)
    lines = [
        f"Ran {counted(tally.frames, 'frame')}, at {each} each in numpy here, which is not the chip's time."
    ]
    for step in (step for step in route.steps if tally.ran[step.id]):
        ran = tally.ran[step.id]
        for operation in (each for each in step.operations if each.output_types):
            read, given = operation.op.rate(operation.input_types), operation.output_types[0].rate
            if given.share != read.share or tally.held_back[step.id]:
                passed = ran - tally.held_back[step.id]
                lines.append(
                    f"'{operation.owner}' passed {passed:,} of {counted(ran, 'frame')}, or {passed / ran:.0%}. "
                    f"The plan assumes {float(given.share / read.share):.0%}."
                )
            elif (given.items, given.most) != (read.items, read.most) and operation.owner in tally.crops:
                lines.append(
                    f"'{operation.owner}' cut a mean of {tally.crops[operation.owner] / ran:.3g} crops from "
                    f"each frame that reached it. The plan assumes {float(given.items):g}."
                )
    return lines
