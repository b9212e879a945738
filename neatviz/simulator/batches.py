"""A model with a `batch` gathers one frame from each of several streams, and works on them in one call.

The call starts when the batch is full, or holds a frame of every stream, or its first frame has waited for as long
as a frame lasts. Its frames then take their shares of the processor in turn, and their results come together.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from neatviz.platforms.arithmetic import Batch
from neatviz.route.route_graph import RouteGraph
from neatviz.simulator.flows import Flow

if TYPE_CHECKING:
    from neatviz.simulator.units import Request


@dataclass(slots=True)
class Gathering:
    """Of one step, for all streams."""

    batch: Batch
    wanted: int
    patience_ns: int
    dispatch_ns: int
    waiting: list["Request"] = field(default_factory=list)
    deadline_ns: int = 0


@dataclass(slots=True)
class BatchCall:
    frames_left: int  # to start


def unfilled_ns(route: RouteGraph, flow: Flow, streams: int) -> Iterator[tuple[int, float]]:
    """For each step whose batch so few streams cannot fill: its position, and the time that this adds to a run."""
    for position in flow.steps:
        cost = route.steps[position].cost
        if cost.batch and streams < cost.batch.size:
            yield position, cost.batch.share_ns(streams) - cost.busy_ns
