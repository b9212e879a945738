"""Ops that belong to the application: its own timed work, its look at a tensor, and its results."""

from dataclasses import replace
from typing import Annotated

from pydantic import Field

from neatviz.base.errors import InputError
from neatviz.base.limits import MAX_PORTS, MAX_TENSOR_BYTES
from neatviz.base.validation import Numeric, Settings
from neatviz.graph.graph import check_name
from neatviz.graph.tensor import PictureFormat, opaque_type, picture_type
from neatviz.ops.base import Call, NotComputableError, Op, Ports, Tensor, Types
from neatviz.ops.pictures import Side, check_even
from neatviz.ops.work import Work


class ApplicationOp(Op):
    group = "Application"
    kind = "application"
    operations_per_value = 0


class DrawnPicture(Settings):
    width: Side
    height: Side
    format: PictureFormat = "rgb"


class Task(ApplicationOp):
    """Any work that is only timed, such as the application's own code.

    `time_ms` maps each processor that can run it to a time. With no inputs it is a source. It is never fused.
    With no `time_ms` it is untimed: it plans and draws, and the verdict cannot tell.
    """

    keyword = "task"
    plain_name = "Timed task"
    main_keys = ("outputs",)
    kind = "task"
    is_modelled = False
    min_inputs = 0
    max_inputs = None
    outputs: dict[str, Annotated[int, Field(ge=0, le=MAX_TENSOR_BYTES), Numeric]] = Field(
        default_factory=dict,
        max_length=MAX_PORTS,
        title="Output sizes (bytes)",
        description="Each port's size in bytes.",
    )
    picture: DrawnPicture | None = Field(
        None,
        title="Picture that it draws",
        description="{width, height, format} of a picture that it draws, on the port `out`.",
    )
    passes_on: bool = Field(
        False, title="Passes its input on", description="The port `out` has the type of its first input."
    )

    @classmethod
    def starting_params(cls, inputs: Types) -> dict[str, object]:
        return {"time_ms": 1, "outputs": {"out": inputs[0].size_bytes if inputs else 1000}}

    def infer(self, inputs: Types) -> Ports:
        ports = {check_name(port, "port"): opaque_type(size) for port, size in self.outputs.items()}
        if self.passes_on:
            if self.picture or "out" in ports or not inputs:
                problem = "'passes_on' gives its first input's type to the port 'out'."
                fix = "Remove it, or the other 'out'." if inputs else "Connect a stage to it, in 'inputs'."
                raise InputError(problem, fix, key="passes_on")
            return {"out": inputs[0], **ports}
        if not (drawn := self.picture):
            return ports
        if "out" in ports:
            fix = "Remove it from 'outputs', or give it another name."
            raise InputError("The port 'out' is its picture, and cannot have a size too.", fix, key="outputs")
        check_even(drawn.width, drawn.height, drawn.format)
        return {"out": picture_type(drawn.width, drawn.height, drawn.format), **ports}

    def work(self, inputs: Types, outputs: Types) -> Work:
        return replace(super().work(inputs, outputs), is_counted=False)

    def run(self, call: Call) -> list[Tensor]:
        raise NotComputableError("a task is only timed")


class Tap(ApplicationOp):
    """Lets the application look at a tensor, and passes it on. The stages before and after it are not fused."""

    keyword = "tap"
    plain_name = "Tap (inspect)"
    role = "tap"
    conversion = "view"

    def infer(self, inputs: Types) -> Ports:
        return {"out": inputs[0]}

    def run(self, call: Call) -> list[Tensor]:
        return list(call.inputs)


class Output(ApplicationOp):
    """Hands its inputs to the application."""

    keyword = "output"
    max_inputs = None
    role = "output"

    def infer(self, inputs: Types) -> Ports:
        return {}

    def run(self, call: Call) -> list[Tensor]:
        return []
