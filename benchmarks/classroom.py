"""A class on one server: `python -m benchmarks.classroom [--students N]`.

Each student has a browser session, a graph and an upload of their own. Of every ten, one also plays 48 cameras,
one runs a clip and one brings a 10 MB model. The server's memory is recorded as each arrives. They then edit in turn,
first on a quiet server and then while one more session runs a long search, and at last all at once.
It exits with status 1 if a session fails, or shows anything of another's. The browsers share the server's
cores and memory, so the ratio says more than the times, and only the students whose edits are timed load Plotly.
"""

import argparse
import io
import json
import os
import random
import re
import statistics
import sys
import time
from dataclasses import dataclass

import numpy as np
import psutil
from PIL import Image
from playwright.sync_api import Browser, Page, sync_playwright

from neatviz.networks.building import ModelBuilder
from neatviz.ui.state.links import LINK_KEY, pack_link
from tests.components.driving import ROOT, Server, button, chromium_path, click_op, settle, stage, stage_names
from tests.executor.test_clips import clip

PATIENCE_MS = 180_000
EDITS_TIMED = 20  # in each condition
KINDS = ("play", "clip", "model", *["picture"] * 7)
NO_CHARTS = {"body": "export default () => null;", "content_type": "text/javascript"}
GRAPH = """
name: Work of student{number:03}
run: {{fps: 30}}
stages:
  student{number:03}: {{op: image, width: 640, height: 480}}
  fit: {{op: resize, inputs: student{number:03}, width: 320, height: 320}}
  norm: {{op: normalize, inputs: fit}}
  net: {{op: model, inputs: norm, onnx: {model}, input_range: [0, 1]}}
  boxes: {{op: box_decode, inputs: net}}
  result: {{op: output, inputs: boxes}}
"""


@dataclass
class Student:
    number: int
    page: Page
    stages: set[str]
    faults: list[str]

    @property
    def name(self) -> str:
        return f"student{self.number:03}"

    @property
    def kind(self) -> str:
        return KINDS[self.number % len(KINDS)]

    @property
    def picture_size(self) -> tuple[int, int]:
        """The run's notes quote it, which shows whose upload the server really used."""
        return 640 + 2 * self.number, 360


def hard_graph() -> str:
    """Random tasks on four processors that share one bus, with far more budget than a job has time."""
    generator, processors = random.Random(0), ["P1", "P2", "P3", "P4"]
    stages = {
        f"t{index}": {
            "op": "task",
            "inputs": [f"t{source}" for source in generator.sample(range(index), min(index, 2))],
            "time_ms": {name: generator.randint(5, 40) for name in processors},
            "outputs": {"out": generator.randint(1, 9) * 1_000_000},
        }
        for index in range(60)
    }
    memories = [f"m{name}" for name in processors]
    platform = {
        "processors": {name: {"memories": [f"m{name}"]} for name in processors},
        "links": [{"between": memories, "gb_per_s": 1}],
    }
    return json.dumps({"strategy": "latency", "search_budget": 600, "platform": platform, "stages": stages})


