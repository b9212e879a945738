"""Where a model's planned time or its results deserve less trust."""

from collections.abc import Iterator, Mapping

from neatviz.base.units import format_number
from neatviz.graph.tensor import Fields
from neatviz.networks.network import Network
from neatviz.ops.base import Types
from neatviz.ops.model import Model
from neatviz.planner.lower.targets import Target
from neatviz.platforms.spec import Platform


def time_warnings(model: Model, inputs: Types, target: Target, platform: Platform) -> Iterator[str]:
    """For a model whose time is not the user's own."""
    network = model.network
    macs, parameters = (network.macs, network.parameters) if network else model.described_size(inputs)
    if macs is None:
        fix = "Give it a 'preset', 'gmacs' and 'params_m', or a measured 'time_ms'."
        yield f"its operation count is unknown, so its time is far too low. {fix}"
        return
    if network and network.uncounted:
        operators = ", ".join(network.uncounted)
        yield f"the work of {operators} cannot be counted, so its time is too low. Give it 'time_ms'."
    accelerators = (platform.processors[name] for name in target.accelerators)
    fitted = next((each.fitted for each in accelerators if each.fitted), None)
    if fitted is None or not any(work.is_accelerated for work in target.works):
        return
    sizes = [("GMACs", macs / 1e9, fitted.gmacs), ("M weights", parameters / 1e6, fitted.params_m)]
    if not model.is_compiled:
        sizes.append(("input values", sum(given.untiled().elements for given in inputs), fitted.input_values))
    outside = [
        f"{format_number(size)} {unit} against {format_number(low)} to {format_number(high)}"
        for unit, size, (low, high) in sizes
        if not low * 0.99 <= size <= high * 1.01
    ]
    if outside:
        yield f"it lies outside the fitted range ({'; '.join(outside)}), so its time is less sure."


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
    is_int8 = model.dtype == "int8" and any(piece.accelerated for piece in target.pieces)
    is_rounded = any(info.name in whole.ranges for info in whole.outputs)
    if (is_int8 or is_rounded) and cut_tail(whole, mixed):
        harm = "pixels and scores by one 8-bit scale, which rounds the scores to 0"
        if is_int8:
            yield f"the accelerator writes {harm}. Remove 'cut: off', or set 'dtype: bf16'."
        else:
            yield f"the file quantises {harm}. Quantise it again without its last nodes."
