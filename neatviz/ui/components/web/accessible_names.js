// Streamlit draws a widget's label as Markdown, but gives a screen reader its source. This undoes `text.plain` there.

const ESCAPES = /\\([!-/:-@[-`{-~])|\u2060/g;
const MAYBE_ESCAPED = '[aria-label*="\\\\"], [aria-label*="\u2060"]';

/** The name that each element was last given here, since a backslash that remains in it is the user's own. */
const unescaped = new WeakMap();

function unescapeNames() {
  for (const element of document.querySelectorAll(MAYBE_ESCAPED)) {
    const name = element.getAttribute("aria-label");
    if (name === unescaped.get(element)) continue;
    unescaped.set(element, name.replace(ESCAPES, "$1"));
    element.setAttribute("aria-label", unescaped.get(element));
  }
}

export function unescapeAccessibleNames() {
  const changes = { subtree: true, childList: true, attributeFilter: ["aria-label"] };
  new MutationObserver(unescapeNames).observe(document.body, changes);
  unescapeNames();
}
