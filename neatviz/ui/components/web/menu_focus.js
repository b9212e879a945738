// Streamlit puts an open menu at the very end of the page. Here Tab goes round the menu and its button instead,
// and the focus returns to the button when the menu closes.

const MENU = '[data-testid="stPopoverBody"]';
const MENU_BUTTON = '[data-testid="stPopoverButton"]';
const CONTROLS = "a[href], button, input, select, summary, textarea, [tabindex]";

/** The button of the menu that holds the focus. */
let opener = null;

function openButton() {
  return document.querySelector(`${MENU_BUTTON}[aria-expanded="true"]`);
}

function tabStops(menu) {
  // While the focus is elsewhere, Streamlit sets each control's own tabindex aside in `data-tabindex`.
  const isStop = (each) =>
    Number(each.dataset.tabindex ?? each.tabIndex) >= 0 &&
    !each.disabled &&
    each.checkVisibility({ visibilityProperty: true });
  return [...menu.querySelectorAll(CONTROLS)].filter(isStop);
}

function tabRound(event) {
  const menu = event.key === "Tab" && document.querySelector(MENU);
  if (!menu) return;
  const [button, stops] = [openButton(), tabStops(menu)];
  if (event.shiftKey) stops.reverse();
  const next = event.target === button ? stops[0] : event.target === stops.at(-1) ? button : null;
  if (!next) return;
  event.preventDefault();
  next.focus();
}

function returnFocus() {
  if (!opener || document.querySelector(MENU)) return;
  if (document.activeElement === document.body) opener.focus({ preventScroll: true });
  opener = null;
}

export function keepFocusWithMenus() {
  document.addEventListener("keydown", tabRound, { capture: true });
  document.addEventListener("focusin", ({ target }) => (opener = target.closest(MENU) && openButton()));
  new MutationObserver(returnFocus).observe(document.body, { subtree: true, childList: true });
}
