"""The Export menu's job. Layout holds the interpreter's lock, and warnings are caught for a whole process."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from neatviz.planner.route import RouteGraph


@dataclass(frozen=True)
class Export:
    data: bytes
    stand_in: bytes | None  # for a PDF, which not every browser shows: the same figure as a PNG
    warnings: tuple[str, ...]


def make_export(route: RouteGraph, format: str, options: Mapping[str, Any]) -> Export:
    from neatviz.render.exporting import export_bytes

    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
        data = export_bytes(route, format, **options)
        stand_in = export_bytes(route, "png", **options) if format == "pdf" else None
    said = (str(each.message) for each in caught or () if issubclass(each.category, UserWarning))
    return Export(data, stand_in, tuple(dict.fromkeys(said)))
