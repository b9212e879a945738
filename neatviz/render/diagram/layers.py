"""The first half of a diagram's layout: one long strip of layers, with Graphviz placing what lies in each.

The flow runs *along* the strip and a layer lies *across* it, so that one layout serves both directions.
An arrow that skips layers gets a slot in each, which all the arrows from its source share.
"""

import math
import threading
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from graphlib import TopologicalSorter
from itertools import pairwise
from statistics import fmean, median_high

SPACING = 12
_WIRE_BREADTH = 2
_SPARE_SLOTS = 300  # for long arrows, beyond one for each card
_THOROUGH_UP_TO = 120  # slots; larger layouts get fewer of Graphviz's iterations
_GRAPHVIZ_UP_TO = 700  # beyond this its time grows much faster than the diagram
_MOST_PULLS = 4  # a slot with more arrows than this looks best midway
_POINTS_PER_INCH = 72
_GRAPHVIZ = threading.Lock()  # it is not re-entrant

Pair = tuple[int, int]


@dataclass(frozen=True)
class Layers:
    """Slots are numbered: the cards first, and then the wires that carry arrows past a layer."""

    layer_of: list[int]
    owner: list[int]  # the card itself, or the one that a wire comes from
    paths: dict[Pair, list[int]]  # the slots that each arrow passes. An arrow that is too long has none

    @property
    def members(self) -> list[list[int]]:
        layers: list[list[int]] = [[] for _ in range(max(self.layer_of) + 1)]
        for slot, layer in enumerate(self.layer_of):
            layers[layer].append(slot)
        return layers

    @property
    def hops(self) -> list[Pair]:
        return list(dict.fromkeys(hop for path in self.paths.values() for hop in pairwise(path)))


def assign_layers(count: int, arrows: Sequence[Pair]) -> Layers:
    """The longest arrows are left out if the wires grow too many."""
    layer_of = _ranks(count, arrows)
    owner, wires = list(range(count)), dict[Pair, int]()
    paths = {}
    for source, target in sorted(arrows, key=lambda arrow: layer_of[arrow[1]] - layer_of[arrow[0]]):
        passed = range(layer_of[source] + 1, layer_of[target])
        if passed and len(wires) + len(passed) > count + _SPARE_SLOTS:
            continue
        for layer in passed:
            if wires.setdefault((source, layer), len(owner)) == len(owner):
                owner.append(source)
                layer_of.append(layer)
        paths[source, target] = [source, *(wires[source, layer] for layer in passed), target]
    return Layers(layer_of, owner, {arrow: paths[arrow] for arrow in arrows if arrow in paths})


def _ranks(count: int, arrows: Sequence[Pair]) -> list[int]:
    """As early as possible, except where moving a card towards its readers shortens the arrows."""
    readers: list[list[int]] = [[] for _ in range(count)]
    ranks, inputs = [0] * count, Counter(target for _, target in arrows)
    for source, target in arrows:
        readers[source].append(target)
    last_first = list(TopologicalSorter(dict(enumerate(readers))).static_order())
    for card in reversed(last_first):
        for reader in readers[card]:
            ranks[reader] = max(ranks[reader], ranks[card] + 1)
    for card in last_first:
        if len(readers[card]) > inputs[card]:
            ranks[card] = min(ranks[reader] for reader in readers[card]) - 1
    return ranks


def slot_breadths(layers: Layers, card_breadths: Sequence[float]) -> list[float]:
    """Cards a little narrower than the usual one are given its breadth, so that they fall into line."""
    usual = median_high(card_breadths)
    evened = [usual if 0.75 * usual <= breadth < usual else breadth for breadth in card_breadths]
    return evened + [_WIRE_BREADTH] * (len(layers.owner) - len(card_breadths))


def place_across(layers: Layers, breadths: Sequence[float], main_line: set[int]) -> list[float]:
    """The centre of each slot, for few crossings and straight arrows, above all between `main_line`'s cards."""
    members = layers.members
    if all(len(layer) == 1 for layer in members):
        return [0.0] * len(breadths)
    weights = {hop: 3 if layers.owner[hop[0]] == layers.owner[hop[1]] else 2 for hop in layers.hops}
    weights |= {hop: 4 for hop in weights if set(hop) <= main_line}
    place = _by_graphviz if len(breadths) <= _GRAPHVIZ_UP_TO else _in_one_sweep
    return _straightened(place(members, breadths, weights), members, breadths, weights)


