"""What a model can be lowered for: each accelerator, by its own contract and operators, or none of them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from neatviz.base.errors import NoRouteError
from neatviz.graph.tensor import ITEM_BYTES, Fields
from neatviz.networks.network import Network
from neatviz.networks.splitting import Piece, split_network, whole_network
from neatviz.networks.work import Layer
from neatviz.ops.model import Model
from neatviz.ops.typecheck import TypedStage
from neatviz.ops.work import FLOAT_NETWORK, Work, network_kind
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
    able = [] if model.fallback else [name for name in platform.able(kind) if pin in (None, name)]
    able.sort(key=lambda name: name not in platform.preferred(kind))
    alike: dict[tuple[Contract | None, tuple[Piece, ...]], list[str]] = {}
    cut = _cut(model, mixed) if able else None
    network = cut.body if cut else model.network
    for name in able:
        contract = None if model.is_compiled else contract_of(platform, name, tiles_itself=model.mla_tess)
        shared = contract and contract.model_copy(update={"precisions": (model.dtype,)})
        alike.setdefault((shared, _pieces(platform, name, model, network, time_ms)), []).append(name)
    targets = [
        Target(tuple(names), contract, pieces, _works(typed, model, pieces, accelerated=True), cut=cut)
        for (contract, pieces), names in alike.items()
    ]
    if pin and targets and (forced_by := [cause for piece in targets[0].pieces for cause in piece.forced_by]):
        problem = f"Its pin to {pin} cannot hold: {'; '.join(forced_by[:5])}."
        raise NoRouteError(problem, "Remove the pin, so that those parts fall back.", stage=typed.name)
    if not targets or (pin is None and _may_fall_back_whole(platform, typed, model, targets, time_ms)):
        pieces = (whole_network(model.network),) if model.network else ()
        refused = (name for target in targets for piece in target.pieces for name in piece.refused_operators)
        works = _works(typed, model, pieces, accelerated=False)
        targets.append(Target((), None, pieces, works, tuple(able), tuple(dict.fromkeys(refused))))
    return targets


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
    if operators is None or not model.split or _times_the_whole(platform, accelerator, time_ms):
        return (replace(whole_network(network), accelerated=True),)
    return split_network(network, operators, model.dtype)


def _times_the_whole(platform: Platform, accelerator: str, time_ms: GivenTime) -> bool:
    """A time that was measured for the model covers its fallbacks too, unless they are given one of their own."""
    if not isinstance(time_ms, Mapping):
        return time_ms is not None
    return accelerator in time_ms and not any(name in time_ms for name in platform.able(FLOAT_NETWORK))


def _works(
    typed: TypedStage, model: Model, pieces: tuple[Piece, ...], *, accelerated: bool
) -> tuple[Work, ...]:
    if not pieces:
        macs, parameters = model.described_size(typed.input_types)
        return (replace(_work(model, accelerated, 2 * (macs or 0), parameters), is_counted=macs is not None),)
    return tuple(piece_work(model, piece) for piece in pieces)


def piece_work(model: Model, piece: Piece) -> Work:
    # An accelerator's fitted rate already covers the work between its multiply-adds.
    operations = 2 * piece.macs + (0 if piece.accelerated else piece.other_operations)
    uncounted = model.network.uncounted if model.network else ()
    work = _work(model, piece.accelerated, operations, piece.parameters, piece.layers)
    return replace(work, is_counted=not any(layer.op in uncounted for layer in piece.layers))


def _work(
    model: Model, accelerated: bool, operations: float, parameters: float, layers: tuple[Layer, ...] = ()
) -> Work:
    return Work(
        network_kind(model.dtype) if accelerated else FLOAT_NETWORK,
        operations,
        round(parameters * ITEM_BYTES[model.narrow_dtype if accelerated else "float32"]),
        threads=max(1, round(operations / _OPERATIONS_PER_THREAD)),
        operations_per_thread=_OPERATIONS_PER_THREAD,
        layers=layers,
    )
