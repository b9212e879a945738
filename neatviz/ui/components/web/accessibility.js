// Starts what makes Streamlit's own widgets work by keyboard and screen reader, once for the page.
import { unescapeAccessibleNames } from "./accessible_names.js";
import { html } from "./dom.js";
import { keepFocusWithMenus } from "./menu_focus.js";

let started = false;

export default function ({ parentElement }) {
  // Even an empty element would cost the page a gap. The rule goes outside the shadow root, to reach it.
  parentElement.host.replaceChildren(html("style", {}, ".st-key-accessibility { display: none; }"));
  if (started) return;
  started = true;
  unescapeAccessibleNames();
  keepFocusWithMenus();
}
