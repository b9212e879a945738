"""How many pictures a second Play draws with 48 streams, on the route and on the chip, with no GPU.

The peer is the same page while it is paused, which the browser holds to the display's rate. Needs Chromium.
"""

from dataclasses import replace

from playwright.sync_api import Page, sync_playwright

import neatviz
from benchmarks.timing import report
from neatviz.graph.edits import set_value
from neatviz.graph.text import graph_text
from neatviz.ui.state.links import LINK_KEY, pack_link
from tests.components.driving import ROOT, ROUTE, Server, chromium_path, settle

STREAMS = 48
_SECONDS_A_PICTURE = """async () => {
    const start = await new Promise(requestAnimationFrame);
    let [pictures, now] = [0, start];
    for (; now - start < 4000; pictures++) now = await new Promise(requestAnimationFrame);
    return (now - start) / pictures / 1000;
}"""


def _measure(page: Page, work: str) -> None:
    page.get_by_label("Speed").select_option(label="10× slower")  # a jam at its own pace ends too soon
    page.get_by_label("Simulated time").fill("200")
    page.locator('.play-bar[data-time][data-playing="false"]').wait_for(timeout=120_000)
    settle(page)
    paused_s = page.evaluate(_SECONDS_A_PICTURE)
    page.get_by_role("button", name="Play", exact=True).click()
    playing_s = page.evaluate(_SECONDS_A_PICTURE)
    page.get_by_role("button", name="Pause").click()  # fails if it had stopped by itself
    report(f"{work} ({1 / playing_s:.0f} pictures a second)", "paused", playing_s, paused_s, 2)


def main() -> None:
    doorbell = neatviz.load("doorbell")
    graphs = {"fitting, 5 steps": doorbell, "jammed, 18 steps": replace(doorbell, fuse=False)}
    with Server(ROOT / "app.py") as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path(), args=["--disable-gpu"])
        for name, graph in graphs.items():
            page = browser.new_page(viewport={"width": 1440, "height": 900})
            link = pack_link(graph_text(set_value(graph, "run.streams", STREAMS)))
            page.goto(f"{server.url}/?{LINK_KEY}={link}")
            settle(page)
            _measure(page, f"Play on the route, {name}")
            page.get_by_role("radio", name="Chip").click()
            page.locator(f"{ROUTE} g.processor").first.wait_for()
            _measure(page, f"Play on the chip, {name}")
            page.close()
        browser.close()


if __name__ == "__main__":
    main()
