"""The sizes that a model leaves open: which they are, and what follows for them from its inputs."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import onnx

from neatviz.base.errors import InputError, suggest
from neatviz.graph.tensor import TensorType
from neatviz.networks.metadata import exported_size
from neatviz.networks.network import DynamicDimensionsError
from neatviz.networks.parsing import parse_model
from neatviz.networks.shapes import NamedShape, named_shape

_BATCH_NAME = re.compile(r"batch|^(n|b|bs)$", re.IGNORECASE)
_LENGTH_NAME = re.compile(r"seq|len|time|frame|token|sample|step|node|edge|point|^[lst]$", re.IGNORECASE)
_RECURRENT = ("RNN", "GRU", "LSTM")  # whose input is [time, batch, values], unless `layout` says otherwise


@dataclass(frozen=True)
class Interface:
    """A model's inputs as its file declares them."""

    shapes: Mapping[str, NamedShape]
    batches: frozenset[str]  # the dynamic dimensions that are a batch, and so 1 unless given
    exported: Mapping[str, int]  # the sizes that the metadata say it was exported at

    @classmethod
    def of(cls, model: onnx.ModelProto) -> "Interface":
        graph = model.graph
        stored = {tensor.name for tensor in graph.initializer}
        shapes = {value.name: named_shape(value) for value in graph.input if value.name not in stored}
        time_first = {
            node.input[0]
            for node in graph.node
            if node.op_type in _RECURRENT
            and node.input
            and not any(each.name == "layout" and each.i for each in node.attribute)
        }
        batches = (_batch(shape, name in time_first) for name, shape in shapes.items())
        picture = next((shape for shape in shapes.values() if len(shape) == 4), (1, 1, 1, 1))
        size = exported_size({entry.key: entry.value for entry in model.metadata_props})
        exported = {
            name: own for name, own in zip(picture[2:], size or (), strict=False) if isinstance(name, str)
        }
        return cls(shapes, frozenset(filter(None, batches)), exported)

    def without(self, fixed: Collection[str]) -> "Interface":
        """Less the inputs that have been given a value."""
        for name in fixed:
            if name not in self.shapes:
                raise InputError(f"The model has no input {name!r} to fix.", suggest(name, self.shapes))
        shapes = {name: shape for name, shape in self.shapes.items() if name not in fixed}
        return Interface(shapes, self.batches, self.exported)

    @property
    def dynamic(self) -> list[str]:
        return list(dict.fromkeys(_names(self.shapes.values())))

    def sizes(self, dims: Mapping[str, int]) -> dict[str, int]:
        """A size for each dynamic dimension."""
        sizes = dict.fromkeys(self.batches, 1) | dict(dims)
        if missing := tuple(name for name in self.dynamic if name not in sizes):
            example = ", ".join(f"{name}: N" for name in missing)
            raise DynamicDimensionsError(
                f"The model has dynamic dimensions that need a size: {', '.join(missing)}.",
                f"Set 'dims: {{{example}}}' on the stage.",
                missing,
            )
        for name, size in dims.items():
            if name not in self.dynamic:
                fix = suggest(name, self.dynamic) or "Remove 'dims'."
                raise InputError(f"The model has no dynamic dimension {name!r}.", fix)
            if size < 1:
                problem = f"The dimension {name!r} must be at least 1, but is {size}."
                raise InputError(problem, "Raise it in 'dims'.")
        return sizes

    def sizes_fed(self, inputs: Sequence[TensorType]) -> dict[str, int]:
        """What the tensors that feed it say of its dynamic dimensions. One that does not fit says nothing."""
        sizes: dict[str, int] = {}
        for wanted, given in zip(self.shapes.values(), inputs, strict=False):
            readings = (_matched(wanted, shape) for shape in _orders(given))
            sizes = next((found for found in readings if found is not None), {}) | sizes
        return sizes


@lru_cache(maxsize=3)
def read_interface(data: bytes) -> Interface:
    return Interface.of(parse_model(data))


def _names(shapes: Iterable[NamedShape]) -> Iterable[str]:
    return (size for shape in shapes for size in shape if isinstance(size, str))


def _batch(shape: NamedShape, is_time_first: bool) -> str | None:
    if len(shape) < 2:
        return None
    first, second = (size if isinstance(size, str) else None for size in shape[:2])
    if first and not is_time_first and _BATCH_NAME.search(first):
        return first
    if is_time_first or (second and "batch" in second.lower()):
        return second
    is_unnamed = bool(first and first.endswith("_0"))  # and so called after its input, such as input_frame_0
    return None if first and _LENGTH_NAME.search(first) and not is_unnamed else first


def _orders(given: TensorType) -> list[tuple[int, ...]]:
    """Its shape, and that with channels first. The latter is ONNX's custom for a picture, so it is tried first."""
    shape = given.untiled().shape
    if len(shape) < 3 or given.channels_first:
        return [shape]
    turned = (*shape[:-3], shape[-1], *shape[-3:-1])
    return [turned, shape] if given.framing or len(shape) == 3 == shape[-1] else [shape, turned]


def _matched(wanted: NamedShape, shape: tuple[int, ...]) -> dict[str, int] | None:
    """Leading axes of 1 may be added or dropped."""
    rank = max(len(wanted), len(shape))
    sizes: dict[str, int] = {}
    for size, given in zip(
        (1,) * (rank - len(wanted)) + wanted, (1,) * (rank - len(shape)) + shape, strict=True
    ):
        if given != (sizes.setdefault(size, given) if isinstance(size, str) else size):
            return None
    return sizes
