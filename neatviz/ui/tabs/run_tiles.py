"""The Run tab's look inside a tiled buffer."""

from collections.abc import Mapping
from dataclasses import asdict

import streamlit as st

from neatviz.render.tiles import TileMap
from neatviz.ui.components.assets import component
from neatviz.ui.tabs.parts import heading
from neatviz.ui.view import View

_CHOOSER_WIDTH = 380


def show_tiles(view: View, tile_maps: Mapping[str, TileMap]) -> None:
    """It opens on a buffer of the selected step."""
    if not tile_maps:
        return
    route, names = view.route, list(tile_maps)
    step = route.step.get(view.selected_step or "")
    name = next((each for each in (*step.outputs, *step.inputs) if each in names), None) if step else None
    with st.container(horizontal=True, vertical_alignment="center"):
        heading("Tiles in memory", "A tile is a block of a tensor whose bytes lie together.")
        name = st.selectbox(
            "Tiled buffer",
            names,
            names.index(name) if name else 0,
            format_func=lambda each: f"{each} · {route.buffer[each].type}",
            label_visibility="collapsed",
            width=_CHOOSER_WIDTH,
            key=f"run_tiles:{name}",
        )
    component("tiles", "tiles.css")(key="run_tile_map", data=asdict(tile_maps[name]))
