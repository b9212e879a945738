// Holds a click on any download button until Python has seen every edit before it, and has drawn the button
// again. The file is otherwise that of the last run, and lacks what was typed just before the click.
import { keyClass, setAttributes, streamlitIsRunning } from "./dom.js";

const BUTTON = ".stDownloadButton button";
const POLL_MS = 25;

/** A component is unsettled while it has edits that Python has not acknowledged. */
function componentsAreSettled() {
  return ![...document.querySelectorAll(".stBidiComponent, .stBidiComponent *")].some((host) =>
    host.shadowRoot?.querySelector('[data-settled="false"]'),
  );
}

/** `roundTrip()` starts a run, and returns a function that says whether its answer has come. */
export function holdDownloads(roundTrip) {
  const held = new Set();
  let released = null;

  async function hold(clicked) {
    const key = keyClass(clicked);
    const find = () =>
      clicked.isConnected ? clicked : key && document.querySelector(`.${CSS.escape(key)} ${BUTTON}`);
    const isFresh = (button) => button && !button.disabled && !button.closest('[data-stale="true"]');
    const pause = () => new Promise((resolve) => setTimeout(resolve, POLL_MS));
    held.add(clicked);
    setAttributes(clicked, { "aria-busy": true });
    await pause(); // a field sends its value just after it is left
    const isAnswered = roundTrip();
    const isReady = () => (find() ? isFresh(find()) : !streamlitIsRunning());
    while (!(isAnswered() && componentsAreSettled() && isReady())) await pause();
    setAttributes(clicked, { "aria-busy": null });
    held.delete(clicked);
    released = find();
    released?.click();
    released = null;
  }

  document.addEventListener(
    "click",
    (event) => {
      const button = event.target.closest?.(BUTTON);
      if (!button || button === released) return;
      event.stopPropagation();
      if (document.activeElement !== button) document.activeElement?.blur();
      if (!held.has(button)) hold(button);
    },
    { capture: true },
  );
}
