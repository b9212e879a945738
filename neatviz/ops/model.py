"""The model op as the user sees it: logical float32 in and out. The planner turns it into ModelParts."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PrivateAttr, model_validator

from neatviz.base.errors import InputError, suggest
from neatviz.base.files import NamedFiles, Resolver, open_file
from neatviz.base.limits import MAX_LAYERS, MAX_PORTS, MAX_STREAMS
from neatviz.base.plain_words import ChoiceWords
from neatviz.base.validation import AnyCase, Count, OneOrMore, OneOrMoreLists, Shape, fold_case
from neatviz.graph.edits import unused_name
from neatviz.graph.graph import safe_name
from neatviz.graph.tensor import YUV_FORMATS, TensorType
from neatviz.networks.network import DynamicDimensionsError, Network
from neatviz.networks.work import Layer
from neatviz.ops.base import FilePath, Lowering, Op, Ports, ProcessorName, Types, require
from neatviz.ops.model_inputs import framing_of, needs_channels_first, shape_fix, squeezed, tensor_type
from neatviz.ops.presets import PRESETS
from neatviz.ops.views import RawTensor, numbered_ports

Bound = Annotated[float, Field(ge=-1e30, le=1e30)]
Range = tuple[Bound, Bound]
Cycles = Annotated[int, Field(ge=0, le=10**14)]
_DESCRIPTION = ("preset", "gmacs", "params_m", "output_shapes")
_OF_THE_FILE = ("dims", "fixed_inputs", "cut")
_DTYPES = {"int8": "int8", "bf16": "bfloat16", "fp16": "float16", "fp32": "float32"}


def _short_dtype(dtype: Any) -> Any:
    word = fold_case(dtype)
    return next((short for short, full in _DTYPES.items() if word == full), word)


def _cut_word(cut: Any) -> Any:
    """YAML's older form reads `off` as false."""
    if isinstance(cut, bool):
        return "auto" if cut else "off"
    return fold_case(cut) if isinstance(cut, str) and fold_case(cut) in ("auto", "off") else cut


Ranges = Annotated[tuple[Range, ...], OneOrMoreLists]


