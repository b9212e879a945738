"""From an edit on the canvas until the route and the waterfall are both repainted.

The peer is a page that only redraws a diagram and a chart of the same size. Each edit adds a stage, so no plan
is ever found in a cache. The verdict comes before the route, unless it needs a long simulation; the time until it is
whole is printed too. Needs Chromium on PATH, or $NEATVIZ_CHROMIUM.
"""

import statistics
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.timing import report
from neatviz.ui.state.links import LINK_KEY, pack_link
from tests.components.driving import CANVAS, ROOT, ROUTE, Server, chromium_path, settle, stage

# Stages, frames a second, and the target. At 1 fps, the verdict has to simulate some 250 streams.
CASES = ((15, 30, 1.8), (200, 30, 2.5), (15, 1, 2))
ROUNDS = 11

# Timed in the page: from the click to the frame after both drawings hold the new step.
_TIME_CLICK = """async (button, [route, name]) => {
    const frame = () => new Promise(requestAnimationFrame);
    const hosts = [...document.querySelectorAll("*")].filter((element) => element.shadowRoot);
    const viewer = hosts.map((host) => host.shadowRoot.querySelector(route)).find(Boolean);
    const inRoute = () => [...viewer.querySelectorAll("g.node text")].some((text) => text.textContent === name);
    const traces = () => document.querySelector(".js-plotly-plot")?._fullData ?? [];
    const inChart = () => traces().some((trace) => trace.customdata?.flat().includes(name));
    const start = performance.now();
    button.click();
    while (!(inChart() && inRoute()) && performance.now() - start < 60000) await frame();
    await frame();
    const repainted = performance.now();
    while (document.querySelector(".nv-verdict")?.textContent.includes("Simulating")) await frame();
    return [repainted, performance.now()].map((end) => (end - start) / 1000);
}"""


def pipeline(stages: int, fps: int) -> str:
    """A camera and a chain of tasks, each of which two processors can run: as many steps as stages.

    At any length a frame takes about 25 ms, so the verdict finds room for some eight cameras at 30 fps.
    """
    lines, unit_ms = ["stages:", f"  t0: {{op: camera, fps: {fps}}}"], 15 / stages
    for index in range(1, stages):
        times = f"{{A65: {(1 + index % 3) * unit_ms:g}, EV74: {(1 + index % 4) * unit_ms:g}}}"
        lines.append(
            f"  t{index}: {{op: task, inputs: t{index - 1}, time_ms: {times}, outputs: {{out: 1000}}}}"
        )
    return "\n".join(lines)


def _open(browser: Browser, url: str) -> Page:
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    page.goto(url)
    page.locator(f'{ROUTE}[data-settled="true"]').wait_for(timeout=120_000)
    page.locator(".js-plotly-plot").wait_for(timeout=120_000)
    return page


def _medians(browser: Browser, our_url: str, peer_url: str, stages: int, fps: int) -> list[float]:
    ours = _open(browser, f"{our_url}/?{LINK_KEY}={pack_link(pipeline(stages, fps))}")
    peer = _open(browser, f"{peer_url}/?steps={stages}")
    stage(ours, "t1").click()
    settle(ours)
    buttons = ours.locator(f'{CANVAS} [data-op="tap"]'), peer.get_by_role("button", name="Add")
    times: list[list[list[float]]] = [[], []]
    for round_number in range(1, ROUNDS + 2):
        name = f"tap_{round_number}" if round_number > 1 else "tap"
        for button, record in zip(buttons, times, strict=True):
            record.append(button.evaluate(_TIME_CLICK, [ROUTE, name]))
            button.page.locator('[data-test-script-state="notRunning"]').wait_for()
    ours.close()
    peer.close()
    # The first round warms both.
    return [statistics.median(each) for record in times for each in zip(*record[1:], strict=True)]


def main() -> None:
    with (
        Server(ROOT / "app.py") as ours,
        Server(Path(__file__).with_name("repaint_baseline.py")) as peer,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=chromium_path(), args=["--disable-gpu"])
        for stages, fps, target in CASES:
            ours_s, verdict_s, peer_s, _ = _medians(browser, ours.url, peer.url, stages, fps)
            report(
                f"Edit to repaint, {stages} stages at {fps} fps", "redrawing alone", ours_s, peer_s, target
            )
            print(f"  the whole verdict after {verdict_s * 1e3:.0f} ms")
        browser.close()


if __name__ == "__main__":
    main()
