"""A wired contract to stages: one for each input, one for each plugin but pass_through, and an output.

Each stage's own op works out what it writes, and that must be the size that the contract declares.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from neatviz.base.errors import InputError
from neatviz.base.units import counted
from neatviz.graph.document import WARNING_NOTE, read_stage
from neatviz.graph.edits import unused_name
from neatviz.graph.tensor import TensorType
from neatviz.importers.mpk.contract import Plugin, TensorEntry
from neatviz.importers.mpk.edges import PluginGraph, Wired, check_size
from neatviz.importers.mpk.params import Entry, raw_tensor, stage_entry, untiled_frame
from neatviz.importers.mpk.statistics import timing_of
from neatviz.importers.mpk.strict_json import COMPILE_AGAIN
from neatviz.importers.mpk.types import (
    TypeClaim,
    checked_type,
    input_claim,
    logical_claim,
    output_claim,
    readers_claims,
    tiling_of,
)
from neatviz.importers.naming import RESULT, label_for, stage_names
from neatviz.ops.typecheck import read_op

_READS_BYTES = ("mla", "host", "unknown", "pack", "unpack", "detessellate", "pass_through")
_MANY_INPUTS = ("mla", "host", "unknown", "pack")
_MANY_OUTPUTS = ("mla", "host", "unknown", "unpack")
_UNMODELLED_DTYPES = {"int16", "uint16", "float16"}


@dataclass(frozen=True)
class _Port:
    reference: str
    type: TensorType


def contract_stages(wiring: PluginGraph, statistics: Mapping[str, bytes]) -> dict[str, Entry]:
    originals = [(wiring.nodes[tensor].name, "input") for tensor in wiring.inputs]
    originals += [(wired.plugin.name, wired.plugin.kind) for wired in wiring.plugins]
    names = stage_names(originals, [RESULT])
    builder = _Builder(wiring, {RESULT, *names}, statistics)
    for tensor in wiring.inputs:
        builder.add_input(names[tensor], tensor)
    for name, wired in zip(names[len(wiring.inputs) :], wiring.plugins, strict=True):
        builder.add_plugin(name, wired)
    outputs = [builder.ports[tensor].reference for tensor in wiring.outputs]
    return {**builder.stages, RESULT: {"op": "output", "inputs": outputs}}


class _Builder:
    def __init__(self, wiring: PluginGraph, taken: set[str], statistics: Mapping[str, bytes]) -> None:
        self.wiring = wiring
        self.taken = taken
        self.statistics = statistics
        self.wanted = readers_claims(wiring)
        self.makers = {tensor: wired for wired in wiring.plugins for tensor in wired.outputs}
        self.readers: dict[int, list[Wired]] = defaultdict(list)
        for wired in wiring.plugins:
            for tensor in set(wired.inputs):
                self.readers[tensor].append(wired)
        # The MLA's stage then warns of the batch, so its neighbours need not.
        self.has_batched_mla = any(
            wired.plugin.kind == "mla" and wired.plugin.params.batch > 1 for wired in wiring.plugins
        )
        self.stages: dict[str, Entry] = {}
        self.ports: dict[int, _Port] = {}

    def add_input(self, name: str, tensor: int) -> None:
        node = self.wiring.nodes[tensor]
        given = (self.wanted[tensor] | logical_claim(node)).typed(node, four_bytes="float32")
        entry = {
            "op": "input",
            "shape": given.shape,
            "dtype": given.dtype,
            "label": label_for(name, node.name),
        }
        self.stages[name] = entry
        self.ports[tensor] = _Port(name, given)

    def add_plugin(self, name: str, wired: Wired) -> None:
        plugin = wired.plugin
        _check_counts(plugin)
        fed = [self._fed(name, wired, slot) for slot in range(len(wired.inputs))]
        if plugin.kind == "pass_through":
            made = fed
            for node, source in zip(plugin.output_nodes, plugin.input_nodes, strict=True):
                check_size(node, source.size, f"it publishes {source.name!r}, which is")
        else:
            made = self._add_work(name, wired, fed)
        for slot, (node, port) in enumerate(zip(plugin.output_nodes, made, strict=True)):
            checked_type(node, port.type)
            _check_shapes(node, output_claim(plugin, slot), port.type, plugin.params.shapes_written(slot))
        self.ports.update(zip(wired.outputs, made, strict=True))

    def _add_work(self, name: str, wired: Wired, fed: list[_Port]) -> list[_Port]:
        plugin, wanted = wired.plugin, [self.wanted[tensor] for tensor in wired.outputs]
        entry = stage_entry(plugin, [port.type for port in fed], wanted)
        notes = [entry.get("note"), *self._left_out(wired)]
        if plugin.kind == "mla":
            only_one = sum(each.plugin.kind == "mla" for each in self.wiring.plugins) == 1
            timing, why_not = timing_of(plugin, only_one, self.statistics)
            entry, notes = entry | timing, [*notes, why_not]
        note = " ".join(filter(None, notes))
        entry |= {
            "label": label_for(name, plugin.name) or None,
            "note": WARNING_NOTE + note if note else None,
        }
        if plugin.kind == "mla":
            entry = {"op": entry["op"], **self._mla_settings(wired), **entry}
        elif plugin.kind == "tessellate":
            fed = [
                self._shaped(name, fed[0], tiling_of(plugin, fed[0].type, plugin.output_nodes[0].size).shape)
            ]
        made = self._add(name, entry, fed)
        if plugin.kind == "detessellate":
            return [self._shaped(name, made[0], untiled_frame(plugin, wanted[0]).shape)]
        return made

    def _left_out(self, wired: Wired) -> Iterator[str]:
        """What the contract says of a plugin and its stage cannot."""
        plugin = wired.plugin
        if plugin.has_unknown_processor:
            yield f"Its processor, {plugin.processor}, is unknown, so the planner chooses one."
        if plugin.params.batch > 1 and (plugin.kind == "mla" or not self.has_batched_mla):
            yield f"It is compiled for a batch of {plugin.params.batch}, and each whole batch counts as one frame."
        if plugin.kind == "mla" and (wide := self._mla_boundary(wired)[0] & _UNMODELLED_DTYPES):
            timed_as = self._mla_settings(wired)["dtype"]
            yield f"It works on 16 bits ({min(wide)}), but is timed as {timed_as}, so it may be slower."

    def _shaped(self, beside: str, port: _Port, shape: tuple[int, ...]) -> _Port:
        if port.type.shape == shape:
            return port
        return self._add_view(beside, {"op": "reshape", "shape": shape}, port)

    def _add_view(self, beside: str, entry: Entry, port: _Port) -> _Port:
        name = unused_name(self.taken, f"{beside}_view")
        self.taken.add(name)
        return self._add(name, entry, [port])[0]

    def _add(self, name: str, entry: Entry, fed: list[_Port]) -> list[_Port]:
        self.stages[name] = {**entry, "inputs": [port.reference for port in fed]}
        try:
            ports = read_op(read_stage(name, entry)).infer([port.type for port in fed])
        except InputError as error:
            problem = f"The plugin {entry.get('label') or name!r} cannot be imported. {error.problem}"
            raise InputError(problem, COMPILE_AGAIN) from None
        return [_Port(f"{name}.{port}" if len(ports) > 1 else name, made) for port, made in ports.items()]

    def _fed(self, reader: str, wired: Wired, slot: int) -> _Port:
        """A plugin's input, through a view if the plugin takes the same bytes for something else."""
        plugin, port = wired.plugin, self.ports[wired.inputs[slot]]
        node, claim = plugin.input_nodes[slot], input_claim(plugin, slot)
        _check_shapes(node, claim, port.type, plugin.params.input_shape[slot : slot + 1])
        if plugin.kind in _READS_BYTES:
            return port
        same_dtype = claim.dtype in (None, port.type.dtype)
        shape_matters = plugin.kind in ("slice", "tessellate") and claim.shape is not None
        if same_dtype and not port.type.tiling and not (shape_matters and claim.shape != port.type.shape):
            return port
        part = (claim | TypeClaim(dtype=port.type.dtype)).typed(node)
        return self._add_view(reader, {"op": "unpack", "parts": [raw_tensor(part)]}, port)

    def _mla_settings(self, mla: Wired) -> Entry:
        dtypes, is_tiled = self._mla_boundary(mla)
        return {"dtype": "bf16" if "bfloat16" in dtypes else "int8", "mla_tess": not is_tiled}

    def _mla_boundary(self, mla: Wired) -> tuple[set[str], bool]:
        """The contract does not say what the MLA computes in, or whether it tiles; its neighbours show it."""
        read, written = list(mla.inputs), list(mla.outputs)
        for tensor in mla.inputs:
            if (maker := self.makers.get(tensor)) and maker.plugin.kind == "pack":
                read += maker.inputs
        for reader in [reader for tensor in mla.outputs for reader in self.readers[tensor]]:
            if reader.plugin.kind == "unpack":
                written += reader.outputs
        untilers = [
            each.plugin
            for tensor in written
            for each in self.readers[tensor]
            if each.plugin.kind == "detessellate"
        ]
        dtypes = {self.ports[tensor].type.dtype for tensor in read}
        dtypes |= {self.wanted[tensor].dtype or "" for tensor in written}
        dtypes |= {output_claim(plugin, 0).dtype or "" for plugin in untilers}
        return dtypes, bool(untilers) or any(self.ports[tensor].type.tiling for tensor in read)


def _check_counts(plugin: Plugin) -> None:
    found = len(plugin.input_nodes), len(plugin.output_nodes)
    needed = (found[0] if plugin.kind in _MANY_INPUTS else 1, found[1] if plugin.kind in _MANY_OUTPUTS else 1)
    needed = (found[0], found[0]) if plugin.kind == "pass_through" else needed
    if found != needed:
        counts = [f"{counted(ins, 'input')} and {counted(outs, 'output')}" for ins, outs in (found, needed)]
        raise InputError(f"The plugin {plugin.name!r} has {counts[0]}, but needs {counts[1]}.", COMPILE_AGAIN)


def _check_shapes(
    node: TensorEntry, claim: TypeClaim, found: TensorType, others: Sequence[tuple[int, ...]]
) -> None:
    """A plugin may give a tensor's shape under several keys, and each must make its size."""
    dtype = claim.dtype or (None if found.format == "opaque" or found.tiling else found.dtype)
    for shape in (claim.shape, *others):
        if shape is not None:
            TypeClaim(shape, dtype).typed(node)
