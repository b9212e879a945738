"""Moving a graph to another platform. Pins that it cannot hold are set aside, and come back with their platform."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from neatviz.graph.document import stage_document
from neatviz.graph.edits import update_stage
from neatviz.graph.graph import Graph
from neatviz.ops.base import Mark
from neatviz.ops.catalogue import marked_keys
from neatviz.platforms.load import graph_platform
from neatviz.platforms.spec import Platform


def switch_platform(graph: Graph, choice: str | Mapping[str, Any]) -> Graph:
    graph = replace(graph, platform=choice)
    platform = graph_platform(graph)
    set_aside = {}
    for name, stage in graph.stages.items():
        earlier = graph.set_aside.get(name, {})
        keys = {**earlier, **stage_document(stage)}
        foreign = {
            key: keys[key]
            for key in (*marked_keys(stage, Mark.PROCESSOR), "time_ms")
            if _is_foreign(keys.get(key), platform)
        }
        if foreign:
            set_aside[name] = foreign
        if foreign or earlier:
            graph = update_stage(graph, name, {key: keys[key] for key in earlier} | dict.fromkeys(foreign))
    return replace(graph, set_aside=set_aside)


def _is_foreign(value: Any, platform: Platform) -> bool:
    """Whether a pin, or a time for each processor, names only processors that the platform lacks."""
    names = [value] if isinstance(value, str) else list(value) if isinstance(value, Mapping) else []
    return bool(names) and not any(platform.find_processor(name) for name in names)
