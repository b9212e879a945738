"""Makes the README's animation again: `python -m scripts.make_animation`. Needs Chromium.

It films the real player on a clock of its own, so the pictures do not depend on this computer's speed.
"""

import io
from collections.abc import Iterator
from html import escape

from PIL import Image
from playwright.sync_api import Browser, sync_playwright

import neatviz
from neatviz.analysis.verdict import judge
from neatviz.graph.edits import set_value
from neatviz.graph.graph import Graph
from neatviz.render.documents.player import player_html
from neatviz.render.options import Options
from tests.components.driving import ROOT, chromium_path

SAMPLE, TOO_MANY = "eight_cameras", 12
WIDTH_PX = 900
PICTURE_MS = 80
_STYLE = """<style>
    body { margin: 8px; } .views { display: none !important; }
    p { margin: 0 0 8px 2px; color: #1b2430; font: bold 17px Helvetica, Arial, "Liberation Sans", sans-serif; }
    .standalone-player .sheet { padding-block: 34px 14px !important; }
</style>"""


def film(browser: Browser, graph: Graph, heading: str, start_ms: int, most_ms: int) -> Iterator[Image.Image]:
    """From `start_ms` into the playing, until the player stops or `most_ms` have been filmed."""
    route = neatviz.plan(graph)
    options = Options(detail="overview", critical_path=False, hide=("legend",))
    player = player_html(neatviz.simulate(route), options, WIDTH_PX - 34)
    page = browser.new_page(viewport={"width": WIDTH_PX, "height": 400})
    page.clock.install(time=0)
    page.clock.pause_at(1)
    page.set_content(f"{_STYLE}<p>{escape(heading)}</p>{player}")
    while not page.locator(".play-bar[data-time]").count():  # its events are unpacked in real time
        page.clock.run_for(16)
    page.clock.run_for(start_ms)
    box = page.locator(".standalone-player").bounding_box()
    assert box
    clip = {"x": 0, "y": 0, "width": WIDTH_PX, "height": box["y"] + box["height"] + 8}
    for _ in range(most_ms // PICTURE_MS):
        page.clock.run_for(PICTURE_MS)
        yield Image.open(io.BytesIO(page.screenshot(clip=clip))).convert("RGB")
        if page.locator('.play-bar[data-playing="false"]').count():
            break
    page.close()


def main() -> None:
    graph = set_value(neatviz.load(SAMPLE), "run.frames", 100)
    room = judge(neatviz.plan(graph)).room_for
    fitting, jamming = (set_value(graph, "run.streams", streams) for streams in (room, TOO_MANY))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path(), args=["--disable-gpu"])
        pictures = [
            *film(browser, fitting, f"{room} cameras fit: each frame gets through in time.", 1200, 3600),
            *film(browser, jamming, f"{TOO_MANY} cameras jam it, and frames are dropped.", 1800, 7000),
        ]
        browser.close()
    # One palette for all, so that only what moves is stored again.
    palette = pictures[-1].quantize(128, Image.Quantize.FASTOCTREE)
    first, *others = (each.quantize(palette=palette, dither=Image.Dither.NONE) for each in pictures)
    durations = [PICTURE_MS] * len(others) + [1500]
    first.save(
        ROOT / "docs" / "images" / "jam.gif", save_all=True, append_images=others, duration=durations, loop=0
    )


if __name__ == "__main__":
    main()
