// The keys that a presenter's clicker sends. A control keeps the keys that it uses, unless only a click focused it.

const CLICKER_MOVES = {
  PageDown: 1,
  ArrowRight: 1,
  ArrowDown: 1,
  " ": 1,
  PageUp: -1,
  ArrowLeft: -1,
  ArrowUp: -1,
};
const BLANKING_KEYS = ["b", "B", "."];

function keepsKey(control, key, wasClicked) {
  const isPageKey = key.startsWith("Page");
  const is = (selector) => control.matches?.(selector);
  if (
    is('textarea, select, [aria-expanded="true"]') ||
    control.closest?.('[role="dialog"], [role="listbox"]')
  )
    return true;
  if (is('input[type="range"], [role="slider"]'))
    return key.startsWith("Arrow") || (isPageKey && !wasClicked);
  if (is('input:not([type="radio"], [type="checkbox"])')) return !isPageKey;
  if (wasClicked || isPageKey) return false;
  if (is('input, [role="radio"], [role="radiogroup"] *')) return key === " " || key.startsWith("Arrow");
  if (is("pre")) return key.startsWith("Arrow"); // they scroll it
  return key === " " && is("button, summary");
}

/** Calls `move(1)` or `move(-1)` for each press, while `isOn()`. */
export function listenToClicker(isOn, move) {
  const blank = document.createElement("div");
  blank.className = "nv-blank";
  blank.style.cssText = "position: fixed; inset: 0; z-index: 2147483647; background: #000";
  blank.onclick = () => blank.remove();
  let wasClicked = false;
  let taken = null;
  const listen = (type, handler) => window.addEventListener(type, handler, { capture: true });
  const take = (event) => {
    event.preventDefault();
    event.stopPropagation();
  };
  listen("pointerdown", () => (wasClicked = true));
  listen("keydown", (event) => {
    const { key } = event;
    if (key === "Tab") wasClicked = false;
    if (!isOn() || event.ctrlKey || event.metaKey || event.altKey) return;
    const isOurs = key in CLICKER_MOVES || BLANKING_KEYS.includes(key);
    if (!blank.isConnected && (!isOurs || keepsKey(event.composedPath()[0], key, wasClicked))) return;
    take(event);
    taken = key;
    if (event.repeat) return; // a button that is held down must not run through the answers
    if (blank.isConnected) blank.remove();
    else if (BLANKING_KEYS.includes(key)) document.body.append(blank);
    else move(CLICKER_MOVES[key] * (key === " " && event.shiftKey ? -1 : 1));
  });
  listen("keyup", (event) => {
    if (event.key === taken) take(event); // a button acts when the space bar is let go
    taken = null;
  });
}
