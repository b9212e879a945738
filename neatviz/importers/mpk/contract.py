"""An MPK contract as plain values, under every spelling that Neat's parser (sima-neat/core) accepts."""

import re
import reprlib
from collections.abc import Mapping
from functools import cached_property
from itertools import cycle
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from neatviz.base.errors import InputError
from neatviz.base.limits import MAX_PORTS, MAX_STAGES, MAX_TENSOR_BYTES
from neatviz.base.validation import Numeric, OneOrMore, OneOrMoreLists, Shape, without_nulls
from neatviz.graph.tensor import ITEM_BYTES
from neatviz.importers.mpk.strict_json import COMPILE_AGAIN

_DTYPE = re.compile(r"(bfloat|bf|float|fp|uint|int)(8|16|32|64)")
_FAMILIES = {"bf": "bfloat", "fp": "float"}
_HOSTS = ("A65", "APU", "CPU", "TVM")
_VECTOR_UNITS = ("EV74", "EV", "EVXX", "CVU")
_PROCESSORS = ("MLA", *_VECTOR_UNITS, *_HOSTS)
# A plugin's kind by a word of its kernel's name. Each but the last is the op that it becomes.
_KINDS = {
    "quantize": "quant(i[sz](e|ation))?",
    "dequantize": "dequant(i[sz](e|ation))?",
    "cast": "cast",
    "tessellate": "tess(ell?at(e|ion))?",
    "detessellate": "detess(ell?at(e|ion))?",
    "pack": "pack",
    "unpack": "unpack",
    "slice": "slice",
    "reshape": "reshape|flatten",
    "pass_through": "pass_?through",
}


def _kernel_kind(kernel: str) -> str:
    kinds = [kind for kind, word in _KINDS.items() if re.search(f"(?i)(?<![a-z])({word})(?![a-z])", kernel)]
    return kinds[0] if len(kinds) == 1 else "unknown"


def _dtype_name(given: Any) -> str:
    found = _DTYPE.search(given.lower()) if isinstance(given, str) else None
    name = _FAMILIES.get(found[1], found[1]) + found[2] if found else str(given).lower()
    if name not in ITEM_BYTES:
        raise ValueError("it should be an element type, such as int8, bfloat16 or float32")
    return name


def _pair_as_mapping(given: Any) -> Any:
    is_pair = isinstance(given, list) and len(given) == 2
    return {"scale": given[0], "zero_point": given[1]} if is_pair else given


def _spelt(*names: str) -> Any:
    return Field((), validation_alias=AliasChoices(*names))


Item = TypeVar("Item")
Many = Annotated[tuple[Item, ...], Field(fail_fast=True)]  # listing every fault can take seconds
Name = Annotated[str, Field(max_length=2000)]
DTypeName = Annotated[str, BeforeValidator(_dtype_name)]
DTypeNames = Annotated[Many[DTypeName], OneOrMore]
Shapes = Annotated[Many[Shape], OneOrMoreLists]


