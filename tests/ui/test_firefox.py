"""A short visit to the page in the system's Firefox, which Playwright cannot drive but Marionette can."""

import json
import os
import re
import shutil
import socket
import subprocess

import pytest
from marionette_driver import By, Wait, errors
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from tests.components.driving import PATIENCE_S

# Firefox's own background requests: updates, telemetry, remote settings, and probes of the network.
OFFLINE = {
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.region.network.url": "",
    "browser.safebrowsing.update.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.blocklist.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,  # whatever else asks can then reach no named host
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}


@pytest.fixture
def firefox(tmp_path):
    path = shutil.which("firefox-esr") or shutil.which("firefox")
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Firefox on PATH")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    preferences = OFFLINE | {"marionette.port": port}
    lines = (f"user_pref({json.dumps(key)}, {json.dumps(value)});\n" for key, value in preferences.items())
    (tmp_path / "user.js").write_text("".join(lines))
    command = [path, "--headless", "--marionette", "--no-remote", "--profile", tmp_path]
    # Without the last of these, Firefox ignores the settings server above.
    environment = os.environ | {"HOME": str(tmp_path), "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}
    with subprocess.Popen(command, env=environment) as process:
        try:
            browser = Marionette("127.0.0.1", port)
            browser.start_session(timeout=PATIENCE_S)
            browser.set_window_rect(width=1440, height=1000)
            yield browser
            browser.delete_session()
        finally:
            process.terminate()


def wait_for(browser, selector, text=""):
    """The first element whose text matches, in the page or in a component's shadow root."""

    def find(_):
        found = browser.execute_script(
            """const roots = [...document.querySelectorAll("*")].flatMap(each => each.shadowRoot ?? []);
            return [document, ...roots].flatMap(root => [...root.querySelectorAll(arguments[0])]);""",
            [selector],
        )
        return next((each for each in found if re.search(text, each.get_property("textContent"))), None)

    patience = Wait(browser, PATIENCE_S, 0.2, ignored_exceptions=errors.StaleElementException)
    return patience.until(find, message=f"nothing matches {selector} with the text {text!r}")


def test_the_page_plans_takes_an_edit_and_keeps_it(server, firefox):
    firefox.navigate(server.url)
    wait_for(firefox, ".nv-verdict", r"\b4 of at most")
    wait_for(firefox, "g.node", "MLA")
    wait_for(firefox, ".js-plotly-plot .point path")

    streams = wait_for(firefox, '.st-key-inspector input[aria-label="Cameras"]')
    streams.click()
    streams.send_keys(Keys.END, Keys.BACK_SPACE, "7", Keys.ENTER)
    wait_for(firefox, ".nv-verdict", r"\b7 of at most")

    wait_for(firefox, '[data-stage="net"]').click()
    wait_for(firefox, "g.node[data-selected]", "MLA")
    wait_for(firefox, '.nv-step[data-step="net"]')

    firefox.refresh()
    wait_for(firefox, ".nv-verdict", r"\b7 of at most")
    assert not firefox.find_elements(By.CSS_SELECTOR, '[data-testid="stException"]')
