"""Every placement and every order of a small graph of tasks on `chips`. Times are ms, and sizes MB."""

import itertools
import math
from fractions import Fraction

from tests.graphs import MB


def _placements(stages):
    for chosen in itertools.product(*(stage["time_ms"] for stage in stages.values())):
        yield dict(zip(stages, chosen, strict=True))


def _activities(stages, platform, where):
    """Each as (resource, busy, wait, what it reads, its output's size). It is named by (stage, processor)."""
    latency = platform["links"][0]["latency_ms"]
    activities = {}
    for name, stage in stages.items():
        here = where[name]
        reads = [(source, here) for source in stage["inputs"]]
        activities[name, here] = (here, stage["time_ms"][here], 0, reads, stage["outputs"]["out"] // MB)
        for source in stage["inputs"]:
            if where[source] != here:
                size = stages[source]["outputs"]["out"] // MB
                activities[source, here] = ("bus", size, latency, [(source, where[source])], size)
    return activities


def _lanes(platform):
    bus = platform["links"][0]["lanes"]
    own = {name: processor.get("lanes", 1) for name, processor in platform["processors"].items()}
    return own | {"bus": math.inf if bus == "unlimited" else bus}


def least_latency(stages, platform):
    """Infinite where nothing fits the memories."""
    lanes, best = _lanes(platform), math.inf
    capacity = {
        f"P{name[1:]}": m.get("capacity_bytes", math.inf) / MB for name, m in platform["memories"].items()
    }

    def extend(activities, starts, now):
        nonlocal best
        ends = {name: start + sum(activities[name][1:3]) for name, start in starts.items()}
        if max(ends.values(), default=0) >= best:
            return
        if len(starts) == len(activities):
            best = max(ends.values())
        for name, (resource, _, _, reads, size) in activities.items():
            if name in starts or any(read not in ends for read in reads):
                continue
            frees = [
                start + activities[other][1]
                for other, start in starts.items()
                if activities[other][0] == resource
            ]
            deaths = {
                held: max(
                    ends.get(user, math.inf)
                    for user in activities
                    if user == held or held in activities[user][3]
                )
                for held in starts
                if held[1] == name[1]
            }
            ready = max([now, *(ends[read] for read in reads)])
            for time in sorted(t for t in {ready, *frees, *deaths.values()} if ready <= t < math.inf):
                held_mb = sum(activities[held][4] for held, death in deaths.items() if death > time)
                if (
                    sum(free > time for free in frees) < lanes[resource]
                    and held_mb + size <= capacity[name[1]]
                ):
                    extend(activities, starts | {name: time}, time)
                    break

    for where in _placements(stages):
        extend(_activities(stages, platform, where), {}, 0)
    return best


def least_period(stages, platform):
    lanes = _lanes(platform)

    def period(where):
        activities = _activities(stages, platform, where).values()
        totals = (
            Fraction(sum(each[1] for each in activities if each[0] == resource), count)
            for resource, count in lanes.items()
            if count != math.inf
        )
        return max(*totals, *(each[1] for each in activities))

    return min(map(period, _placements(stages)))


def fewest_bytes(stages, platform):
    return MB * min(
        sum(each[4] for each in _activities(stages, platform, where).values() if each[0] == "bus")
        for where in _placements(stages)
    )
