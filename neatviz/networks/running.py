"""Run a piece of a network in numpy.

A piece is prepared once into a list of calls. A convolution with constant weights takes in the batch
normalisation, residual sum and activation that follow it. Other runs of pointwise steps become one call too, and
each call names the tensors that die with it.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np

from neatviz.base.errors import InputError
from neatviz.kernels.arrays import Array, unbuffered
from neatviz.networks.network import Network, Node, TensorInfo
from neatviz.networks.nodes import leading_to
from neatviz.networks.operators import Kernel, guarded, has_own_kernel, kernel_for
from neatviz.networks.operators.activations import in_strips, on_a_copy, swish_of_negated
from neatviz.networks.operators.convolution import prepare_convolution
from neatviz.networks.operators.normalization import batch_norm_line
from neatviz.networks.operators.quantizing import prepare_integer_product
from neatviz.networks.pointwise import Link, Readers, in_place, is_swish, links_from
from neatviz.networks.splitting import Piece

MAX_NETWORK_BYTES = 4 * 2**30

# glibc hands large blocks back to the system, and each layer then waits for fresh pages. Once one block of
# nearly 32 MB has been freed, it keeps those up to that size (see M_MMAP_THRESHOLD in mallopt(3)).
np.empty(31 * 2**20, np.uint8)


@dataclass(frozen=True)
class _Call:
    kernel: Kernel
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    frees: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Program:
    constants: Mapping[str, Array]
    calls: tuple[_Call, ...]


@np.errstate(all="ignore")  # infinities and NaNs are results, as in other runtimes
def run_piece(network: Network, piece: Piece, inputs: Sequence[Array]) -> list[Array]:
    """The piece's outputs, as new C-ordered arrays. The inputs are left as they are.

    An output in `network.bounded` comes at its true shape, which may be less than the planned one.
    """
    if not network.has_weights:
        raise InputError("The model has no weights, so it can be timed but not run.", "Download them first.")
    if len(inputs) != len(piece.inputs):
        raise InputError(f"The model needs {len(piece.inputs)} inputs, but was given {len(inputs)}.")
    program = _programs(network)(piece)
    values = dict(program.constants)
    for tensor, value in zip(piece.inputs, inputs, strict=True):
        values[tensor.name] = _checked(value, tensor, network)
    with unbuffered():
        _run(program.calls, values)
    return [np.array(_checked(values[tensor.name], tensor, network), order="C") for tensor in piece.outputs]


def _checked(value: Array, tensor: TensorInfo, network: Network) -> Array:
    if value.shape != tensor.shape and tensor.name not in network.bounded:
        raise InputError(
            f"The model's tensor {tensor.name!r} needs the shape {list(tensor.shape)}, "
            f"but has {list(value.shape)}.",
            "Check the input, and the shapes that the model declares.",
        )
    return np.asarray(value, tensor.dtype)


def _run(calls: Sequence[_Call], values: dict[str, Array]) -> None:
    for call in calls:
        arguments = [values[name] if name else None for name in call.inputs]
        values.update(zip(call.outputs, call.kernel(*arguments), strict=False))
        for name in call.frees:
            values.pop(name, None)


@lru_cache(maxsize=8)  # a detector that is cut at its heads counts as two
def _programs(network: Network) -> Callable[[Piece], _Program]:
    """The prepared pieces of one network. Two threads may both prepare a piece; either result serves."""
    _check_memory(network)
    return lru_cache(maxsize=1024)(partial(_prepare, network))


def _check_memory(network: Network) -> None:
    """A file of a few bytes can ask for any number of large tensors."""
    sizes = {name: tensor.size_bytes for name, tensor in network.tensors.items()}
    alive = {tensor.name for tensor in network.outputs} | network.constant_names
    held = peak = sum(sizes[name] for name in alive)
    for step in reversed(network.steps):
        dying = {*step.inputs, *step.outputs} - alive - {""}
        held += sum(sizes[name] for name in dying)
        peak = max(peak, held)
        alive |= dying
        held -= sum(sizes[name] for name in step.outputs if name)
    if peak > MAX_NETWORK_BYTES:
        raise InputError(
            f"The model needs {peak / 2**30:,.1f} GB to run, and the limit is {MAX_NETWORK_BYTES >> 30} GB.",
            "Use a smaller input or model. It can still be planned.",
        )


def _prepare(network: Network, piece: Piece) -> _Program:
    steps = [network.steps[index] for index in piece.nodes]
    results = {tensor.name for tensor in piece.outputs}
    constants = _constants(network, results.union(*(step.inputs for step in steps)))
    calls = list(_calls(network, steps, constants, results))
    alive = set(results)
    for index, call in reversed(list(enumerate(calls))):
        calls[index] = replace(call, frees=tuple({*call.inputs, *call.outputs} - alive))
        alive.update(call.inputs)
    return _Program({name: value for name, value in constants.items() if name in alive}, tuple(calls))


def _constants(network: Network, needed: set[str]) -> dict[str, Array]:
    """The stored constants, and those of the deferred ones that are needed."""
    values = dict(network.constants)
    _run([_plain_call(operation, network) for operation in leading_to(needed, network.deferred)], values)
    return values


def _plain_call(operation: Node, network: Network) -> _Call:
    return _Call(kernel_for(operation, network.tensors, widens=True), operation.inputs, operation.outputs)


def _calls(
    network: Network, steps: Sequence[Node], constants: Mapping[str, Array], results: set[str]
) -> Iterator[_Call]:
    readers: dict[str, list[Node | None]] = {name: [None] for name in results}
    for step in steps:
        for name in step.inputs:
            readers.setdefault(name, []).append(step)
    absorbed: set[Node] = set()
    fused: dict[Node, _Call] = {}  # by its last step, by which time any residual exists
    for step in steps:
        if step.op_type == "Conv" and all(name in constants for name in step.inputs[1:] if name):
            chain = _chain(step, network, constants, readers, absorbed)
            links = links_from(chain[-1].outputs[0], network, constants, readers)
            members = [*chain, *(each for link in links for each in link)]
            absorbed.update(members)
            fused[members[-1]] = guarded(step, _convolution_call)(chain, links, network, constants)
        elif step.op_type == "MatMulInteger" and all(name in constants for name in step.inputs[1::2] if name):
            fused[step] = guarded(step, _integer_product_call)(step, constants)
        elif step not in absorbed and (source := next((n for n in step.inputs if n not in constants), "")):
            links = links_from(source, network, constants, readers)
            if len(members := [each for link in links for each in link]) > 1 and absorbed.isdisjoint(members):
                absorbed.update(members)
                fused[members[-1]] = guarded(step, _pointwise_call)(source, links, constants)
        if step in fused:
            yield fused[step]
        elif step not in absorbed:
            yield _plain_call(step, network)


def _chain(
    conv: Node, network: Network, constants: Mapping[str, Array], readers: Readers, absorbed: set[Node]
) -> list[Node]:
    """The convolution, then whichever of batch normalisation and a sum follow it in that order."""
    chain = [conv]
    result = network.tensors[conv.outputs[0]]
    if result.name in network.bounded:
        return chain
    for kinds in (("BatchNormalization",), ("Add", "Sum")):
        follower, *further = readers.get(chain[-1].outputs[0], [None])
        if (
            not follower
            or further
            or follower.op_type not in kinds
            or follower in absorbed
            or not has_own_kernel(follower, network.tensors)
        ):
            continue
        others = [name for name in follower.inputs if name != chain[-1].outputs[0]]
        if follower.op_type == "BatchNormalization":
            fits = all(name in constants and constants[name].shape == result.shape[1:2] for name in others)
        else:
            fits = len(others) <= 1 and network.tensors[follower.outputs[0]].shape == result.shape
        if fits:
            chain.append(follower)
    return chain


def _convolution_call(
    chain: Sequence[Node], links: Sequence[Link], network: Network, constants: Mapping[str, Array]
) -> _Call:
    conv = chain[0]
    inner = {step.outputs[0] for step in chain}
    residuals = [n for step in chain if step.op_type in ("Add", "Sum") for n in step.inputs if n not in inner]
    weights, bias = constants[conv.inputs[1]], constants.get(conv.input(2))
    if len(chain) > 1 and chain[1].op_type == "BatchNormalization":
        scale, shift = batch_norm_line(chain[1], *(constants[name] for name in chain[1].inputs[1:]))
        weights = weights * scale.reshape(-1, *[1] * (weights.ndim - 1))
        bias = shift if bias is None else bias * scale + shift
    activate = in_place(links, constants) if links else None
    if len(links) == 1 and is_swish(links[0]) and not residuals:
        weights, bias, activate = -weights, None if bias is None else -bias, swish_of_negated
    shape = network.tensors[conv.inputs[0]].shape
    convolve = prepare_convolution(conv, shape, weights, bias, None if residuals else activate)

    def kernel(x: Array, residual: Array | None = None) -> list[Array]:
        y = convolve(x)
        if residual is None:
            return [y]
        y += residual
        return [in_strips(activate, y) if activate else y]

    outputs = (links[-1] if links else chain)[-1].outputs
    return _Call(guarded(conv, kernel), (conv.inputs[0], *residuals), outputs)


def _integer_product_call(product: Node, constants: Mapping[str, Array]) -> _Call:
    multiply = prepare_integer_product(constants[product.inputs[1]], constants.get(product.input(3)))
    return _Call(guarded(product, lambda *given: [multiply(*given)]), product.inputs[::2], product.outputs)


def _pointwise_call(source: str, links: Sequence[Link], constants: Mapping[str, Array]) -> _Call:
    change = in_place(links, constants)
    return _Call(guarded(links[0][0], lambda x: [on_a_copy(change, x)]), (source,), links[-1][-1].outputs)
