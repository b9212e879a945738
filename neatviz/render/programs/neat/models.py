"""Which stages each pyneat.Model stands for, and which models share a run.

A Model is a compiled archive with one preprocessing step before it and one postprocessing step after it:

    cam ─▶ [ rgb ─ fit ─ norm ─ net ─ boxes ] ─▶ track ─▶ result

The stages outside the brackets are the application's. It pushes a run's input, and pulls its outputs.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import cast

from neatviz.ops.base import Queueing
from neatviz.ops.model import Model
from neatviz.ops.typecheck import Port, TypedStage
from neatviz.render.programs.neat.decoding import decoding_options
from neatviz.render.programs.writing import PlannedStages, is_pixels

# Neat does each once, and normalises last.
PICTURE_OPS = ("color_convert", "resize", "normalize")
# An archive's own contract asks for these, so Neat does them unasked.
_ADAPTERS = ("layout", "quantize", "cast", "tessellate")
_BEFORE_COMPILED = (*_ADAPTERS, "pack", "reshape")
_AFTER_COMPILED = (*_BEFORE_COMPILED, "detessellate", "dequantize", "unpack", "slice")


@dataclass(frozen=True)
class NeatModel:
    feed: tuple[Port, ...]  # what the application pushes
    before: tuple[TypedStage, ...]
    network: TypedStage
    after: tuple[TypedStage, ...]  # of an imported archive: its further pieces and conversions
    decoder: TypedStage | None
    results: tuple[Port, ...]

    @property
    def stages(self) -> tuple[TypedStage, ...]:
        return (*self.before, self.network, *self.after, *filter(None, [self.decoder]))

    @property
    def result_name(self) -> str:
        return (self.decoder or self.network).name

    @property
    def takes_picture(self) -> bool:
        return any(stage.op.keyword in PICTURE_OPS for stage in self.before)

    @property
    def queue(self) -> TypedStage | None:
        return next((stage for stage in self.before if stage.op.queueing), None)

    @property
    def queueing(self) -> Queueing | None:
        return self.queue.op.queueing if self.queue else None


def find_runs(planned: PlannedStages) -> list[list[NeatModel]]:
    """The models, grouped by what one push can feed: the same frames, through the same queue."""
    runs: dict[Hashable, list[NeatModel]] = {}
    taken: set[str] = set()
    only_for_models = _only_for_models(planned)
    for stage in planned.stages.values():
        if stage.op.role != "model" or stage.name in taken:
            continue
        before = _before(planned, stage, only_for_models - taken)
        after = _after(planned, stage)
        results = _results(planned, [stage, *after])
        decoder = _decoder(planned, [stage, *after], results)
        if decoder:
            results = tuple((decoder.name, port) for port in decoder.outputs)
        model = NeatModel(_feed(stage, before), tuple(before), stage, tuple(after), decoder, results)
        taken.update(each.name for each in after)
        is_alone = any(given.rate.most > 1 for given in stage.input_types)  # it is called for each crop
        key = stage.name if is_alone else (model.feed, model.takes_picture, model.queueing, stage.stage.every)
        runs.setdefault(key, []).append(model)
    return list(runs.values())


def application_stages(planned: PlannedStages, models: Sequence[NeatModel]) -> list[TypedStage]:
    """Those that no Model does, and those whose results are needed outside the Model that does them."""
    inside = {stage.name for model in models for stage in model.stages}
    given = {stage.name for model in models for stage in model.stages[len(model.before) :]}
    needed = {source for model in models for source, _ in model.feed}
    own = []
    for stage in reversed(list(planned.stages.values())):
        if stage.name not in inside or (stage.name in needed and stage.name not in given):
            own.append(stage)
            needed.update(source for source, _ in stage.inputs)
    return own[::-1]


def is_compiled(stage: TypedStage) -> bool:
    return stage.op.role == "model" and cast(Model, stage.op).is_compiled


def _only_for_models(planned: PlannedStages) -> set[str]:
    """The stages whose results reach nothing but models, through work that a Model can do."""
    found: set[str] = set()
    for stage in reversed(list(planned.stages.values())):
        readers = planned.readers[stage.name]
        is_able = stage.op.keyword in (*PICTURE_OPS, *_BEFORE_COMPILED) or stage.op.queueing
        if is_able and readers and all(each.op.role == "model" or each.name in found for each in readers):
            found.add(stage.name)
    return found


def _before(planned: PlannedStages, network: TypedStage, free: set[str]) -> list[TypedStage]:
    """First the conversions on every input; then, if one input is left, what is done to its picture."""
    adapters = _BEFORE_COMPILED if is_compiled(network) else _ADAPTERS
    before: list[TypedStage] = []
    wanted = {source for source, _ in network.inputs}
    for stage in reversed(list(planned.stages.values())):
        if (
            stage.name in wanted
            and stage.name in free
            and stage.op.keyword in adapters
            and not _is_for_caller(stage)
        ):
            before.insert(0, stage)
            wanted.update(source for source, _ in stage.inputs)
    feed = _feed(network, before)
    if len(feed) > 1:
        return before
    chain: list[TypedStage] = []
    stage = planned.stages[feed[0][0]]
    while stage.name in free and _may_precede(stage, chain):
        chain.insert(0, stage)
        stage = planned.stages[stage.inputs[0][0]]
    while any(each.op.keyword in PICTURE_OPS for each in chain) and not is_pixels(chain[0].input_types[0]):
        del chain[0]
    return chain + before


def _is_for_caller(stage: TypedStage) -> bool:
    """Neat takes float32 with the channels last, so whoever pushes a tensor must make it so."""
    made = stage.outputs["out"]
    if stage.op.keyword == "layout":
        return not made.channels_first
    return stage.op.keyword == "cast" and (made.dtype == "float32" or stage.input_types[0].dtype != "float32")


def _may_precede(stage: TypedStage, chain: Sequence[TypedStage]) -> bool:
    later = [each.op.keyword for each in chain]
    if stage.op.keyword == "normalize":
        return not set(later) & set(PICTURE_OPS)
    is_layout = stage.op.keyword == "layout" and not _is_for_caller(stage)
    is_able = stage.op.keyword in PICTURE_OPS or is_layout or stage.op.queueing is not None
    return is_able and stage.op.keyword not in later


def _feed(network: TypedStage, before: Sequence[TypedStage]) -> tuple[Port, ...]:
    inside = {stage.name: stage for stage in before}
    feed, waiting = [], list(network.inputs[::-1])
    while waiting:
        port = waiting.pop()
        if stage := inside.get(port[0]):
            waiting += stage.inputs[::-1]
        else:
            feed.append(port)
    return tuple(feed)


def _after(planned: PlannedStages, network: TypedStage) -> list[TypedStage]:
    """An import spells out an archive's pieces and conversions as stages, and Neat runs them as one."""
    after, inside = [], {network.name}
    for stage in planned.stages.values() if is_compiled(network) else ():
        is_part = stage.op.keyword in _AFTER_COMPILED or is_compiled(stage)
        if is_part and all(source in inside for source, _ in stage.inputs):
            after.append(stage)
            inside.add(stage.name)
    return after


def _outside_readers(planned: PlannedStages, stages: Sequence[TypedStage]) -> list[TypedStage]:
    inside = {stage.name for stage in stages}
    readers = {each.name: each for name in inside for each in planned.readers[name]}
    return [stage for name, stage in planned.stages.items() if name in readers and name not in inside]


def _results(planned: PlannedStages, stages: Sequence[TypedStage]) -> tuple[Port, ...]:
    """A network's own ports, or those of an archive in the order in which they are read."""
    ports = [(stage.name, port) for stage in stages for port in stage.outputs]
    if len(stages) == 1:
        return tuple(ports)
    used_inside = {port for stage in stages for port in stage.inputs}
    read = [port for reader in _outside_readers(planned, stages) for port in reader.inputs if port in ports]
    return tuple(dict.fromkeys([*read, *(port for port in ports if port not in used_inside)]))


def _decoder(
    planned: PlannedStages, stages: Sequence[TypedStage], results: Sequence[Port]
) -> TypedStage | None:
    """BoxDecode takes the place of a model's outputs, so nothing else may read them."""
    match _outside_readers(planned, stages):
        case [reader] if set(reader.inputs) == set(results) and decoding_options(reader):
            return reader
    return None
