"""Makes the README's picture of the page again: `python -m scripts.make_screenshot`. Needs Chromium."""

from playwright.sync_api import sync_playwright

from tests.components.driving import ROOT, ROUTE, Server, chromium_path, settle


def main() -> None:
    with Server(ROOT / "app.py") as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path(), args=["--disable-gpu"])
        page = browser.new_page(viewport={"width": 1440, "height": 900}, color_scheme="light")
        page.goto(server.url)
        settle(page)
        page.locator(f"{ROUTE} g.node", has_text="Resize").click()  # so that the inspector explains a step
        page.locator(".nv-step").wait_for()
        page.mouse.move(0, 0)
        settle(page)
        page.locator(".js-plotly-plot .point").first.wait_for(state="attached")
        page.screenshot(path=ROOT / "docs" / "images" / "page.png")
        browser.close()


if __name__ == "__main__":
    main()
