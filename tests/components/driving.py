"""Starts a Streamlit script, and works the canvas and the route viewer as a user would."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

from playwright.sync_api import expect

ROOT = Path(__file__).parents[2]
CANVAS = '[data-component="canvas"]'
ROUTE = '[data-component="route"]'
PATIENCE_S = 60


def chromium_path():
    """$NEATVIZ_CHROMIUM, or the one on PATH, or None. The headless shell opens a page in half the time."""
    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    return os.environ.get("NEATVIZ_CHROMIUM") or next(filter(None, map(shutil.which, names)), None)


class Server:
    """`with Server(script) as server:` serves it at `server.url`, on a free loopback port."""

    def __init__(self, script, *streamlit_options):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self._command = [
            *(sys.executable, "-m", "streamlit", "run", str(script)),
            *("--server.address=127.0.0.1", f"--server.port={self.port}", "--server.headless=true"),
            *("--server.fileWatcherType=none", "--browser.gatherUsageStats=false", *streamlit_options),
        ]

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self._process = subprocess.Popen(self._command, cwd=ROOT, stdout=subprocess.DEVNULL)
        deadline = time.monotonic() + PATIENCE_S
        while self._process.poll() is None and time.monotonic() < deadline:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return
            time.sleep(0.05)
        self.stop()
        raise RuntimeError(f"Streamlit did not start: {' '.join(self._command)}")

    @property
    def pid(self):
        return self._process.pid

    def stop(self):
        self._process.kill()
        self._process.wait()


def settle(page):
    """Wait until Python has acknowledged every edit and finished its run, and the result is drawn."""
    idle = '[data-test-script-state="notRunning"]:not(:has([data-settled="false"]))'
    page.locator(f'{idle} {CANVAS}[data-settled="true"]').wait_for(
        state="attached", timeout=PATIENCE_S * 1000
    )


def button(page, key):
    return page.locator(f".st-key-{key} button:visible").first


def switch_to(page, name):
    """Canvas or Source."""
    page.locator(".st-key-graph_switch").get_by_role("radio", name=name).first.click()


def source(page):
    """Open Source, and give its editor."""
    editor = page.locator(".cm-content")
    if not editor.is_visible():
        switch_to(page, "Source")
    expect(editor).to_contain_text(re.compile(r"\S"))
    return editor


def text_of(editor):
    """All of it. CodeMirror puts only the lines in view on the page, and messages between them."""
    return editor.evaluate("content => content.cmTile.root.view.state.doc.toString()")


def expect_text(editor, wanted):
    """Wait for the editor to hold this text, or one in which this pattern is found."""
    pattern = re.compile(rf"\A{re.escape(wanted)}\Z") if isinstance(wanted, str) else wanted
    deadline = time.monotonic() + PATIENCE_S
    while not pattern.search(text := text_of(editor)):
        assert time.monotonic() < deadline, f"{wanted!r} is not {text!r}"
        editor.page.wait_for_timeout(50)


def paste_over(editor, text):
    """Replace the whole text, by way of the clipboard."""
    editor.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    editor.click()
    editor.evaluate("(_, text) => navigator.clipboard.writeText(text)", text)
    editor.press("Control+a")
    editor.press("Control+v")


def stage(page, name):
    return page.locator(f'{CANVAS} [data-stage="{name}"]')


def stage_names(page):
    return page.locator(f"{CANVAS} [data-stage]").evaluate_all("all => all.map(s => s.dataset.stage)")


def press_tool(page, name, component=CANVAS):
    """maximise, zoom-in, zoom-out, fit, help; on the canvas also tidy, undo, redo, remove."""
    page.locator(f'{component} [data-tool="{name}"]').click()


def centre(locator):
    locator.wait_for()
    # Found and measured in one step, since a redraw may replace a port between two.
    (box,) = locator.evaluate_all("all => all.map(one => one.getBoundingClientRect())")
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def canvas_point(page, across, down):
    """The point at these fractions of the drawing area."""
    box = page.locator(f"{CANVAS} .area").bounding_box()
    return box["x"] + box["width"] * across, box["y"] + box["height"] * down


def edge_point(page, target, index=0):
    """The middle of the edge that is this input of `target`."""
    return page.locator(f'{CANVAS} [data-edge="{target}:{index}"]').evaluate(
        """edge => {
            const path = edge.querySelector(".line");
            const {x, y} = path.getPointAtLength(path.getTotalLength() / 2);
            const point = new DOMPoint(x, y).matrixTransform(path.getScreenCTM());
            return [point.x, point.y];
        }"""
    )


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=2)
    page.mouse.up()


def drag_op_in(page, op, point):
    """Drag an op from the palette to a `canvas_point` or an `edge_point`. Returns the new stage's name."""
    entry = page.locator(f'{CANVAS} [data-op="{op}"]')
    entry.evaluate("entry => entry.scrollIntoView({block: 'nearest'})")
    drag(page, centre(entry), point)
    return _selected_stage(page)


def click_op(page, op):
    """Add an op after the selected stage. Returns the new stage's name."""
    page.locator(f'{CANVAS} [data-op="{op}"]').click()
    return _selected_stage(page)


def connect(page, source, target, port=None):
    """Drag from all of the outputs of `source`, or from the one named, to `target`."""
    handle = stage(page, source).locator('[data-port="out"]')
    if port is not None:
        handle.hover()
        handle = stage(page, source).locator(f'[data-port="out.{port}"]')
    drag(page, centre(handle), centre(stage(page, target)))


def _selected_stage(page):
    selected = page.locator(f"{CANVAS} [data-stage][data-selected]")
    expect(selected).to_have_count(1)
    return selected.get_attribute("data-stage")
