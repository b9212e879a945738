"""One pass over a network's steps, in which a rule may replace each with others that make the same tensors."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from neatviz.base.units import counted
from neatviz.graph.edits import unused_name
from neatviz.kernels.arrays import Array
from neatviz.networks.network import Network, Node, TensorInfo
from neatviz.networks.nodes import leading_to
from neatviz.networks.work import count_macs, count_parameters


class Draft:
    """The network so far. Nodes that no output needs any longer are dropped at the end."""

    def __init__(self, network: Network) -> None:
        self.network = network
        self.tensors, self.constants = dict(network.tensors), dict(network.constants)
        self.constant_names = set(network.constant_names)
        self.steps: list[Node] = []
        self.deferred = list(network.deferred)
        self._makers: dict[str, Node] = {}

    def maker(self, name: str, *op_types: str) -> Node | None:
        """The step that makes a tensor, if it is of one of these kinds."""
        node = self._makers.get(name)
        return node if node and node.op_type in op_types else None

    def number(self, name: str) -> float | None:
        """The value of a constant that has just one."""
        value = self.constants.get(name)
        return float(value.item()) if value is not None and value.size == 1 else None

    def tensor(self, like: str, shape: Iterable[int] | None = None, dtype: str = "") -> str:
        """Name a new tensor, whose shape and type are those of another unless given."""
        other, name = self.tensors[like], unused_name(self.tensors, f"{like}/tidied")
        self.tensors[name] = TensorInfo(
            name, other.shape if shape is None else tuple(shape), dtype or other.dtype
        )
        return name

    def constant(self, near: str, value: Array) -> str:
        name = self.tensor(near, value.shape, value.dtype.name)
        self.constants[name] = value
        self.constant_names.add(name)
        return name

    def add(self, nodes: Iterable[Node]) -> None:
        for node in nodes:
            is_new = node.outputs[0] not in self.network.tensors
            if is_new and self.constant_names.issuperset(filter(None, node.inputs)):
                self.constant_names.update(node.outputs)
                self.deferred.append(node)
            else:
                self.steps.append(node)
                self._makers.update(dict.fromkeys(filter(None, node.outputs), node))

    def finish(self, rewrites: Iterable[str], outputs: Sequence[TensorInfo] = ()) -> Network:
        outputs = tuple(outputs or self.network.outputs)
        needed = {tensor.name for tensor in outputs}
        steps = leading_to(needed, self.steps)
        return replace(
            self.network,
            outputs=outputs,
            steps=steps,
            deferred=leading_to(needed, self.deferred),
            tensors=self.tensors,
            constants=self.constants,
            constant_names=frozenset(self.constant_names),
            macs=sum(count_macs(step, self.tensors) for step in steps),
            parameters=count_parameters(steps, self.tensors, self.constant_names),
            rewrites=(*self.network.rewrites, *rewrites),
        )


@dataclass(frozen=True)
class Rule:
    op_types: tuple[str, ...]
    replacement: Callable[[Node, Draft], Sequence[Node] | None]
    noun: str  # for what it finds
    outcome: str  # the rest of a sentence about one of those, or several


def rewrite(network: Network, rules: Sequence[Rule]) -> Network:
    draft, applied = Draft(network), Counter[Rule]()
    for step in network.steps:
        is_plain = step.outputs[0] and network.bounded.isdisjoint(step.outputs)
        for rule in (rule for rule in rules if is_plain and step.op_type in rule.op_types):
            if nodes := rule.replacement(step, draft):
                applied[rule] += 1
                draft.add(nodes)
                break
        else:
            draft.add([step])
    return (
        draft.finish(f"{counted(n, rule.noun)} {rule.outcome}." for rule, n in applied.items())
        if applied
        else network
    )
