"""Shortens a schedule by simulated annealing: random changes, of which ever fewer that do harm are kept.

On a tangled graph this gets near the optimum long before the solver does, but it proves nothing. The changes come
from a fixed seed and are counted, so the answer repeats.
"""

import math
from random import Random

from neatviz.planner.place.drafts import Drafter, RoughPlan
from neatviz.planner.place.problem import Placement
from neatviz.planner.place.schedule import Schedule

_HOTTEST, _COLDEST = 0.5, 0.03  # the harm that is typically let through, in mean times of a job
_CHANGES_TO_COOL = 20  # times the square of the jobs. With fewer, it starts cooler
# Most changes leave the latency as it is. Of those, one that saves work or copying makes room for a later gain.
_WORK_WEIGHT, _COPYING_WEIGHT = 0.2, 0.1
_LONGEST_HANDOVER = 12


def anneal(drafter: Drafter, seed: Schedule, changes: int, bound_ns: int) -> Placement:
    """The best placement that it meets. It stops early if that reaches the bound."""
    rng, count = Random(changes), len(drafter.jobs)
    work_weight = _WORK_WEIGHT / len({seat for own in drafter.seats for seat in own})

    def energy_of(draft: RoughPlan) -> float:
        return draft.latency_ns + work_weight * draft.work_ns + _COPYING_WEIGHT * draft.copying_ns

    best = current = drafter.draft_of(seed)
    hottest = max(_COLDEST, _HOTTEST * min(1, changes / (_CHANGES_TO_COOL * count**2)))
    temperature, cooling = hottest * current.work_ns / count, (_COLDEST / hottest) ** (1 / max(1, changes))
    energy = energy_of(current)
    for _ in range(changes):
        if best.latency_ns <= bound_ns:
            break
        temperature *= cooling
        draft = _changed(drafter, current, rng)
        if energy_of(draft) <= energy - temperature * math.log(1 - rng.random()):
            current, energy = draft, energy_of(draft)
        if draft.latency_ns < best.latency_ns:
            best = draft
    return drafter.placement(best)


def _changed(drafter: Drafter, draft: RoughPlan, rng: Random) -> RoughPlan:
    """One job gets another seat, another turn, or both. Or two seats trade their next few jobs."""
    order, seats, kind = draft.order, draft.seats.copy(), rng.random()
    position = int(rng.random() * len(order))
    job = order[position]
    own = drafter.seats[job]
    other = (seats[job] + 1 + int(rng.random() * (len(own) - 1))) % len(own)
    if kind < 0.2 and len(own) > 1:
        trades = {own[seats[job]]: own[other]} | ({own[other]: own[seats[job]]} if kind < 0.1 else {})
        for each in order[position : position + rng.randint(2, _LONGEST_HANDOVER)]:
            if (wanted := trades.get(drafter.seats[each][seats[each]])) in drafter.seats[each] and wanted:
                seats[each] = drafter.seats[each].index(wanted)
        return drafter.redraw(order, seats, draft.checkpoints, position)
    if kind < 0.85:
        seats[job] = other
    if kind > 0.4 or len(own) == 1:
        order = order[:position] + order[position + 1 :]
        first = max(map(order.index, drafter.producers[job]), default=-1) + 1
        last = min(map(order.index, drafter.readers[job]), default=len(order))
        turn = first + int(rng.random() * (last - first + 1))
        order.insert(turn, job)
        position = min(position, turn)
    return drafter.redraw(order, seats, draft.checkpoints, position)
