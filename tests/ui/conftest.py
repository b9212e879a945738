"""One server for all of the page's browser tests, and tabs on it."""

import pytest
from playwright.sync_api import expect

from tests.components.driving import PATIENCE_S, ROOT, Server, settle

NO_CHARTS = {"body": "export default () => null;", "content_type": "text/javascript"}
expect.set_options(timeout=PATIENCE_S * 1000)


@pytest.fixture(scope="session")
def server():
    with Server(ROOT / "app.py") as running:
        yield running


@pytest.fixture
def open_page(browser, server):
    """`open_page("?sample=doorbell")` gives a tab in a browser of its own, once the editor has settled."""
    contexts, faults = [], []

    def open_tab(query="", size=(1440, 900), theme="light", wait=True, charts=False, motion=False):
        context = browser.new_context(
            viewport={"width": size[0], "height": size[1]},
            color_scheme=theme,
            reduced_motion="no-preference" if motion else "reduce",  # a page that plays keeps a core busy
        )
        context.set_default_timeout(PATIENCE_S * 1000)
        if not charts:  # compiling Plotly is most of the time that a page takes to open
            context.route("**/PlotlyChart.*.js", lambda route: route.fulfill(**NO_CHARTS))
        contexts.append(context)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.goto(f"{server.url}/{query}")
        if wait:
            settle(page)
        return page

    yield open_tab
    for context in contexts:
        for page in context.pages:
            faults += page.get_by_test_id("stException").all_inner_texts()
        context.close()
    assert not faults
