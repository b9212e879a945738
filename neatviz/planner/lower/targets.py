"""What a model can be lowered for: each accelerator, by its own contract and operators, or none of them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from neatviz.base.errors import NoRouteError
from neatviz.graph.tensor import ITEM_BYTES
from neatviz.networks.splitting import Piece, split_network, whole_network
from neatviz.networks.work import Layer
from neatviz.ops.model import Model
from neatviz.ops.typecheck import TypedStage
from neatviz.ops.work import FLOAT_NETWORK, Work, network_kind
from neatviz.platforms.completing import contract_of
from neatviz.platforms.contracts import Contract
from neatviz.platforms.spec import Platform
from neatviz.route.operation import GivenTime

_OPERATIONS_PER_THREAD = 50_000  # on a GPU: an output of each of 50 layers, at 500 multiply-adds each


@dataclass(frozen=True, eq=False)
class Target:
    """Accelerators that would get the same steps are one target, and the placement chooses between them."""

    accelerators: tuple[str, ...]  # none where the whole model runs in float32
    contract: Contract | None
    pieces: tuple[Piece, ...]  # none for a model that is only described
    works: tuple[Work, ...]  # of each piece, or of the whole description
    instead_of: tuple[str, ...] = ()  # the accelerators that a whole fallback passes over


def find_targets(
    platform: Platform, typed: TypedStage, model: Model, pin: str | None, time_ms: GivenTime
) -> list[Target]:
    """The platform's preferred accelerator first, and the whole fallback last."""
    kind = network_kind(model.dtype)
    able = [] if model.fallback else [name for name in platform.able(kind) if pin in (None, name)]
    able.sort(key=lambda name: name not in platform.preferred(kind))
    alike: dict[tuple[Contract | None, tuple[Piece, ...]], list[str]] = {}
    for name in able:
        contract = None if model.is_compiled else contract_of(platform, name, tiles_itself=model.mla_tess)
        shared = contract and contract.model_copy(update={"precisions": (model.dtype,)})
        alike.setdefault((shared, _pieces(platform, name, model)), []).append(name)
    targets = [
        Target(tuple(names), contract, pieces, _works(typed, model, pieces, accelerated=True))
        for (contract, pieces), names in alike.items()
    ]
    if pin and targets and (forced_by := [cause for piece in targets[0].pieces for cause in piece.forced_by]):
        problem = f"Its pin to {pin} cannot hold: {'; '.join(forced_by[:5])}."
        raise NoRouteError(problem, "Remove the pin, so that those parts fall back.", stage=typed.name)
    if not targets or (pin is None and _may_fall_back_whole(platform, typed, model, targets, time_ms)):
        pieces = (whole_network(model.network),) if model.network else ()
        targets.append(Target((), None, pieces, _works(typed, model, pieces, accelerated=False), tuple(able)))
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
    return holds_for_the_whole and targets[0].works[0].is_counted


def _pieces(platform: Platform, accelerator: str, model: Model) -> tuple[Piece, ...]:
    if model.network is None:
        return ()
    if (operators := platform.processors[accelerator].operators) is None:
        return (replace(whole_network(model.network), accelerated=True),)
    return split_network(model.network, operators, model.dtype)


def _works(
    typed: TypedStage, model: Model, pieces: tuple[Piece, ...], *, accelerated: bool
) -> tuple[Work, ...]:
    if not pieces:
        macs, parameters = model.described_size(typed.input_types)
        return (replace(_work(model, accelerated, 2 * (macs or 0), parameters), is_counted=macs is not None),)
    # An accelerator's fitted rate already covers the work between its multiply-adds.
    return tuple(
        _work(
            model,
            piece.accelerated,
            2 * piece.macs + (0 if piece.accelerated else piece.other_operations),
            piece.parameters,
            piece.layers,
        )
        for piece in pieces
    )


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
