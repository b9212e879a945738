// Small helpers for making elements and following drags. Text only ever enters the page as text nodes.

const DRAG_THRESHOLD_PX = 4;

export function streamlitIsRunning() {
  return document.querySelector('[data-test-script-state="running"]') !== null;
}

/** The action's result, or undefined: any use of storage throws where it is full or switched off. */
export function attempt(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** The class that Streamlit makes of the key of the widget that holds `node`. */
export function keyClass(node) {
  const classes = node.closest(".stElementContainer")?.classList ?? [];
  return [...classes].find((name) => name.startsWith("st-key-"));
}

/** Set attributes; null, undefined and false remove one. */
export function setAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === null || value === undefined || value === false) node.removeAttribute(name);
    else if (node.getAttribute(name) !== String(value)) node.setAttribute(name, value);
  }
  return node;
}

function filled(node, attributes, children) {
  node.append(...children.filter(Boolean));
  return setAttributes(node, attributes);
}

export function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

const ICONS = {
  undo: "M5.5 3 2.5 6l3 3M2.5 6H10a3.5 3.5 0 0 1 0 7H7",
  redo: "m10.5 3 3 3-3 3M13.5 6H6a3.5 3.5 0 0 0 0 7h3",
  "zoom-in": "M8 3v10M3 8h10",
  "zoom-out": "M3 8h10",
  fit: "M2 5.5V2.5h3M11 2.5h3v3M14 10.5v3h-3M5 13.5H2v-3M5.5 6.5h5v3h-5z",
  tidy: "M2 2.5h4.5v4H2zM9.5 2.5H14v4H9.5zM2 9.5h4.5v4H2zM9.5 9.5H14v4H9.5z",
  remove: "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.6 9h6.8l.6-9",
  maximise: "M9.5 2.5h4v4M13.5 2.5 9.2 6.8M6.5 13.5h-4v-4M2.5 13.5l4.3-4.3",
  restore: "M13.5 6.5h-4v-4M9.5 6.5 14 2M2.5 9.5h4v4M6.5 9.5 2 14",
  help: "M5.3 5.6A2.7 2.7 0 1 1 9.2 8C8.4 8.4 8 8.9 8 10M8 13v.1",
  pin: "M5.5 2h5M6.5 2v4.5L4 9.5h8l-2.5-3V2M8 9.5V14",
};

export function icon(name) {
  return svg(
    "svg",
    { class: "icon", viewBox: "0 0 16 16", "aria-hidden": true },
    svg("path", { d: ICONS[name] }),
  );
}

/** Follow a press. It ends in `click` if it hardly moved, else in `drop`; `end` runs first, even on Escape. */
export function followDrag(press, { move, drop, click, end }) {
  const listening = new AbortController();
  const listen = (type, handler) =>
    window.addEventListener(type, handler, { signal: listening.signal, capture: true });
  const finish = () => {
    listening.abort();
    end?.();
  };
  let moved = false;
  listen("pointermove", (event) => {
    moved ||= Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) > DRAG_THRESHOLD_PX;
    if (moved) move(event);
  });
  listen("pointerup", (event) => {
    finish();
    (moved ? drop : click)?.(event);
  });
  listen("pointercancel", finish);
  listen("keydown", (event) => {
    if (event.key !== "Escape") return;
    event.stopPropagation();
    finish();
  });
}
