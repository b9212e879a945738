"""Play, the chip and the experiments in Chromium: on the page, and in an exported report."""

from dataclasses import replace

from playwright.sync_api import expect

import neatviz
from neatviz.render.player.replay import replay_of_route
from neatviz.simulator.history import spans
from neatviz.teaching.planning import outcome, start_position
from neatviz.teaching.reading import bundled_lesson
from tests.components.driving import ROOT, ROUTE, button, centre, drag, settle
from tests.render.test_replay import queued_cameras

BAR = ".play-bar"
PLAYER = ROOT / "neatviz" / "render" / "player" / "web"
HAS_PAINT = (
    "canvas => canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean)"
)


def simulated(name, streams):
    graph = neatviz.load(name)
    return neatviz.simulate(
        neatviz.plan(replace(graph, run=graph.run.model_copy(update={"streams": streams})))
    )


def scrub(page, share):
    before = page.locator(BAR).get_attribute("data-time")
    page.get_by_label("Simulated time").fill(str(round(2000 * share)))
    expect(page.locator(BAR)).not_to_have_attribute("data-time", before or "")
    expect(page.locator(f"{BAR}[data-time]")).to_have_attribute("data-playing", "false")
    return shown(page)


def shown(page):
    state = page.locator(BAR).evaluate("bar => ({...bar.dataset})")
    return float(state["time"]), *(int(state[name]) for name in ("offered", "delivered", "dropped"))


def counted_by(timeline, time):
    """From the runs of the last step, and the cameras' own clock."""
    delivered = sum(run.end_ns <= time for run in spans(timeline) if run.step is timeline.route.steps[-1])
    dropped = sum(int((trace.drops[:, 2] <= time).sum()) for trace in timeline.traces)
    return timeline.settings.streams * (int(time * timeline.settings.fps / 1e9) + 1), delivered, dropped


def test_plays_counts_equal_the_simulations_on_the_route_and_on_the_chip(open_page):
    page, timeline = open_page("?sample=eight_cameras", charts=True), simulated("eight_cameras", 12)
    page.get_by_label("Number of cameras").fill("12")
    expect(page.locator(".nv-verdict")).to_contain_text("Does not fit")
    # With reduced motion, it shows the fullest moment and does not play.
    expect(page.locator(BAR)).to_have_attribute("data-offered", str(timeline.frames_in))
    expect(page.locator(BAR)).to_have_attribute("data-playing", "false")
    time, *counts = scrub(page, 0.6)
    assert tuple(counts) == counted_by(timeline, time) and counts[2] > 0

    page.get_by_role("radio", name="Chip").click()
    page.locator(f"{ROUTE} g.processor").first.wait_for()
    assert scrub(page, 1)[1:] == (timeline.frames_in, timeline.frames_out, timeline.dropped)
    assert scrub(page, 0)[0] == 0
    page.get_by_role("button", name="On one event").click()
    first_end = min(run.busy_until_ns for run in spans(timeline, frames=1))
    expect(page.locator(BAR)).to_have_attribute("data-time", str(first_end))
    assert page.locator(".play-canvas").evaluate(HAS_PAINT)

    page.get_by_role("tab", name="Streams").click()
    plot = page.locator(".st-key-pipeline .nsewdrag")
    plot.scroll_into_view_if_needed()
    settle(page)
    page.mouse.click(*centre(plot))
    expect(page.locator(BAR)).not_to_have_attribute("data-time", str(first_end))
    assert abs(centre(page.locator(".nv-playhead"))[0] - centre(plot)[0]) < 2


def test_the_page_opens_moving_and_an_experiment_plays_and_can_be_taken_back(open_page):
    page = open_page(motion=True)
    expect(page.locator(BAR)).to_have_attribute("data-delivered", "4")
    page.get_by_role("button", name="Pause").click()
    expect(page.locator(BAR)).to_have_attribute("data-playing", "false")
    button(page, "try_fusion").click()
    expect(page.locator(".nv-purpose")).to_contain_text("cameras that fit 62 →")
    expect(page.locator(f"{BAR}[data-time]")).to_have_attribute("data-playing", "true")
    expect(page.locator(ROUTE)).not_to_contain_text("fused Preproc")
    button(page, "try_fusion").click()
    expect(page.locator(ROUTE)).to_contain_text("fused Preproc")


def test_dragging_a_stage_onto_a_processor_pins_it_and_one_that_cannot_run_it_says_why(open_page):
    page = open_page("?sample=doorbell")
    page.get_by_role("radio", name="Chip").click()
    resize = page.locator(f"{ROUTE} g.stage", has_text="Resize")
    cpu, neural = (page.locator(f"{ROUTE} g.processor", has_text=name) for name in ("(A65)", "(MLA)"))
    resize.wait_for()
    settle(page)
    page.mouse.move(*centre(resize))
    page.mouse.down()
    page.mouse.move(*centre(neural), steps=2)
    expect(page.locator(".dragged")).to_contain_text("Not on Neural (MLA)")
    page.mouse.up()
    drag(page, centre(resize), centre(cpu))
    expect(page.locator(ROUTE)).to_contain_text("pinned")
    with page.expect_download() as waiting:
        button(page, "download").click()
    stages = neatviz.loads(waiting.value.path().read_text()).stages
    assert {name: stage.pin for name, stage in stages.items() if stage.pin} == {"fit": "A65"}
    button(page, "undo").click()
    expect(page.locator(ROUTE)).not_to_contain_text("pinned")


def test_an_exported_report_plays_with_no_server(browser, tmp_path):
    timeline = simulated("eight_cameras", 12)
    neatviz.export(timeline, tmp_path / "report.html", view="chip")
    context, faults, requests = browser.new_context(offline=True), [], []
    page = context.new_page()
    page.on("pageerror", faults.append)
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator(f"{BAR}[data-time]")).to_have_attribute("data-playing", "true")
    expect(page.locator("g.processor").first).to_be_visible()
    page.get_by_role("button", name="route").click()
    page.get_by_role("button", name="Pause").click()
    expect(page.locator(BAR)).to_have_attribute("data-playing", "false")
    assert scrub(page, 1)[1:] == (timeline.frames_in, timeline.frames_out, timeline.dropped)
    assert page.locator(".play-canvas").evaluate(HAS_PAINT)
    context.close()
    assert not faults and len(requests) == 1


# Seconds on the screen until the first frame is out, and until `count` are.
WATCH = """async ([packed, count]) => {
    const replay = await Replay.unpack(packed);
    const outAt = [];
    for (let [time, seconds] = [0, 0]; outAt.length < count && seconds < 600; seconds += 0.05) {
        time = timeAfter(replay, time, 0.05, null);
        while (outAt.length < replay.counts(time).delivered) outAt.push(seconds);
    }
    return [outAt[0], outAt[count - 1] ?? Infinity];
}"""


def test_the_automatic_pace_starts_slowly_and_gets_through_drops_and_long_queues(browser):
    lesson, page = bundled_lesson("queues"), browser.new_page()
    for name in ("replay", "pace"):
        page.add_script_tag(content=(PLAYER / f"{name}.js").read_text("utf-8").replace("\nexport ", "\n"))
    latest = outcome(lesson, "latest", start_position(lesson)).route
    for route, count, most_s in ((latest, 200, 40), (queued_cameras(), 32, 15)):
        first_s, last_s = page.evaluate(WATCH, [replay_of_route(route, "light"), count])
        assert 2 < first_s < 3 and last_s < most_s
    page.close()
