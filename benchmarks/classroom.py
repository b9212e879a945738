"""A class on one server: `python -m benchmarks.classroom [--students N]`.

Each student has a browser session, a graph and an uploaded picture of their own. They edit in turn and all at
once, first on a quiet server and then while one more session runs a search that outlasts the measurement.
It exits with status 1 if a session fails, or shows anything of another's. The browsers share the server's
cores, so the ratio says more than the times.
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

from PIL import Image
from playwright.sync_api import Browser, Page, sync_playwright

from neatviz.ui.state.links import LINK_KEY, pack_link
from tests.components.driving import ROOT, Server, chromium_path, click_op, settle, stage, stage_names

PATIENCE_MS = 180_000
EDITS_TIMED = 24  # at least, in each condition
GRAPH = """
name: Work of student{number:03}
stages:
  student{number:03}: {{op: image, width: 640, height: 480}}
  fit: {{op: resize, inputs: student{number:03}, width: 320, height: 320}}
  norm: {{op: normalize, inputs: fit}}
  net: {{op: model, inputs: norm, onnx: tiny_detector.onnx, input_range: [0, 1]}}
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
    def picture_size(self) -> tuple[int, int]:
        """The run's notes quote it, which shows whose upload the server really used."""
        return 200 + self.number, 150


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


def open_graph(browser: Browser, url: str, text: str) -> Page:
    page = browser.new_page(viewport={"width": 1440, "height": 900})  # with storage of its own
    page.set_default_timeout(PATIENCE_MS)
    page.goto(f"{url}/?{LINK_KEY}={pack_link(text)}")
    return page


def arrive(browser: Browser, url: str, number: int) -> Student:
    page = open_graph(browser, url, GRAPH.format(number=number))
    faults: list[str] = []
    page.on("pageerror", lambda error: faults.append(str(error)))
    settle(page)
    return Student(number, page, {f"student{number:03}", "fit", "norm", "net", "boxes", "result"}, faults)


def open_tab(students: list[Student], name: str) -> None:
    for student in students:
        student.page.get_by_role("tab", name=name).click()


def upload_pictures(students: list[Student]) -> None:
    open_tab(students, "Run")
    for student in students:
        data = io.BytesIO()
        Image.new("RGB", student.picture_size, "grey").save(data, "PNG")
        student.page.locator('[class*="st-key-run_upload"] input[type="file"]').set_input_files(
            {"name": f"{student.name}.png", "mimeType": "image/png", "buffer": data.getvalue()}
        )
    check(students)


def check(students: list[Student]) -> None:
    """Everyone runs their graph on their upload, and then goes back to the waterfall."""
    open_tab(students, "Run")
    for student in students:
        page = student.page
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
        page.get_by_role("tab", name="Waterfall").click()
        page.locator(".js-plotly-plot").wait_for()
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


def measure(students: list[Student], searcher: Page | None) -> tuple[list[float], float]:
    """The time of each edit made in turn, and of everyone editing at once."""
    times = []
    for group in [[student] for student in students] * -(-EDITS_TIMED // len(students)) + [students]:
        if searcher:
            keep_searching(searcher)
        times.append(edit(group))
        undo(group)
    return times[:-1], times[-1]


def describe(condition: str, in_turn: list[float], at_once_s: float) -> None:
    median, worst = statistics.median(in_turn), max(in_turn)
    print(
        f"{condition}: one edit {median:.2f} s (median), {worst:.2f} s (worst); all at once {at_once_s:.1f} s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=30, choices=range(1, 101), metavar="1..100")
    count = parser.parse_known_args()[0].students
    with Server(ROOT / "app.py") as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium_path(), args=["--disable-gpu", "--disable-quic"]
        )
        students = [arrive(browser, server.url, number) for number in range(count)]
        upload_pictures(students)
        print(f"{count} sessions on {os.cpu_count()} cores, each with its own graph and upload")
        quiet = measure(students, None)
        describe("Quiet server", *quiet)
        searcher = open_graph(browser, server.url, hard_graph())
        busy = measure(students, searcher)
        describe("During a search", *busy)
        print(f"Ratio of the medians: {statistics.median(busy[0]) / statistics.median(quiet[0]):.2f}")
        keep_searching(searcher)
        edit(students)
        check(students)
        browser.close()
    faults = [f"{student.name}: {fault}" for student in students for fault in student.faults]
    print("\n".join(faults) or "No session failed, or showed another's graph or upload.")
    if faults:
        sys.exit(1)


if __name__ == "__main__":
    main()