class Model(Op):
    """A neural network: an ONNX file, a preset, or a description of its work.

    It takes and gives logical float32 tensors, and the planner inserts the conversions that the accelerator
    needs on both sides. A preset or a description has no weights, so it is timed but not computed.
    """

    keyword = "model"
    main_keys = ("onnx", "preset", "gmacs", "params_m", "output_shapes", "dtype")
    group = "Model"
    kind = "network"
    role = "model"
    max_inputs = None
    onnx: FilePath = Field(None, title="ONNX file", description="The ONNX file.")
    preset: Annotated[str, AnyCase] | None = Field(
        None,
        title="Known network",
        description="A well-known network, scaled to the input's size.",
        json_schema_extra={"examples": list(PRESETS)},
    )
    gmacs: float | None = Field(
        None, ge=0, le=1e6, title="Work (GMACs)", description="Billions of multiply-adds a frame."
    )
    params_m: float | None = Field(
        None, ge=0, le=1e6, title="Weights (millions)", description="Millions of weights."
    )
    output_shapes: Annotated[tuple[Shape, ...], OneOrMoreLists] = Field(
        (),
        max_length=MAX_PORTS,
        description="The outputs' shapes, channels last, where there is no file or preset.",
    )
    dtype: Annotated[Literal["int8", "bf16", "fp16", "fp32"], BeforeValidator(_short_dtype)] = Field(
        "int8", title="Precision", description="What an accelerator computes it in. A CPU always uses fp32."
    )
    batch: Annotated[Count, Field(le=MAX_STREAMS)] = Field(
        1,
        title="Batch size",
        description="Runs frames of this many streams in one call. Each frame waits for the others.",
    )
    mla_tess: bool = Field(
        False,
        title="MLA does its own tiling",
        description="The MLA tiles its own input, so no other processor has to.",
    )
    input_range: Ranges = Field((), description="[low, high] to quantise by: one, or one for each input.")
    output_ranges: Ranges = Field((), description="[low, high] for each output, or one for all.")
    pre_on: ProcessorName = Field(
        None, title="Convert inputs on", description="Pins the conversions inserted before it."
    )
    post_on: ProcessorName = Field(
        None, title="Convert outputs on", description="Pins the conversions inserted after it."
    )
    dims: dict[str, Count] = Field(
        default_factory=dict,
        title="Dynamic sizes",
        description="Sizes of ONNX's dynamic dimensions, where its inputs do not give them.",
    )
    fixed_inputs: dict[str, Bound] = Field(
        default_factory=dict, description="A constant for ONNX inputs of one value, such as a sample rate."
    )
    cut: Annotated[tuple[str, ...], OneOrMore, BeforeValidator(_cut_word)] = Field(
        ("auto",),
        min_length=1,
        max_length=MAX_PORTS,
        title="Cut at",
        description="Where the accelerator stops: auto (at a detector's raw heads), off, or names of tensors or nodes.",
    )
    split: bool = Field(
        True,
        title="Split at unsupported operators",
        description="False plans as if the accelerator had every operator.",
    )
    boundary: Annotated[
        Literal["auto", "explicit"], AnyCase, ChoiceWords(auto="Automatic", explicit="None: raw buffers")
    ] = Field(
        "auto",
        title="Conversions",
        description="With explicit, it takes and gives raw buffers, and no conversion is inserted.",
    )
    raw_outputs: tuple[RawTensor, ...] = Field(
        (), max_length=MAX_PORTS, description="With an explicit boundary: each output's {shape, dtype}."
    )
    input_bytes: tuple[int, ...] = Field(
        (), title="Input sizes", description="With an explicit boundary: each input's size."
    )
    layer_cycles: tuple[tuple[str, Cycles], ...] = Field(
        (),
        max_length=MAX_LAYERS,
        title="Clock cycles by layer",
        description="From a compiler's statistics: each layer's [name, clock cycles].",
    )
    fallback: bool = Field(
        False,
        title="Compiled for the CPU",
        description="It was compiled for the CPU, so the MLA never runs it.",
    )
    _data: bytes | None = PrivateAttr(None)
    _files: Resolver = PrivateAttr(NamedFiles())
    _network: Network | None = PrivateAttr(None)

    @model_validator(mode="after")
    def _check_description(self) -> Self:
        if self.preset is not None and self.preset not in PRESETS:
            raise InputError(
                f"There is no preset '{self.preset}'.", suggest(self.preset, PRESETS), key="preset"
            )
        if self.onnx and (self.preset or self.output_shapes or (self.gmacs, self.params_m) != (None, None)):
            raise InputError("It has both an ONNX file and a description.", "Remove one of them.", key="onnx")
        if self.boundary == "explicit" and self.onnx:
            raise InputError(
                "An ONNX file cannot have an explicit boundary.", "Remove one of them.", key="boundary"
            )
        if self.boundary == "auto" and (self.raw_outputs or self.input_bytes or self.layer_cycles):
            problem = "'raw_outputs', 'input_bytes' and 'layer_cycles' describe an explicit boundary."
            raise InputError(problem, "Add 'boundary: explicit', or remove them.")
        if self.boundary == "explicit" and not self.raw_outputs:
            fix = "Add 'raw_outputs: [{shape: [1, 1000], dtype: int8}]', or remove 'boundary'."
            raise InputError("An explicit boundary needs the raw outputs.", fix, key="boundary")
        if not (self.onnx or self.preset or self.output_shapes or self.boundary == "explicit"):
            fix = "Give it 'onnx', a 'preset', or 'gmacs', 'params_m' and 'output_shapes'."
            if self.gmacs is not None:
                raise InputError(
                    "The shapes of its outputs are unknown.", "Add 'output_shapes', such as [[1, 1000]]."
                )
            raise InputError("No network is chosen.", fix)
        for key in ("input_range", "output_ranges"):
            if any(low > high for low, high in getattr(self, key)):
                raise InputError(f"'{key}' runs from high to low.", "Write it as [low, high].", key=key)
        return self

    @classmethod
    def starting_params(cls, inputs: Types) -> dict[str, Any]:
        if not inputs or inputs[0].framing:
            small = inputs and inputs[0].framing and inputs[0].framing.width <= 256
            return {"preset": "resnet50" if small else "yolov8n"}
        return {"gmacs": 0.1, "params_m": 1, "output_shapes": [[1, 1, 10]]}

    @classmethod
    def displaced_by(cls, key: str) -> tuple[str, ...]:
        """A model has an ONNX file or a description, and never both."""
        return (
            (*_DESCRIPTION, *_OF_THE_FILE)
            if key == "onnx"
            else ("onnx", *_OF_THE_FILE)
            if key in _DESCRIPTION
            else ()
        )

    def with_files(self, files: Resolver) -> Self:
        """A network with dynamic dimensions is read only by `fitted_to`, once its inputs are known."""
        if self.onnx is None:
            return self
        from neatviz.networks.dimensions import read_interface

        opened = self.model_copy()
        with _blamed_on("onnx"):
            opened._data, opened._files = open_file(files, self.onnx, "onnx"), files
            is_dynamic = read_interface(opened._data).dynamic
        return opened if is_dynamic else opened.fitted_to(())

    def fitted_to(self, inputs: Types) -> Self:
        if self.onnx is None or self._data is None or self._network:
            return self
        from neatviz.networks.dimensions import read_interface
        from neatviz.networks.external import files_with_settings
        from neatviz.networks.reading import read_network
        from neatviz.networks.tidy import tidy

        with _blamed_on("fixed_inputs"):
            interface = read_interface(self._data).without(self.fixed_inputs)
        fitted, dims = self.model_copy(), interface.sizes_fed(inputs) | self.dims
        with _blamed_on("onnx"):
            settings = files_with_settings(self._files, self.onnx, self._data)
            fitted._network = tidy(read_network(self._data, dims, self.fixed_inputs, settings))
        return fitted

    def shapes_asked(self) -> list[tuple[int, ...]]:
        return [wanted.shape for wanted in self._network.inputs] if self._network and self.dims else []

    def with_weights(self, network: Network) -> Network:
        """Its network, or a part of it, with any external data read in."""
        from neatviz.networks.external import with_weights

        return with_weights(network, self._files, self.onnx or "")

    @property
    def network(self) -> Network | None:
        return self._network

    @property
    def narrow_dtype(self) -> str:
        return _DTYPES[self.dtype]

    @property
    def is_compiled(self) -> bool:
        """Whether its buffers are already as its processor reads and writes them."""
        return self.boundary == "explicit"

    @staticmethod
    def pin_key(side: Literal["pre", "post"]) -> str:
        """The parameter that pins the conversions on one side of it."""
        return f"{side}_on"

    @staticmethod
    def range_params(inputs: list[list[float]], outputs: list[list[float]]) -> dict[str, list[list[float]]]:
        """The parameters that quantise by these ranges."""
        return {"input_range": inputs, "output_ranges": outputs}

    def described_size(self, inputs: Types) -> tuple[float | None, float]:
        """Multiply-adds (None if unknown) and weights, of a model without an ONNX file."""
        macs = None if self.gmacs is None else self.gmacs * 1e9
        parameters = (self.params_m or 0) * 1e6
        if preset := PRESETS.get(self.preset or ""):
            macs = sum(layer.macs for layer in preset.layers(inputs[0])) if macs is None else macs
            parameters = preset.parameters if self.params_m is None else parameters
        return macs, parameters

    def described_layers(self, inputs: Types) -> tuple[Layer, ...]:
        """A preset's, unless its work is given in their place."""
        return PRESETS[self.preset].layers(inputs[0]) if self.preset and self.gmacs is None else ()

    def infer(self, inputs: Types) -> Ports:
        if self.boundary == "explicit":
            return self._raw_ports(inputs)
        ports = self._network_ports(self._network, inputs) if self._network else self._described_ports(inputs)
        for key, count in (("input_range", len(inputs)), ("output_ranges", len(ports))):
            if len(getattr(self, key)) not in (0, 1, count):
                problem = f"'{key}' has {len(getattr(self, key))} ranges for {count} tensors."
                raise InputError(problem, "Give one for each, or one for all.", key=key)
        return ports

    def lower(self, stage: Lowering, inputs: Sequence[int], ports: Ports) -> list[int]:
        return stage.add_model(self, inputs)

    def _raw_ports(self, inputs: Types) -> Ports:
        sizes = tuple(given.size_bytes for given in inputs)
        fix = "Resize, convert and tile each input as the compiled model expects."
        fits = self.input_bytes in ((), sizes)
        require(fits, f"inputs of {list(self.input_bytes)} bytes", list(sizes), fix)
        return numbered_ports([raw.typed(inputs[0]) for raw in self.raw_outputs])

    def _described_ports(self, inputs: Types) -> Ports:
        for given in inputs:
            self._check_elements(given)
        shapes = self.output_shapes or PRESETS[self.preset or ""].output_shapes(inputs[0])
        framing = framing_of(inputs[0])
        return numbered_ports([TensorType(shape, "float32", framing=framing) for shape in shapes])

    def _network_ports(self, network: Network, inputs: Types) -> Ports:
        names = ", ".join(wanted.name for wanted in network.inputs)
        fits = len(inputs) == len(network.inputs)
        require(fits, f"{len(network.inputs)} inputs ({names})", len(inputs), "Connect one for each.")
        for given, wanted in zip(inputs, network.inputs, strict=True):
            if given.dtype != wanted.dtype or given.format in YUV_FORMATS:
                fix = f"Put a cast stage with 'dtype: {wanted.dtype}' before it."
                require("float" in wanted.dtype, f"{wanted.dtype} for '{wanted.name}'", given, fix)
                self._check_elements(given)
            fits = squeezed(given.untiled().shape) == squeezed(wanted.shape)
            needed = f"{'×'.join(map(str, wanted.shape))} for '{wanted.name}'"
            require(fits or needs_channels_first(given, wanted), needed, given, shape_fix(given, wanted))
        framing = framing_of(inputs[0])
        ports: Ports = {}
        for output in network.outputs:
            port = unused_name(ports, safe_name(output.name)) if len(network.outputs) > 1 else "out"
            ports[port] = replace(
                tensor_type(output), framing=framing, labels=network.labels, facts=network.facts
            )
        return ports

    def _check_elements(self, given: TensorType) -> None:
        """Float32, or what its contract would have made of float32."""
        fix = "Put color_convert (to rgb), resize and normalize stages before it."
        require(given.format not in YUV_FORMATS, "a float32 tensor", given, fix)
        if given.format == "opaque" or (given.dtype == "float32" and not given.tiling):
            return
        fix = (
            "Put a normalize stage before it."
            if given.dtype == "uint8"
            else "Change its 'dtype' or its input."
        )
        require(given.dtype == self.narrow_dtype, f"float32 or {self.narrow_dtype}", given, fix)
        fix = "Remove the tessellate stage, or set 'mla_tess: false'."
        require(not (given.tiling and self.mla_tess), "an untiled tensor, as it has mla_tess", given, fix)


@contextmanager
def _blamed_on(key: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        error.key = "dims" if isinstance(error, DynamicDimensionsError) else key
        raise
