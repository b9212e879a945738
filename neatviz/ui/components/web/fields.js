// Keeps the cursor and the typing in Streamlit's fields, which hold them only until they are drawn anew.
//
// A field is known by its key, without the version that `widgets.bound` adds. One whose key begins with "kept-"
// also gets its text back when it returns to the page, even after a reload, until a "discard-" button is used.
import { attempt, keyClass } from "./dom.js";

const FIELD = ":is(.stTextInput, .stNumberInput, .stSelectbox) input, .stTextArea textarea";
const LOOK_MS = 40;

const fieldName = (field) => keyClass(field)?.replace(/-\d{16,}$/, "");
const keptSlot = (name) => `neatviz:${name}`;

/** The field that has the cursor, or had it when it left the page, and whether its text is still unsent. */
let cursor = null;
const returned = new WeakSet();

/** React ignores a plain assignment. */
function typeInto(field, text) {
  Object.getOwnPropertyDescriptor(Object.getPrototypeOf(field), "value").set.call(field, text);
  field.dispatchEvent(new Event("input", { bubbles: true }));
}

function reopenList(old, field) {
  const press = () => field.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowDown", bubbles: true }));
  if (old.getAttribute("aria-expanded") === "true") setTimeout(press);
}

function followCursor() {
  if (!cursor || cursor.field.isConnected || document.activeElement !== document.body) return;
  const { field: old, name, isUnsent } = cursor;
  const field = [...document.querySelectorAll(FIELD)].find((each) => fieldName(each) === name);
  if (!field) return;
  field.focus({ preventScroll: true });
  if (old.matches('[role="combobox"]')) return reopenList(old, field);
  if (isUnsent) typeInto(field, old.value);
  if (old.selectionStart !== null && field.selectionStart !== null && field.value === old.value)
    field.setSelectionRange(old.selectionStart, old.selectionEnd);
}

/** Streamlit writes its own text into a new field at some later moment, so this looks for as long as it is shown. */
async function holdKeptText(field) {
  const pause = () => new Promise((resolve) => setTimeout(resolve, LOOK_MS));
  for (await pause(); field.isConnected; await pause()) {
    const text = attempt(() => sessionStorage.getItem(keptSlot(fieldName(field))));
    if (typeof text !== "string" || text === field.value) continue;
    typeInto(field, text);
    await pause();
    field.dispatchEvent(new FocusEvent("focusout", { bubbles: true })); // leaving a field is what sends its text
  }
}

function returnKeptTexts() {
  for (const field of document.querySelectorAll('[class*="st-key-kept-"] textarea')) {
    if (returned.has(field)) continue;
    returned.add(field);
    holdKeptText(field);
  }
}

export function keepTypingInFields() {
  const listen = (type, handler) => document.addEventListener(type, handler, { capture: true });
  listen("focusin", ({ target }) => {
    const name = target.matches?.(FIELD) && fieldName(target);
    if (target !== cursor?.field) cursor = name ? { field: target, name, isUnsent: false } : null;
  });
  listen("focusout", ({ target }) =>
    // Chromium also reports a field that is being removed, and that one is still connected here.
    setTimeout(() => {
      if (target === cursor?.field && target.isConnected && !target.matches(":focus")) cursor = null;
    }),
  );
  listen("pointerdown", () => {
    if (!cursor?.field.isConnected) cursor = null;
  });
  listen("keydown", ({ target, key }) => {
    if (target === cursor?.field && key === "Enter" && target.matches("input")) cursor.isUnsent = false;
  });
  listen("input", ({ target }) => {
    if (target === cursor?.field) cursor.isUnsent = true;
    const name = target.matches?.(FIELD) && fieldName(target);
    if (name && name.startsWith("st-key-kept-"))
      attempt(() => sessionStorage.setItem(keptSlot(name), target.value));
  });
  listen("click", ({ target }) => {
    const name = target.closest?.("button") && keyClass(target);
    if (name?.startsWith("st-key-discard-"))
      attempt(() => sessionStorage.removeItem(keptSlot(name.replace("discard-", "kept-"))));
  });
  new MutationObserver(() => {
    followCursor();
    returnKeptTexts();
  }).observe(document.body, { childList: true, subtree: true });
}
