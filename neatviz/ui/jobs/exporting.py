"""The Export menu's job. Layout holds the interpreter's lock, and warnings are caught for a whole process."""

import warnings
from dataclasses import dataclass

from neatviz.render.options import Options
from neatviz.route.route_graph import RouteGraph


@dataclass(frozen=True)
class Export:
    data: bytes
    stand_in: bytes | None  # for a PDF, which not every browser shows: the same figure as a PNG
    warnings: tuple[str, ...]


def make_export(route: RouteGraph, format: str, options: Options, baseline: RouteGraph | None) -> Export:
    from neatviz.render.export import export_bytes

    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
        data = export_bytes(route, format, options, baseline)
        stand_in = export_bytes(route, "png", options, baseline) if format == "pdf" else None
    said = (str(each.message) for each in caught or () if issubclass(each.category, UserWarning))
    return Export(data, stand_in, tuple(dict.fromkeys(said)))