def _by_graphviz(
    members: list[list[int]], breadths: Sequence[float], weights: dict[Pair, int]
) -> list[float]:
    effort = "" if len(breadths) <= _THOROUGH_UP_TO else "mclimit=0.1 nslimit=1 searchsize=5"
    lines = [
        f"digraph {{ splines=none nodesep={SPACING / _POINTS_PER_INCH:.4f} {effort}",
        'node [shape=box fixedsize=true label="" height=0.1]',
        *(f"{slot} [width={breadth / _POINTS_PER_INCH:.4f}]" for slot, breadth in enumerate(breadths)),
        *(f"{{rank=same {' '.join(map(str, layer))}}}" for layer in members),
        *(f"{source} -> {target} [weight={weight}]" for (source, target), weight in weights.items()),
        "}",
    ]
    centres = _graphviz_centres("\n".join(lines))
    return [centres[slot] for slot in range(len(breadths))]


def _in_one_sweep(
    members: list[list[int]], breadths: Sequence[float], weights: dict[Pair, int]
) -> list[float]:
    """Each layer is packed tight and centred, in the order of what its slots read."""
    sources: list[list[int]] = [[] for _ in breadths]
    for source, target in weights:
        sources[target].append(source)
    centres = [0.0] * len(breadths)
    for layer in members:
        edge = -sum(breadths[slot] + SPACING for slot in layer) / 2
        for slot in sorted(
            layer, key=lambda slot: fmean([centres[source] for source in sources[slot]] or [0])
        ):
            centres[slot] = edge + (breadths[slot] + SPACING) / 2
            edge += breadths[slot] + SPACING
    return centres


def _straightened(
    centres: list[float], members: list[list[int]], breadths: Sequence[float], weights: dict[Pair, int]
) -> list[float]:
    """Graphviz leaves a slot midway between two others, which bends both arrows. In line with one, it bends one."""
    pulls: list[list[Pair]] = [[] for _ in centres]
    for (source, target), weight in weights.items():
        pulls[source].append((target, weight))
        pulls[target].append((source, weight))
    for layer in (*members, *reversed(members)):
        layer.sort(key=centres.__getitem__)
        for before, slot, after in zip([None, *layer], layer, [*layer[1:], None], strict=False):
            low = -math.inf if before is None else centres[before] + breadths[before] / 2
            high = math.inf if after is None else centres[after] - breadths[after] / 2
            reach, votes = breadths[slot] / 2 + SPACING / 2, {centres[slot]: 0}
            for other, weight in pulls[slot] if len(pulls[slot]) <= _MOST_PULLS else ():
                if low + reach <= centres[other] <= high - reach:
                    votes[centres[other]] = votes.get(centres[other], 0) + weight
            centres[slot] = max(votes, key=votes.__getitem__)
    return centres


@lru_cache(maxsize=16)
def _graphviz_centres(source: str) -> dict[int, float]:
    import pygraphviz

    with _GRAPHVIZ:
        graph = pygraphviz.AGraph(string=source)
        plain = graph.draw(format="plain", prog="dot").decode()
        graph.close()
    nodes = (line.split() for line in plain.splitlines() if line.startswith("node "))
    return {int(name): round(float(x) * _POINTS_PER_INCH) for _, name, x, *_ in nodes}


def place_in_lanes(
    layers: Layers, breadths: Sequence[float], order: Sequence[float], lane_of: Sequence[int], gap: float
) -> list[float]:
    """The centre of each slot when each lane is a band of its own. Cards come first, and wires run below them."""
    cells: dict[int, dict[int, list[int]]] = {}
    lean = [0] * len(order)  # towards the lanes that its arrows come from and go to
    for source, target in layers.hops:
        lean[source] += lane_of[target] - lane_of[source]
        lean[target] += lane_of[source] - lane_of[target]
    for slot in sorted(
        range(len(order)), key=lambda slot: (layers.owner[slot] != slot, lean[slot], order[slot])
    ):
        cells.setdefault(lane_of[slot], {}).setdefault(layers.layer_of[slot], []).append(slot)
    centres, edge = [0.0] * len(order), 0.0
    for lane in sorted(cells):
        first_breadth, far_edge = max(breadths[cell[0]] for cell in cells[lane].values()), edge
        for first, *others in cells[lane].values():
            centres[first], reached = edge + first_breadth / 2, edge + first_breadth
            for slot in others:
                centres[slot] = reached + SPACING + breadths[slot] / 2
                reached += SPACING + breadths[slot]
            far_edge = max(far_edge, reached)
        edge = far_edge + gap
    return centres
