"""A simulation's events, packed for the browser. `web/replay.js` is the other end.

Frames need no names there: sorted times of arrival and of departure give every count at every moment.
"""

import base64
import math
import zlib
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from neatviz.base.units import NS_PER_MS
from neatviz.kernels.arrays import Array
from neatviz.render.chip.drawing import processor_id
from neatviz.render.diagram.content import node_ids, step_colours
from neatviz.route.route_graph import RouteGraph
from neatviz.simulator.flows import producers_of
from neatviz.simulator.history import drops_by_step, lost_ns, queue_stays
from neatviz.simulator.timeline import Timeline, simulate

MOST_RUNS = 300_000  # streams x frames x steps
Replay = dict[str, Any]


def replay_of_route(route: RouteGraph, theme: str) -> Replay:
    """A very long run is cut short, and the replay says so."""
    run = route.graph.run
    frames = min(run.frames, max(2, MOST_RUNS // (run.streams * len(route.steps))))
    note = f"The first {frames:,} of each stream's {run.frames:,} frames." if frames < run.frames else ""
    return replay(simulate(route, frames=frames), theme) | {"note": note}


def replay(timeline: Timeline, theme: str) -> Replay:
    """Each series of times stands in the result as its position in `lengths`."""
    route, series = timeline.route, list[Array]()

    def kept(parts: Sequence[Array]) -> int:
        series.append(np.sort(np.concatenate([np.zeros(0, np.int64), *parts])))
        return len(series) - 1

    ids, colours = node_ids(route), step_colours(route, theme)
    stays, times, producers = queue_stays(timeline), _step_times(timeline), producers_of(route)
    fullest = timeline.capacity.fullest(timeline.settings.streams)
    steps = [
        {
            "id": ids[step.id],
            "colour": colours[step.id].line,
            "processor": step.processor and processor_id(route, step.processor),
            "reads": producers[position],
            "is_bottleneck": fullest.name in (step.id, step.resource) and bool(step.cost.busy_ns),
            "wait_ns": step.cost.wait_ns,
            "joined": kept([joined for joined, _ in stays.get(step.id, ())]),
            "left": kept([left for _, left in stays.get(step.id, ())]),
            **{name: kept(times[position, name]) for name in ("started", "freed", "dropped")},
        }
        for position, step in enumerate(route.steps)
    ]
    traces, limit_ms = timeline.traces, timeline.settings.max_latency_ms or math.inf
    delivered_ns = np.concatenate([trace.finish_ns[trace.came_out] for trace in traces])
    frames = {
        "offered": kept([each for trace in traces for each in (trace.due_ns, trace.drops[:, 1])]),
        "delivered": kept([delivered_ns]),
        "late": kept([delivered_ns[timeline.latencies_ms > limit_ms]]),
        "dropped": kept([lost_ns(trace) for trace in traces]),
    }
    # Differences repeat from frame to frame, so they pack well. A double holds a hundred days of nanoseconds.
    gaps = np.concatenate([np.diff(each, prepend=0) for each in series]).astype("<f8")
    return {
        "steps": steps,
        "frames": frames,
        "streams": timeline.settings.streams,
        "jams": timeline.capacity.falls_behind(timeline.settings.streams),
        "lone_ns": round(route.latency_ms * NS_PER_MS),
        "slowest_ns": round(timeline.latencies_ms.max(initial=0) * NS_PER_MS),
        "note": "",
        "lengths": [len(each) for each in series],
        "times": base64.b64encode(zlib.compress(gaps.tobytes())).decode(),
    }


def _step_times(timeline: Timeline) -> defaultdict[tuple[int, str], list[Array]]:
    times: defaultdict[tuple[int, str], list[Array]] = defaultdict(list)
    for trace in timeline.traces:
        for position, drops in drops_by_step(trace).items():
            times[position, "dropped"].append(drops[:, 1])
        for row, position in enumerate(trace.flow.steps):
            started = trace.start_ns[row][trace.ran[row]]
            times[position, "started"].append(started)
            times[position, "freed"].append(started + trace.busy_ns[row][trace.ran[row]])
    return times
