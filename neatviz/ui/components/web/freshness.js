// The entry point of what keeps the whole page in step with its user. `freshness.py` is the other end.
import { holdDownloads } from "./downloads.js";
import { keepTypingInFields } from "./fields.js";
import { watchTheme } from "./theme.js";

let page;
let theme;
let reportedTheme;

function roundTrip() {
  const asked = Date.now();
  page.setStateValue("asked", asked);
  return () => page.data.answered >= asked;
}

function reportTheme() {
  if (theme === page.data.theme) reportedTheme = null;
  else if (theme !== reportedTheme) {
    reportedTheme = theme;
    roundTrip(); // every message tells Python the theme
  }
}

/** Streamlit may not run the page after a server restart, and the first edit would then meet a new session. */
function runOnReconnecting() {
  const app = document.querySelector(".stApp");
  const run = () => app.dataset.testConnectionState === "CONNECTED" && roundTrip();
  new MutationObserver(run).observe(app, { attributeFilter: ["data-test-connection-state"] });
}

export default function (component) {
  const isFirst = !page;
  page = component;
  if (!isFirst) return reportTheme();
  keepTypingInFields();
  holdDownloads(roundTrip);
  runOnReconnecting();
  watchTheme((seen) => {
    theme = seen;
    reportTheme();
  });
}
