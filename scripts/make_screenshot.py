"""Makes the pictures of the page and of a lesson again: `python -m scripts.make_screenshot`. Needs Chromium."""

from playwright.sync_api import Page, sync_playwright

from tests.components.driving import ROOT, ROUTE, Server, chromium_path, settle

IMAGES = ROOT / "docs" / "images"


def picture_the_page(page: Page, url: str) -> None:
    page.goto(url)
    settle(page)
    page.locator(f"{ROUTE} g.node", has_text="Resize").click()  # so that the inspector explains a step
    page.locator(".nv-step").wait_for()
    page.mouse.move(0, 0)
    settle(page)
    page.locator(".js-plotly-plot .point").first.wait_for(state="attached")
    page.screenshot(path=IMAGES / "page.png")


def picture_a_lesson(page: Page, url: str) -> None:
    page.goto(f"{url}/?lesson=offload&answer=1")
    page.locator("g.pickable", has_text="copy a to DEVICE").first.click()
    page.locator(".nv-sums").wait_for()
    page.mouse.move(0, 0)
    page.locator('[data-test-script-state="notRunning"]').wait_for()
    page.screenshot(path=IMAGES / "lesson.png", animations="disabled")


def main() -> None:
    with Server(ROOT / "app.py") as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path(), args=["--disable-gpu"])
        for picture in (picture_the_page, picture_a_lesson):
            page = browser.new_page(viewport={"width": 1440, "height": 900}, color_scheme="light")
            picture(page, server.url)
            page.close()
        browser.close()


if __name__ == "__main__":
    main()
