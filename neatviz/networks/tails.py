"""A detector's decoding tail: the arithmetic after its last learned layers, which turns raw heads into boxes.

Vendors cut it off, and decode the heads in code of their own. It suits an accelerator badly, and its result holds
pixels beside scores, which one int8 scale cannot serve.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from neatviz.base.errors import InputError, suggest
from neatviz.base.units import counted
from neatviz.graph.tensor import Fields
from neatviz.networks.network import Network, Node
from neatviz.networks.nodes import leading_to, new_node, node_name
from neatviz.networks.tidy.quantization import without_rounding
from neatviz.networks.tidy.rewriting import Draft
from neatviz.networks.work import QUANTIZERS, count_macs

_MOST_FIXED_WEIGHTS = 64  # YOLOv8 averages each distance's 16 bins with a convolution that learns nothing
_NAMES_SHOWN = 3


@dataclass(frozen=True)
class Cut:
    """The same network as two. The tail's inputs are the body's outputs, and it hands on any that are final."""

    body: Network
    tail: Network
    reason: str

    @property
    def has_learned_layers(self) -> bool:
        return any(_is_learned(step, self.tail) for step in self.tail.steps)


def cut_tail(network: Network, mixed: Mapping[str, Fields]) -> Cut | None:
    """At the raw heads if it has a tail. Otherwise, the outputs that hold `mixed` units are taken apart."""
    if tail := _detector_tail(network):
        return _cut(network, tail, "The decoding tail is cut off at the raw heads: {}.")
    return _cut_apart(network, mixed) if mixed else None


def cut_at(network: Network, names: Sequence[str]) -> Cut:
    """Each name is a tensor's, or that of the node that makes it."""
    made: dict[str, tuple[str, ...]] = {
        name: (name,) for step in network.steps for name in step.outputs if name
    }
    if not made.keys() >= set(names):
        made = {node_name(step): step.outputs for step in network.steps} | made
    for name in names:
        if name not in made or not name:
            problem = f"The model has no tensor or node {name!r} to cut at."
            raise InputError(problem, suggest(name, filter(None, made)), key="cut")
    tail = _following({tensor for name in names for tensor in made[name]}, network.steps)
    if not tail:
        raise InputError(
            "Nothing follows the tensors in 'cut'.", "Name earlier ones, or write 'cut: off'.", key="cut"
        )
    return _cut(network, tail, "The network is cut where 'cut' says: {}.")


def _following(tensors: set[str], steps: Iterable[Node]) -> set[Node]:
    """The steps that depend on these tensors."""
    following, reached = set(), tensors - {""}
    for step in steps:
        if reached.intersection(step.inputs):
            following.add(step)
            reached.update(filter(None, step.outputs))
    return following


def _is_learned(step: Node, network: Network) -> bool:
    weights = (network.tensors[name].size for name in step.inputs if name in network.constant_names)
    return count_macs(step, network.tensors) > 0 and max(weights, default=0) > _MOST_FIXED_WEIGHTS


def _detector_tail(network: Network) -> set[Node]:
    learned = {name for step in network.steps if _is_learned(step, network) for name in step.outputs}
    body = set(leading_to(learned, network.steps))
    for step in network.steps:  # a head's own rounding stays with it, and gives it its range
        if step.op_type in QUANTIZERS and step.inputs[0] in learned:
            body.add(step)
            learned.update(step.outputs)
    rest = [step for step in network.steps if step not in body]
    heads = {name for step in body for name in step.outputs}
    joins = _joins_of_grids(rest, heads, network)
    on_the_way = set(leading_to({name for step in joins for name in step.outputs}, rest))
    on_the_way &= _following(heads, rest)
    return on_the_way | _following({name for step in on_the_way for name in step.outputs}, rest)


def _joins_of_grids(steps: Sequence[Node], heads: set[str], network: Network) -> list[Node]:
    """What marks a detector: a Concat that lays the cells of grids of several sizes end to end, as candidates."""
    shapes = {name: tensor.shape for name, tensor in network.tensors.items()}
    cells = {name: math.prod(shapes[name][2:]) for name in heads if name and len(shapes[name]) == 4}
    joins = []
    for step in steps:
        grids = {cells[name] for name in step.inputs if name in cells}
        if len(grids) == 1 and not any(word in step.op_type for word in ("Pool", "Reduce")):
            cells.update(dict.fromkeys(filter(None, step.outputs), *grids))
        elif len(grids) > 1 and step.op_type == "Concat" and len(shapes[step.outputs[0]]) == 3:
            axis = step.attributes.get("axis", 1)
            if all(shapes[name][axis] % (cells.get(name) or 1) == 0 for name in step.inputs):
                joins.append(step)
    return joins


def _cut_apart(network: Network, mixed: Mapping[str, Fields]) -> Cut:
    """Each run of one unit becomes a tensor of its own, and the tail is no more than joining them again."""
    draft, outputs, joins = Draft(network), list(network.outputs), set()
    draft.add(network.steps)
    for position, output in ((i, each) for i, each in enumerate(network.outputs) if each.name in mixed):
        axis, sizes = mixed[output.name].axis % len(output.shape), mixed[output.name].sizes
        parts = [
            draft.tensor(output.name, (*output.shape[:axis], size, *output.shape[axis + 1 :]))
            for size in sizes
        ]
        lengths, whole = draft.constant(output.name, np.array(sizes, np.int64)), draft.tensor(output.name)
        joins.add(join := new_node("Concat", parts, whole, axis=axis))
        draft.add([new_node("Split", [output.name, lengths], *parts, axis=axis), join])
        outputs[position] = draft.tensors[whole]
    names = ", ".join(f"'{name}'" for name in mixed)
    reason = f"The pixels, scores and other units in {names} are written apart, each by its own scale."
    return replace(_cut(draft.finish((), outputs), joins, ""), reason=reason)


def _cut(network: Network, tail: set[Node], wording: str) -> Cut:
    steps = [step for step in network.steps if step in tail]
    read = {name for step in steps for name in step.inputs} - {
        name for step in steps for name in step.outputs
    }
    before = [step for step in network.steps if step not in tail]
    given = [info.name for info in network.inputs] + [
        name for step in before for name in step.outputs if name
    ]
    heads = [name for name in given if name in read]
    final = [info.name for info in network.outputs if info.name in given and info.name not in read]
    crossing = tuple(network.tensors[name] for name in dict.fromkeys(heads + final))
    shown = ", ".join(f"'{name}'" for name in heads[:_NAMES_SHOWN])
    more = f" and {counted(len(heads) - _NAMES_SHOWN, 'more tensor')}" if len(heads) > _NAMES_SHOWN else ""
    reason = wording.format(shown + more)
    body, rest = Draft(network), Draft(replace(network, inputs=crossing))
    body.add(before)
    rest.add(map(without_rounding, steps))
    # Networks are told apart by their file, their inputs, their outputs and their rewrites.
    return Cut(body.finish((), crossing), rest.finish([reason]), reason)
