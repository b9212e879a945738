"""The player as a piece of HTML that needs no server and no network."""

import json
from dataclasses import replace
from html import escape
from pathlib import Path

from neatviz.render.canvas.palette import THEMES
from neatviz.render.canvas.svg import svg_text
from neatviz.render.canvas.text import FONT_STACK
from neatviz.render.chip.drawing import chip_body
from neatviz.render.diagram.route import route_svg
from neatviz.render.documents.scripts import joined_script
from neatviz.render.options import Options
from neatviz.render.player.replay import MOST_RUNS, replay, replay_of_route
from neatviz.simulator.timeline import Timeline

_WEB = Path(__file__).parents[1] / "player" / "web"
QUEUE_MARGIN_PX = 48  # left of the route, where a source's backlog piles up


def player_html(timeline: Timeline, options: Options, width_px: int) -> str:
    """The route and the chip, of which the options' view shows first. A width in print does not apply."""
    route, run, theme, look = timeline.route, timeline.settings, options.theme, THEMES[options.theme]
    drawn = replace(options, caption=False, width_px=width_px - QUEUE_MARGIN_PX)
    diagrams = {
        "route": route_svg(route, drawn),
        "chip": svg_text(chip_body(route, theme, width_px, timed=not options.hides("times"), playable=True)),
    }
    is_long = run.streams * run.frames * len(route.steps) > MOST_RUNS
    events = replay_of_route(route, theme) if is_long else replay(timeline, theme)
    colours = (
        f"--paper: {look.paper}; --ink: {look.ink}; --accent: {look.processors[0]}; font-family: {FONT_STACK}"
    )
    sheets = "".join((_WEB / name).read_text(encoding="utf-8") for name in ("player.css", "standalone.css"))
    views = "".join(
        f'<template data-view="{name}">{svg}</template>'
        for name, svg in sorted(diagrams.items(), key=lambda item: item[0] != options.view)
    )
    script = joined_script(_WEB / "standalone.js").replace("\nexport ", "\n")
    return (
        f'<div class="standalone-player" style="{colours}" data-replay="{escape(json.dumps(events))}">'
        f"<style>{sheets}</style>{views}</div>\n<script>{{\n{script}}}</script>"
    )
