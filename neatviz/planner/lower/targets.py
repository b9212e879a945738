"""What a model can be lowered for: each accelerator, by its own contract and operators, or none of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from neatviz.base.errors import NoRouteError
from neatviz.graph.tensor import Fields
from neatviz.networks.network import Network
from neatviz.networks.splitting import Piece, split_network, whole_network
from neatviz.networks.work import Layer
from neatviz.ops.model import Model
from neatviz.ops.typecheck import TypedStage
from neatviz.ops.work import FLOAT_NETWORK, VALUE_BYTES, Work, network_kind
from neatviz.platforms.completing import contract_of
from neatviz.platforms.contracts import Contract
from neatviz.platforms.spec import Platform
from neatviz.route.operation import GivenTime

if TYPE_CHECKING:
    from neatviz.networks.tails import Cut

_OPERATIONS_PER_THREAD = 50_000  # on a GPU: an output of each of 50 layers, at 500 multiply-adds each


@dataclass(frozen=True, eq=False)
class Target:
    """Accelerators that would get the same steps are one target, and the placement chooses between them."""

    accelerators: tuple[str, ...]  # none where the whole model runs in float32
    contract: Contract | None
    pieces: tuple[Piece, ...]  # none for a model that is only described
    works: tuple[Work, ...]  # of each piece, or of the whole description
    instead_of: tuple[str, ...] = ()  # the accelerators that a whole fallback passes over
    refused: tuple[str, ...] = ()  # the operators that those lack
    cut: "Cut | None" = None  # where there is one, the pieces are those of its body


def find_targets(
    platform: Platform,
    typed: TypedStage,
    model: Model,
    pin: str | None,
    time_ms: GivenTime,
    mixed: Mapping[str, Fields],
) -> list[Target]:
    """The platform's preferred accelerator first, and the whole fallback last.

    `mixed` gives the network's outputs that their readers know to hold several units, by name.
    """
    kind = network_kind(model.dtype)
    precision = None if model.fallback or model.dtype == "fp32" else model.dtype
    able = [name for name in platform.able(kind) if pin in (None, name)] if precision else []
    able.sort(key=lambda name: name not in platform.preferred(kind))
    alike: dict[tuple[Contract | None, tuple[Piece, ...]], list[str]] = {}
    cut = _cut(model, mixed) if any(platform.processors[name].narrows for name in able) else None
    network = cut.body if cut else model.network
    for name in able:
        contract = None if model.is_compiled else contract_of(platform, name, tiles_itself=model.mla_tess)
        shared = contract and contract.model_copy(update={"precisions": (precision,)})
        alike.setdefault((shared, _pieces(platform, name, model, network, time_ms)), []).append(name)
    targets = [
        Target(tuple(names), contract, pieces, _works(typed, model, pieces, platform, names), cut=cut)
        for (contract, pieces), names in alike.items()
    ]
    if pin and targets and (forced_by := [cause for piece in targets[0].pieces for cause in piece.forced_by]):
        problem = f"Its pin to {pin} cannot be kept: {'; '.join(forced_by[:5])}."
        raise NoRouteError(problem, "Remove the pin, so that those parts fall back.", stage=typed.name)
    if not targets or (pin is None and _may_fall_back_whole(platform, typed, model, targets, time_ms)):
        pieces = (whole_network(model.network),) if model.network else ()
        refused = (name for target in targets for piece in target.pieces for name in piece.refused_operators)
        works = _works(typed, model, pieces, platform, ())
        targets.append(Target((), None, pieces, works, tuple(able), tuple(dict.fromkeys(refused))))
    return targets


def in_nearest_precision(model: Model, platform: Platform) -> Model:
    """Chips have one 16-bit format or the other, and a network is as much work in either."""
    twin = {"bf16": "fp16", "fp16": "bf16"}.get(model.dtype)
    if twin is None or platform.able(network_kind(model.dtype)) or not platform.able(network_kind(twin)):
        return model
    return model.model_copy(update={"dtype": twin})


def _may_fall_back_whole(
    platform: Platform, typed: TypedStage, model: Model, targets: list[Target], time_ms: GivenTime
) -> bool:
    """Not where the graph is written for the accelerator, nor where the fallback's time would be a guess."""
    has_own_conversions = any(
        given.tiling or given.dtype == model.narrow_dtype for given in typed.input_types
    )
    if model.is_compiled or model.pre_on or model.post_on or has_own_conversions:
        return False
    fallbacks = (platform.processors[name].runs or {} for name in platform.able(FLOAT_NETWORK))
    if not all(runs.get(FLOAT_NETWORK) for runs in fallbacks):  # with no rate, it would seem to take no time
        return False
    is_split = any(len(target.pieces) > 1 for target in targets)
    holds_for_the_whole = time_ms is None or (isinstance(time_ms, Mapping) and not is_split)
    return holds_for_the_whole and (bool(model.network) or targets[0].works[0].is_counted)


