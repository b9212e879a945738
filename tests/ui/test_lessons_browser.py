"""The lessons in Chromium, worked as a lecturer and a student would."""

import re

from playwright.sync_api import expect

from neatviz.teaching.planning import start_position, tell
from neatviz.teaching.reading import bundled_lesson, lesson_paths
from tests.components.driving import settle, stage_names
from tests.lessons.texts import SMALL, changed

expect.set_options(timeout=30_000)


def press(page, key):
    page.locator(f".st-key-{key} button:visible").first.click()


def open_link(page):
    press(page, "lesson_link")
    page.goto(page.locator(".st-key-lesson_link_panel code").inner_text())


def test_each_lesson_hides_its_answer_until_asked_and_fits_a_projector(open_page):
    page = open_page("?lesson=1&present=1", size=(1280, 720), theme="dark", wait=False)
    for number, name in enumerate(lesson_paths(), 1):
        lesson = bundled_lesson(name)
        telling = tell(lesson, start_position(lesson))
        expect(page.locator(".nv-question")).to_have_text(telling.question)
        expect(page.locator(".nv-answer")).to_have_count(0)
        press(page, "lesson_reveal")
        expect(page.locator(".nv-answer p")).to_have_text(telling.answer.splitlines())
        expect(page.locator(".nv-answer")).to_be_in_viewport(ratio=0.99)
        expect(page.locator("#picture svg, #playing")).to_be_in_viewport(ratio=0.99)
        if number < len(lesson_paths()):
            press(page, "lesson_next")


def test_from_the_list_to_a_bar_a_link_and_the_editor(open_page):
    page = open_page("?lesson=gone", wait=False)
    expect(page.locator(".nv-warning")).to_contain_text("There is no lesson 'gone'")
    press(page, "lesson_card_offload")
    press(page, "lesson_reveal")
    page.locator("g.pickable", has_text="copy a to DEVICE").first.click()
    expect(page.locator(".nv-sums")).to_contain_text("4.19 MB ÷ 12.3 GB/s = 0.341 ms")
    page.get_by_role("slider").press("ArrowRight")
    expect(page.locator(".nv-sums")).to_contain_text("16.8 MB ÷ 12.3 GB/s = 1.36 ms")
    open_link(page)
    expect(page.locator(".nv-question")).to_contain_text("2,048×2,048")
    expect(page.locator(".nv-answer")).to_have_count(0)
    press(page, "lesson_reveal")
    press(page, "lesson_editor")
    page.get_by_role("button", name="Multiply on the GPU").click()
    settle(page)
    assert stage_names(page) == ["a", "b", "work", "result"]
    page.get_by_role("tab", name="GPU").click()
    expect(page.locator(".tab-stats")).to_contain_text("16,384")  # 2,048² threads in blocks of 256


def test_a_students_link_holds_their_pins(open_page):
    page = open_page("?lesson=beat_the_planner", wait=False)
    # Streamlit overwrites a click that comes before a new widget is first painted, sooner than anyone can see it.
    page.locator(".st-key-lesson_pins button").last.hover()
    page.locator('[data-test-script-state="notRunning"] #picture svg').wait_for()
    for index in range(4):
        page.locator(".st-key-lesson_pins").get_by_text("GPU").nth(index).click()
    expect(page.locator(".nv-question")).to_contain_text("You have matched it.")
    open_link(page)
    expect(page.locator(".nv-question")).to_contain_text("You have matched it.")


def test_a_lecturer_uploads_mends_and_shares_a_lesson(open_page):
    page = open_page("?lesson=offload", wait=False)
    press(page, "lesson_file")
    faulty = "\ufeff" + changed("{size}", "{sise}").replace("\n", "\r\n")
    upload = {"name": "mine.yaml", "mimeType": "application/yaml", "buffer": faulty.encode()}
    page.locator("input[type=file]").set_input_files(upload)
    expect(page.locator(".nv-error")).to_contain_text("line 4: There is no control 'sise'")
    mended = SMALL.replace("Adding", "<i>Mine</i>")
    page.locator(".st-key-lesson_status textarea").fill(mended)
    press(page, "lesson_submit")
    expect(page.locator(".nv-question")).to_be_visible()
    open_link(page)
    expect(page.locator(".nv-title")).to_have_text("<i>Mine</i>")
    press(page, "lesson_file")
    with page.expect_download() as download:
        press(page, "lesson_download")
    assert download.value.path().read_text(encoding="utf-8") == mended


def test_a_guess_meets_the_answer_and_a_clicker_loses_no_press(open_page):
    page = open_page("?lesson=mla_contracts&present=1", size=(1280, 720), wait=False)
    result = page.locator(".nv-guess-result")
    page.get_by_label("How many bytes").press_sequentially("3.1 MB")  # its space is the field's
    press(page, "lesson_reveal")
    expect(result).to_have_text(
        "Your guess: 3.1 MB Answer: 786 kB ✗ 3.9 times too high"
    )  # 512 × 512 × 3 bytes
    page.get_by_role("slider").press("ArrowRight")
    expect(result).to_have_text("Your guess: 3.1 MB Answer: 1,229 kB You guessed at other settings")
    # Past two more pictures and the explanation, to the next question, its answer, two pictures, and one back.
    for key in ["PageDown"] * 7 + ["PageUp"]:
        page.keyboard.press(key)
    expect(page).to_have_url(re.compile("lesson=offload.*picture=six_steps"))
    expect(page.locator("#picture")).to_contain_text("Choose the device")
    expect(result).to_have_count(0)
    height = page.locator("#picture svg").bounding_box()["height"]
    page.locator("g.pickable").nth(2).click()
    expect(page.locator(".nv-sums")).to_be_in_viewport(ratio=0.99)
    assert page.locator("#picture svg").bounding_box()["height"] == height > 328
    for key in ("Space", "ArrowRight", "ArrowDown"):
        page.keyboard.press(key)
    expect(page.locator(".nv-listing .host")).to_contain_text("clEnqueueWriteBuffer")
    page.keyboard.press("b")
    expect(page.locator(".nv-blank")).to_be_in_viewport()


def test_a_lessons_html_file_works_with_no_server(open_page, tmp_path):
    page = open_page("?lesson=queues&set.work=75", wait=False)
    press(page, "lesson_file")
    press(page, "lesson_make_html")
    with page.expect_download() as download:
        press(page, "lesson_download_html")
    download.value.save_as(path := tmp_path / download.value.suggested_filename)
    page.goto(path.as_uri())
    page.context.set_offline(True)
    expect(page.locator(".nv-question")).to_contain_text("75 ms")
    expect(page.locator(".nv-answer")).to_have_count(0)
    page.locator("#guess input").fill("12,5 s")
    page.keyboard.press("PageDown")
    # The last of 300 frames is due at 299/30 s, and done after 300 turns of 75 ms.
    expect(page.locator(".nv-guess-result")).to_contain_text("Answer: 12,533 ms ✓ Spot on")
    page.get_by_role("slider").first.press("Home")
    page.get_by_role("slider").nth(1).press("End")
    lesson = bundled_lesson("queues")
    telling = tell(lesson, start_position(lesson).moved("work", 20).moved("depth", 8))
    expect(page.locator(".nv-answer p")).to_have_text(telling.answer.splitlines())
    expect(page.locator("#playing .counts")).to_contain_text("0 dropped")
    page.get_by_role("button", name="Each frame").click()
    expect(page.locator("#picture")).to_contain_text("up to 20 ms, 0 dropped")
    page.get_by_role("button", name="Why").click()
    expect(page.locator(".nv-explanation p")).to_have_text(telling.explanation.splitlines())