def own_model(seed: int) -> bytes:
    """A detector of 10 MB, with other weights for each student, so that the server can share nothing."""
    builder, generator, tensor, heads = ModelBuilder(), np.random.default_rng(seed), "images", {}

    def convolved(source: str, shape: tuple[int, ...], output: str = "", stride: int = 1) -> str:
        weight, pads = generator.normal(0, np.prod(shape[1:]) ** -0.5, shape), [shape[2] // 2] * 4
        return builder.add("Conv", source, weight, output=output, strides=[stride] * 2, pads=pads)

    for level, (before, channels) in enumerate(((3, 16), (16, 64), (64, 160), (160, 384), (384, 512)), 1):
        tensor = builder.add("Relu", convolved(tensor, (channels, before, 3, 3), stride=2))
        for kind, size in (("box", 64), ("class", 3)) if level > 2 else ():
            heads[convolved(tensor, (size, channels, 1, 1), f"{kind}{level}")] = (
                1,
                size,
                *[320 >> level] * 2,
            )
    return builder.finish("own", {"images": (1, 3, 320, 320)}, dict(sorted(heads.items())))


def open_graph(browser: Browser, url: str, text: str, has_charts: bool = True) -> Page:
    # With storage of its own. A page that played by itself would take a core from the server.
    page = browser.new_page(viewport={"width": 1440, "height": 900}, reduced_motion="reduce")
    page.set_default_timeout(PATIENCE_MS)
    if not has_charts:
        page.route("**/PlotlyChart.*.js", lambda route: route.fulfill(**NO_CHARTS))
    page.goto(f"{url}/?{LINK_KEY}={pack_link(text)}")
    return page


def give(page: Page, holder: str, name: str, data: bytes) -> None:
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": data}
    page.locator(f'[class*="st-key-{holder}"] input[type="file"]').set_input_files(file)


def arrive(browser: Browser, url: str, number: int) -> Student:
    """Open a graph, do what this kind of student does, and run an upload."""
    model = "own.onnx" if KINDS[number % len(KINDS)] == "model" else "tiny_detector.onnx"
    page = open_graph(browser, url, GRAPH.format(number=number, model=model), number < EDITS_TIMED)
    student = Student(number, page, {f"student{number:03}", "fit", "norm", "net", "boxes", "result"}, [])
    page.on("pageerror", lambda error: student.faults.append(str(error)))
    settle(page)
    if student.kind == "play":
        page.get_by_label("Number of streams").fill("48")
        page.locator(f'.play-bar[data-offered="{48 * 200}"]').wait_for()
    if student.kind == "model":
        button(page, "open").click()
        settle(page)
        give(page, "open_panel", model, own_model(number))
        page.locator(".nv-verdict", has_text="Fits").wait_for()
        page.keyboard.press("Escape")
    settle(page)
    open_tab(page, "Run")
    picture, data = Image.effect_noise(student.picture_size, 8).convert("RGB"), io.BytesIO()
    picture.save(data, "PNG")
    if student.kind == "clip":
        frames = [np.roll(picture, 4 * index, axis=1) for index in range(100)]
        give(page, "run_upload", f"{student.name}.mp4", clip(frames))
        page.locator("video").wait_for()
    else:
        give(page, "run_upload", f"{student.name}.png", data.getvalue())
    check([student])
    return student


def open_tab(page: Page, name: str) -> None:
    page.get_by_role("tab", name=name).click()


def resident_mb(server: Server) -> tuple[float, list[float]]:
    """Of the server, and of each of its workers."""
    process = psutil.Process(server.pid)
    return process.memory_info().rss / 1e6, [each.memory_info().rss / 1e6 for each in process.children()]


def fill_the_class(browser: Browser, server: Server, count: int) -> list[Student]:
    students, added_mb, held_mb = [], [], resident_mb(server)[0]
    for number in range(count):
        students.append(arrive(browser, server.url, number))
        before_mb, held_mb = held_mb, resident_mb(server)[0]
        added_mb.append(held_mb - before_mb)
        print(
            f"{students[-1].name}, {students[-1].kind}: {added_mb[-1]:+.1f} MB, to {held_mb:.0f} MB",
            flush=True,
        )
    for kind in dict.fromkeys(KINDS):  # the first ten also load libraries
        if own := [
            mb for each, mb in zip(students, added_mb, strict=True) if each.kind == kind and each.number >= 10
        ]:
            print(
                f"A session with a {kind}: {statistics.fmean(own):.1f} MB on average, {max(own):.1f} at most"
            )
    return students


def check(students: list[Student]) -> None:
    """Everyone runs their graph on their upload, and then goes back to the waterfall."""
    for student in students:
        page = student.page
        open_tab(page, "Run")
        page.get_by_text("picture was letterboxed").wait_for()
        settle(page)
        shown = page.locator("body").inner_text() + " ".join(stage_names(page))
        findings = {
            "names": (set(re.findall(r"student\d+", shown)), {student.name}),
            "pictures": (
                re.findall(r"(\d+×\d+) picture was", shown),
                ["{}×{}".format(*student.picture_size)],
            ),
            "stages": (set(stage_names(page)), student.stages),
            "exceptions": (page.get_by_test_id("stException").all_inner_texts(), []),
        }
        student.faults += [f"{what}: {seen}" for what, (seen, own) in findings.items() if seen != own]
        open_tab(page, "Waterfall")
        page.get_by_text("One frame alone takes").wait_for()
        settle(page)


def edit(students: list[Student]) -> float:
    """Each adds a tap. Seconds from the first click until all of their pages have been planned and drawn."""
    for student in students:
        stage(student.page, "fit").click()
        settle(student.page)
    began = time.perf_counter()
    for student in students:
        student.stages.add(click_op(student.page, "tap"))
    for student in students:
        settle(student.page)
    return time.perf_counter() - began


def undo(students: list[Student]) -> None:
    """So that both conditions edit graphs of the same size."""
    for student in students:
        student.page.locator(".st-key-undo button").first.click()
        stage(student.page, "tap").wait_for(state="detached")
        student.stages.remove("tap")
        settle(student.page)


def keep_searching(page: Page) -> None:
    """The search ends at the limit on a job's time, so a long measurement starts it again."""
    again, cancel = (page.get_by_role("button", name=name) for name in ("Start again", "Cancel"))
    again.or_(cancel).first.wait_for()
    if again.count():
        again.first.click()
        cancel.wait_for()


def edit_in_turn(students: list[Student], condition: str, searcher: Page | None = None) -> float:
    """Prints the times of single edits, and gives their median."""
    times = []
    for turn in range(EDITS_TIMED):
        if searcher:
            keep_searching(searcher)
        times.append(edit(group := [students[turn % len(students)]]))
        undo(group)
    median = statistics.median(times)
    print(f"{condition}: one edit {median:.2f} s (median), {max(times):.2f} s (worst)", flush=True)
    return median


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=30, choices=range(1, 101), metavar="1..100")
    count = parser.parse_known_args()[0].students
    with Server(ROOT / "app.py") as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium_path(), args=["--disable-gpu", "--disable-quic"]
        )
        students = fill_the_class(browser, server, count)
        print(f"{count} sessions on {os.cpu_count()} cores, each with its own graph and upload")
        quiet_s = edit_in_turn(students, "Quiet server")
        searcher = open_graph(browser, server.url, hard_graph())
        busy_s = edit_in_turn(students, "During a search", searcher)
        print(f"Ratio of the medians: {busy_s / quiet_s:.2f}")
        keep_searching(searcher)
        print(f"All edit at once: {edit(students):.0f} s", flush=True)
        check(students)
        server_mb, workers_mb = resident_mb(server)
        print(
            f"At the end: the server {server_mb:.0f} MB; workers {', '.join(f'{mb:.0f}' for mb in workers_mb)} MB"
        )
        browser.close()
    faults = [f"{student.name}: {fault}" for student in students for fault in student.faults]
    print("\n".join(faults) or "No session failed, or showed another's graph or upload.")
    if faults:
        sys.exit(1)


if __name__ == "__main__":
    main()