def _cut(model: Model, mixed: Mapping[str, Fields]) -> "Cut | None":
    if model.network is None or model.cut == ("off",):
        return None
    from neatviz.networks.tails import cut_at, cut_tail  # which need onnx, and most graphs do not

    if model.cut != ("auto",):
        return cut_at(model.network, model.cut)
    return cut_tail(model.network, mixed if model.dtype == "int8" else {})


def _pieces(
    platform: Platform, accelerator: str, model: Model, network: Network | None, time_ms: GivenTime
) -> tuple[Piece, ...]:
    if network is None:
        return ()
    operators = platform.processors[accelerator].operators
    if (
        operators is None
        or model.dtype == "fp32"
        or not model.split
        or _times_the_whole(platform, accelerator, time_ms)
    ):
        return (replace(whole_network(network), accelerated=True),)
    return split_network(network, operators, model.dtype)


def _times_the_whole(platform: Platform, accelerator: str, time_ms: GivenTime) -> bool:
    """A time that was measured for the model covers its fallbacks too, unless they are given one of their own."""
    if not isinstance(time_ms, Mapping):
        return time_ms is not None
    return accelerator in time_ms and not any(name in time_ms for name in platform.able(FLOAT_NETWORK))


def _works(
    typed: TypedStage,
    model: Model,
    pieces: tuple[Piece, ...],
    platform: Platform,
    accelerators: Sequence[str],
) -> tuple[Work, ...]:
    input_values = 0 if model.is_compiled else sum(given.untiled().elements for given in typed.input_types)
    if pieces:
        whole = input_values if len(pieces) == 1 else 0
        return tuple(replace(piece_work(model, piece), input_values=whole) for piece in pieces)
    macs, parameters = model.described_size(typed.input_types)
    layers = model.described_layers(typed.input_types)
    # A compiler's cycles are those of its own chip, and one with a clock is taken to be that.
    clocks = [(costs := platform.processors[name].layers) and costs.clock_ghz for name in accelerators]
    cycles = model.layer_cycles if clocks and all(clocks) else ()
    work = _work(model, bool(accelerators), 2 * (macs or 0), parameters, layers)
    is_counted = macs is not None or bool(cycles)
    return (replace(work, is_counted=is_counted, layer_cycles=cycles, input_values=input_values),)


def piece_work(model: Model, piece: Piece) -> Work:
    # An accelerator's rate is for its multiply-adds alone.
    operations = 2 * piece.macs + (0 if piece.accelerated else piece.other_operations)
    uncounted = model.network.uncounted if model.network else ()
    work = _work(model, piece.accelerated, operations, piece.parameters, piece.layers)
    return replace(work, is_counted=not any(layer.op in uncounted for layer in piece.layers))


def _work(
    model: Model, accelerated: bool, operations: float, parameters: float, layers: tuple[Layer, ...]
) -> Work:
    kind = network_kind(model.dtype) if accelerated else FLOAT_NETWORK
    return Work(
        kind,
        operations,
        round(parameters * VALUE_BYTES[kind]),
        threads=max(1, round(operations / _OPERATIONS_PER_THREAD)),
        operations_per_thread=_OPERATIONS_PER_THREAD,
        layers=layers,
        batch=model.batch,
    )
