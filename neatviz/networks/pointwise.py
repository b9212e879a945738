"""Runs of steps that together are one function of one value, such as an activation that an exporter spelt out.

Step by step, each would read and write the whole tensor. Together they change one strip at a time, in place.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from neatviz.kernels.arrays import Array
from neatviz.networks.network import Network, Node
from neatviz.networks.operators import OWN_KERNELS, activations, elementwise, quantizing
from neatviz.networks.operators.activations import InPlace
from neatviz.networks.work import ROUNDING

Link = Sequence[Node]  # steps that read one tensor, and of whose results only the last is read elsewhere
Readers = Mapping[str, Sequence[Node | None]]  # of each tensor. None stands for whatever follows the piece

_KINDS = frozenset({*activations.KERNELS, *elementwise.KERNELS, ROUNDING}) - {"Cast"}


def links_from(start: str, network: Network, constants: Mapping[str, Array], readers: Readers) -> list[Link]:
    """The run that alone reads the tensor `start`."""
    links: list[Link] = []
    while link := _link(start, network, constants, readers):
        links.append(link)
        start = link[-1].outputs[0]
    return links


def _link(start: str, network: Network, constants: Mapping[str, Array], readers: Readers) -> Link:
    source = network.tensors[start]
    if not source.is_float or start in network.bounded:
        return []
    link: list[Node] = []
    known, unread = {start, ""}, dict.fromkeys(readers.get(start, ()))

    def is_ready(step: Node) -> bool:
        return (
            step.op_type in _KINDS
            and (step.op_type != ROUNDING or "scale" in step.attributes)
            and (step.op_type != "Clip" or known.isdisjoint(filter(None, step.inputs[1:])))
            and replace(network.tensors[step.outputs[0]], name=start) == source
            and all(
                name in known or (name in constants and constants[name].size == 1) for name in step.inputs
            )
        )

    while step := next((each for each in unread if each and is_ready(each)), None):
        link.append(step)
        known.add(step.outputs[0])
        del unread[step]
        if not unread:
            return link
        unread |= dict.fromkeys(readers.get(step.outputs[0], ()))
    return []


def in_place(links: Sequence[Link], constants: Mapping[str, Array]) -> InPlace:
    """What the links do to a strip of values."""
    changes: list[InPlace] = []
    for index, link in enumerate(links):
        rest = links[index + 1 :]
        if link[0].op_type == ROUNDING and len(link) == 1 and _is_worth_a_table(link[0], rest):
            changes.append(quantizing.by_table(link[0], in_place(rest, constants)))
            break
        changes.append(_change(link, constants))

    def change_all(strip: Array) -> None:
        for change in changes:
            change(strip)

    return changes[0] if len(changes) == 1 else change_all


def is_swish(link: Link) -> bool:
    """x * Sigmoid(x), as exporters write SiLU."""
    kinds, first = [step.op_type for step in link], link[0]
    return kinds == ["Sigmoid", "Mul"] and {*link[1].inputs} == {*first.inputs, *first.outputs}


def _is_worth_a_table(rounding: Node, rest: Sequence[Link]) -> bool:
    return rounding.attributes["held_as"] in ("int8", "uint8") and sum(map(len, rest)) > 2


def _change(link: Link, constants: Mapping[str, Array]) -> InPlace:
    first, last = link[0], link[-1]
    numbers = {
        name: constants[name].reshape(()) for step in link for name in step.inputs if name in constants
    }
    if is_swish(link):
        return partial(activations.IN_PLACE["Swish"], first)
    if len(link) == 1 and first.op_type == ROUNDING:
        return partial(quantizing.round_in_place, first)
    if len(link) == 1 and (change := activations.IN_PLACE.get(first.op_type)):
        return lambda strip: change(first, strip, *map(numbers.get, first.inputs[1:]))
    start = next(name for name in first.inputs if name and name not in numbers)

    def step_by_step(strip: Array) -> None:
        values = {**numbers, start: strip}
        for step in link:
            values[step.outputs[0]] = OWN_KERNELS[step.op_type](step, *map(values.get, step.inputs))
        strip[...] = values[last.outputs[0]]

    return step_by_step
