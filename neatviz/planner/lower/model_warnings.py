"""Where a model's planned time or its results deserve less trust."""

from collections.abc import Iterator, Mapping

from neatviz.graph.tensor import Fields
from neatviz.networks.network import Network
from neatviz.ops.model import Model
from neatviz.planner.lower.targets import Target


def time_warnings(model: Model, target: Target) -> Iterator[str]:
    """For a model whose time is not the user's own."""
    if model.network and model.network.uncounted:
        operators = ", ".join(model.network.uncounted)
        yield f"the work of {operators} cannot be counted, so its time is too low. Give it 'time_ms'."
    elif not all(work.is_counted for work in target.works):
        fix = "Give it a 'preset', 'gmacs' and 'params_m', or a measured 'time_ms'."
        yield f"its operation count is unknown, so its time is far too low. {fix}"


def network_warnings(
    model: Model, whole: Network, target: Target, mixed: Mapping[str, Fields]
) -> Iterator[str]:
    from neatviz.networks.tails import cut_tail

    cut = target.cut
    # The largest shapes inside a decoding tail do not bear on the plan.
    timed_by_layer = cut.body.steps if cut and not cut.has_learned_layers else whole.steps
    if any(whole.bounded.intersection(step.outputs) for step in timed_by_layer):
        yield from whole.warnings
    if cut:
        if model.output_ranges:
            yield "'output_ranges' is not used where the network is cut: each raw head has its own range."
        return
    keeps_float32 = target.contract and target.contract.keeps_float32
    is_int8 = (
        model.dtype == "int8" and not keeps_float32 and any(piece.accelerated for piece in target.pieces)
    )
    is_rounded = any(info.name in whole.ranges for info in whole.outputs)
    if (is_int8 or is_rounded) and cut_tail(whole, mixed):
        harm = "pixels and scores by one 8-bit scale, which rounds the scores to 0"
        if is_int8:
            yield f"the accelerator writes {harm}. Remove 'cut: off', or set 'dtype: bf16'."
        else:
            yield f"the file quantises {harm}. Quantise it again without its last nodes."