class _Record(BaseModel):
    """Compilers add keys with each release, so unknown ones are ignored. Null stands for absent."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, given: Any) -> Any:
        return without_nulls(given) if isinstance(given, Mapping) else given


class TensorEntry(_Record):
    """One end of an edge."""

    name: Annotated[Name, Field(min_length=1)]
    size: Annotated[int, Field(ge=1, le=MAX_TENSOR_BYTES), Numeric]
    logical_shape: Shape | None = None
    logical_dtype: DTypeName | None = None


class ModuleType(_Record):
    scalar: DTypeName
    shape: Shape


class Quantization(_Record):
    scales: Annotated[Many[float], OneOrMore] = _spelt("scale", "q_scale", "quant_scale", "dq_scale")
    zero_points: Annotated[Many[int], OneOrMore] = _spelt("zero_point", "zp", "q_zp", "dq_zp")


class Params(Quantization):
    """All kernels' parameters; each kernel gives only a few."""

    kernel: Name = ""
    batch: Annotated[int, Numeric] = Field(
        1, validation_alias=AliasChoices("actual_batch_size", "desired_batch_size", "batch_size")
    )
    input_shapes: Shapes = _spelt("input_shapes", "in_shapes", "input_shape")
    output_shapes: Shapes = _spelt("output_shapes", "out_shapes", "tensor_shapes", "output_shape")
    input_dtypes: DTypeNames = _spelt("input_data_type", "in_dtype", "input_dtype")
    output_dtypes: DTypeNames = _spelt("output_data_type", "out_dtype", "output_dtype", "tensor_types")
    data_type: DTypeNames = _spelt("frame_type", "data_type")
    input_types: Many[ModuleType] = ()
    output_types: Many[ModuleType] = ()
    channel_params: Annotated[
        Many[Annotated[Quantization, BeforeValidator(_pair_as_mapping)]],
        OneOrMoreLists,
    ] = ()
    num_bits: Literal[8, 16, 32] = 8
    rounding: Name = Field("TONEAREST", validation_alias=AliasChoices("rounding", "round_off"))
    slice_shape: Shape = ()
    frame_shape: Shape = ()
    align_c16: bool = False
    cblock: bool = False
    begin: Annotated[Many[int], Field(max_length=8)] = ()
    end: Annotated[Many[int], Field(max_length=8)] = ()
    newshape: Annotated[Many[int], Field(max_length=8), OneOrMore] = ()
    # Real files give these beside the keys above, and they must agree.
    tensor_shapes: Shapes = ()
    input_shape: Shapes = ()
    output_shape: Shapes = ()

    @model_validator(mode="before")
    @classmethod
    def _lift_params(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        if isinstance(kernel := given.get("kernel"), str) and kernel and _kernel_kind(kernel) == "unknown":
            return {"kernel": kernel}  # the same keys may mean anything to it
        if not isinstance(inner := given.get("params") or {}, Mapping):
            raise ValueError("its 'params' should be an object")
        return without_nulls({**given, **inner})

    def shapes_written(self, slot: int) -> list[tuple[int, ...]]:
        lists = (self.output_shapes, self.tensor_shapes, self.output_shape)
        return [shapes[slot] for shapes in lists if slot < len(shapes)]

    @property
    def quantizations(self) -> set[tuple[float, int]]:
        """The distinct pairs of scale and zero point."""
        return {
            (scale, zero_point)
            for each in self.channel_params or (self,)
            for scale, zero_point in zip(each.scales, cycle(each.zero_points or (0,)))
        }


class Plugin(_Record):
    name: Name = ""
    sequence: Annotated[int, Numeric] | None = None
    processor: Name = ""
    params: Params = Field(Params(), validation_alias="config_params")
    input_nodes: Many[TensorEntry] = Field(min_length=1, max_length=MAX_PORTS)
    output_nodes: Many[TensorEntry] = Field(min_length=1, max_length=MAX_PORTS)
    resources: Any = None

    @property
    def executable(self) -> str:
        return str(self.resources.get("executable", "")) if isinstance(self.resources, Mapping) else ""

    @cached_property
    def kind(self) -> str:
        """A key of _KINDS, or 'mla', 'host' (a module compiled by TVM) or 'unknown'."""
        processor, kernel = self.processor.strip().upper(), self.params.kernel
        if processor == "MLA":
            return "mla"
        return "host" if processor in _HOSTS and not kernel else _kernel_kind(kernel)

    @property
    def has_unknown_processor(self) -> bool:
        return self.processor.strip().upper() not in ("", *_PROCESSORS)


class MpkContract(_Record):
    name: Name = ""
    input_nodes: Many[TensorEntry] = Field((), max_length=MAX_PORTS)
    plugins: Many[Plugin] = Field(min_length=1, max_length=MAX_STAGES)


def read_contract(document: Any) -> MpkContract:
    if not isinstance(document, Mapping) or not isinstance(document.get("plugins"), list):
        fix = "Give the compiler's *_mpk.json, or the .tar.gz that holds it."
        raise InputError("This is not an MPK contract: it has no list of 'plugins'.", fix)
    if len(document["plugins"]) > MAX_STAGES:
        problem = f"The contract has {len(document['plugins']):,} plugins; the limit is {MAX_STAGES:,}."
        raise InputError(problem, COMPILE_AGAIN)
    try:
        return MpkContract.model_validate(document)
    except ValidationError as invalid:
        fault = invalid.errors()[0]
    place = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in fault["loc"]).lstrip(".")
    if fault["type"] == "missing":
        raise InputError(f"The contract lacks {place}.", COMPILE_AGAIN)
    needed = "it should be an object" if fault["type"] == "model_type" else fault["msg"]
    needed = re.sub("^(Input|Tuple|String)", "it", needed.removeprefix("Value error, ")).replace(
        "tuple", "list"
    )
    raise InputError(
        f"The contract's {place} is {reprlib.repr(fault['input'])}, but {needed}.", COMPILE_AGAIN
    )


def processor_names(name: str) -> tuple[str, ...]:
    """All of Neat's names for the processor that has this one."""
    return next((names for names in (_HOSTS, _VECTOR_UNITS) if name.upper() in names), (name,))
