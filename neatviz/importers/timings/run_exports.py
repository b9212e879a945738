"""The export of a run of a Neat graph (sima-neat/core, graph_run_v1.schema.json). It holds only averages.

They overlap: a node's time holds its plugins', a plugin's Run holds its Exec, and an edge's lies across them. So
each kernel gives one time, the innermost, and nothing is ever added up.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from neatviz.base.errors import InputError
from neatviz.base.limits import MAX_TIME_MS
from neatviz.base.units import counted
from neatviz.importers.mpk.contract import processor_names
from neatviz.importers.timings.timing import Timing, Timings, Unused, kind_within, plain_form

_SCHEMA, _VERSION = "sima.neat.graph_run", 1
_INNERMOST_FIRST = ("exec", "run")
_SAVE_AGAIN = "Use the file as run.save_json wrote it."


class _ExportEntry(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        return {key.lower(): value for key, value in given.items() if value is not None}


class _Latency(_ExportEntry):
    samples: int | None = Field(None, ge=0, le=10**18)
    total_ms: float = Field(0, ge=0, allow_inf_nan=False)
    avg_ms: float = Field(0, ge=0, le=MAX_TIME_MS)

    @property
    def mean_ms(self) -> float:
        """0 where it is unknown."""
        return (
            0 if self.samples == 0 else self.avg_ms or (self.total_ms / self.samples if self.samples else 0)
        )


class _Plugin(_ExportEntry):
    backend: str = ""
    phase: str = ""
    kernel_name: str = ""
    stage_name: str = ""
    latency_ms: _Latency = _Latency()
    reliable: bool = True


class _Node(_ExportEntry):
    node_id: str = ""
    public_node_ids: list[str] = []
    kind: str = ""
    label: str = ""
    latency_ms: _Latency = _Latency()
    plugins: list[_Plugin] = []


class _RunMetrics(_ExportEntry):
    node_metrics: list[_Node] = []
    plugin_metrics_unattributed: list[_Plugin] = []
    edge_metrics: list[Any] = []


class _PublicNode(_ExportEntry):
    id: str = ""
    label: str = ""


class _View(_ExportEntry):
    nodes: list[_PublicNode] = []


class _Graph(_View):
    public_view: _View = _View()
    named_inputs: list[Any] = []
    named_outputs: list[Any] = []


class _Export(_ExportEntry):
    schema_name: str = Field("", alias="schema")
    schema_version: int = _VERSION
    graph: _Graph = _Graph()
    run: _RunMetrics = _RunMetrics()


def read_run_export(text: str) -> Timings:
    export = _parsed(text)
    inputs, outputs = (
        tuple(map(str, ends)) for ends in (export.graph.named_inputs, export.graph.named_outputs)
    )
    timings = Timings(inputs=inputs, outputs=outputs)
    labels = {node.id: node.label for node in (*export.graph.nodes, *export.graph.public_view.nodes)}
    overlapping = len(export.run.edge_metrics)
    for node in (*export.run.node_metrics, _Node(plugins=export.run.plugin_metrics_unattributed)):
        names = (node.label, *(labels.get(public, "") for public in node.public_node_ids), node.node_id)
        kernels: dict[tuple[str, str, str], list[_Plugin]] = defaultdict(list)
        for plugin in node.plugins:
            kernels[plugin.backend.lower(), plugin.kernel_name, plugin.stage_name].append(plugin)
        for phases in kernels.values():
            _add_kernel(timings, node if len(kernels) == 1 else _Node(label=node.label), names, phases)
        if kernels:
            overlapping += len(node.plugins) - len(kernels) + bool(node.latency_ms.mean_ms)
        elif any(names) or node.kind:
            _add_node(timings, node, names)
    if overlapping:
        timings.remarks.append(f"Not used: {counted(overlapping, 'further time')} in it, overlapping these.")
    if any(row.part == "total" for row in timings.rows):
        timings.remarks.append(
            "A node with no plugin's time counts as a step's busy time and wait together. Any queueing makes that "
            "too long, so measure with plugin timing on."
        )
    return timings


def _parsed(text: str) -> _Export:
    try:
        export = _Export.model_validate_json(text)
    except ValidationError as invalid:
        fault = invalid.errors()[0]
        place = f"In '{'.'.join(map(str, fault['loc']))}': " if fault["loc"] else ""
        raise InputError(f"{place}{fault['msg']}.", _SAVE_AGAIN) from None
    if export.schema_name.lower() != _SCHEMA:
        raise InputError(f"It is not a run export: its 'schema' is not '{_SCHEMA}'.", _SAVE_AGAIN)
    if export.schema_version != _VERSION:
        raise InputError(
            f"It is a run export of version {export.schema_version}, and only {_VERSION} is known."
        )
    return export


def _add_kernel(timings: Timings, node: _Node, names: Sequence[str], phases: Sequence[_Plugin]) -> None:
    first = phases[0]
    words = dict.fromkeys(filter(None, (node.label, first.stage_name, first.kernel_name)))
    title = f"plugin '{' '.join(words)[:120]}'" + f" on {first.backend[:40]}" * bool(first.backend)
    usable = [each for each in phases if each.reliable and each.latency_ms.mean_ms]
    if not usable:
        why = (
            "It has no samples." if all(each.reliable for each in phases) else "Neat marks it as unreliable."
        )
        timings.unused.append(Unused(title, why))
        return
    by_phase = {each.phase.lower(): each for each in usable}
    plugin = next(filter(None, map(by_phase.get, (*_INNERMOST_FIRST, ""))), None)
    if plugin is None:
        timings.unused.append(Unused(title, f"Its phase is '{usable[0].phase[:40]}', not Exec or Run."))
        return
    kinds = map(kind_within, (plugin.backend, plugin.kernel_name, node.kind))
    kind = next(filter(None, kinds), "") or plain_form(plugin.kernel_name)
    known_as = tuple(filter(None, (plugin.stage_name, *names)))
    processors = processor_names(plugin.backend) if plugin.backend else ()
    timings.rows.append(Timing(title, plugin.latency_ms.mean_ms, "busy", known_as, kind, processors, True))


def _add_node(timings: Timings, node: _Node, names: Sequence[str]) -> None:
    title = f"node '{(node.label or node.node_id)[:120]}'" + f" ({node.kind[:40]})" * bool(node.kind)
    if ms := node.latency_ms.mean_ms:
        kind = kind_within(node.kind) or plain_form(node.kind)
        timings.rows.append(Timing(title, ms, "total", tuple(filter(None, names)), kind, is_per_call=True))
    else:
        timings.unused.append(Unused(title, "It has no samples."))
