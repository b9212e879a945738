"""The first half of a diagram's layout: one long strip of layers, with Graphviz placing what lies in each.

The flow runs *along* the strip and a layer lies *across* it, so that one layout serves both directions.
An arrow that skips layers gets a slot in each, which all the arrows from its source share.
"""

import threading
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

SPACING = 12
_WIRE_BREADTH = 2
_SPARE_SLOTS = 300  # for long arrows, beyond one for each card
_THOROUGH_UP_TO = 120  # slots; larger layouts get fewer of Graphviz's iterations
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
    """Cards are numbered with producers first. The longest arrows are left out if the wires grow too many."""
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
    for source, target in sorted(arrows):
        readers[source].append(target)
        ranks[target] = max(ranks[target], ranks[source] + 1)
    for card in reversed(range(count)):
        if len(readers[card]) > inputs[card]:
            ranks[card] = min(ranks[reader] for reader in readers[card]) - 1
    return ranks


def slot_breadths(layers: Layers, card_breadths: Sequence[float]) -> list[float]:
    return [*card_breadths, *[_WIRE_BREADTH] * (len(layers.owner) - len(card_breadths))]


def place_across(layers: Layers, breadths: Sequence[float], main_line: set[int]) -> list[float]:
    """The centre of each slot, for few crossings and straight arrows, above all between `main_line`'s cards."""
    members = layers.members
    if all(len(layer) == 1 for layer in members):
        return [0.0] * len(breadths)
    effort = "" if len(breadths) <= _THOROUGH_UP_TO else "mclimit=0.1 nslimit=1 searchsize=5"
    lines = [f"digraph {{ splines=none nodesep={SPACING / _POINTS_PER_INCH:.4f} {effort}"]
    lines.append('node [shape=box fixedsize=true label="" height=0.1]')
    lines += [f"{slot} [width={breadth / _POINTS_PER_INCH:.4f}]" for slot, breadth in enumerate(breadths)]
    lines += [f"{{rank=same {' '.join(map(str, layer))}}}" for layer in members]
    for source, target in layers.hops:
        is_wire = layers.owner[source] == layers.owner[target]
        weight = 4 if {source, target} <= main_line else 3 if is_wire else 2
        lines.append(f"{source} -> {target} [weight={weight}]")
    centres = _graphviz_centres("\n".join([*lines, "}"]))
    return [centres[slot] for slot in range(len(breadths))]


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
    for slot in sorted(range(len(order)), key=lambda slot: (layers.owner[slot] != slot, order[slot])):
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
