"""Pass 2: stages become operations, with whatever each one needs inserted around it."""

from collections.abc import Mapping
from statistics import fmean

from neatviz.graph.errors import InputError
from neatviz.graph.model import Graph, Stage
from neatviz.ops.inference import Port, TypedStage
from neatviz.ops.model import Model
from neatviz.ops.sources import Decode, Rtsp
from neatviz.planner.contracts import lower_model
from neatviz.planner.operations import Program, ProgramBuilder
from neatviz.platforms.spec import Platform


def lower(graph: Graph, stages: Mapping[str, TypedStage], platform: Platform) -> Program:
    builder = ProgramBuilder(graph, platform)
    tensors: dict[Port, int] = {}
    for name, typed in stages.items():
        builder.owner = name
        for key, value in graph.set_aside.get(name, {}).items():
            named = ", ".join(value) if isinstance(value, Mapping) else value
            builder.warn(f"its '{key}' ({named}) is set aside, as {platform.name} has no such processor.")
        try:
            outputs = _lower_stage(builder, typed, [tensors[port] for port in typed.inputs])
        except InputError as error:
            error.stage = name
            raise
        tensors.update({(name, port): tensor for port, tensor in zip(typed.outputs, outputs, strict=True)})
    return Program(tuple(builder.operations), tuple(builder.types), tuple(builder.warnings), tensors)


def _lower_stage(builder: ProgramBuilder, typed: TypedStage, inputs: list[int]) -> list[int]:
    op, pin, time_ms = typed.op, builder.pin(typed.stage.pin), builder.time_ms()
    if isinstance(op, Model):
        return lower_model(builder, typed, inputs, pin, time_ms)
    if isinstance(op, Rtsp):
        packet = builder.add(op, [], ports={"out": op.packet_type}, pin=pin, time_ms=time_ms)
        purpose = f"The stream is {op.codec}, so each frame must be decoded."
        pin = builder.pin(op.decode_on, "decode_on")
        return builder.add(Decode(), packet, "decode", typed.outputs, pin=pin, purpose=purpose)
    if op.kind == "task" and time_ms is None:
        time_ms = _mean_time_set_aside(builder)
    return builder.add(op, inputs, ports=typed.outputs, pin=pin, time_ms=time_ms)


def _mean_time_set_aside(builder: ProgramBuilder) -> float:
    """A task has no model to fall back on, so on a foreign platform it takes the mean of its own times."""
    times = builder.graph.set_aside[builder.owner].get("time_ms")
    stage = Stage.read({"op": "task", "time_ms": times})
    if not isinstance(stage.time_ms, Mapping) or not stage.time_ms:
        raise InputError("A task needs a time.", "Add 'time_ms': a number, or one for each processor.")
    builder.warn("it takes the mean of those times on any processor.")
    return fmean(stage.time_ms.values())
