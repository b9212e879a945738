// What surrounds both the canvas and the route: the panel, its toolbar, help, maximising and the view's keys.
import { html, icon, setAttributes } from "./dom.js";
import { ARROWS } from "./geometry.js";
import { arrowsWithin } from "./toolbar_keys.js";
import { Viewport } from "./viewport.js";

const ZOOM_STEP = 1.25;
const PAN_STEP_PX = 80;
const BORDERS_PX = 2;
const VIEW_HELP = [
  ["Drag, Alt+arrows", "Pan"],
  ["Ctrl+wheel, + −", "Zoom"],
  ["F", "Fit; again to see it all"],
  ["M", "Maximise or restore"],
];

export class Frame {
  #focused = null;
  #tallest;

  /**
   * `title` is [name, meaning]. `tools` are [name, label, action], and `help` is [keys, meaning]; both come
   * before the frame's own. `tallest` is the CSS height up to which the panel grows to hold its content.
   */
  constructor({ kind, title, label, sidebar, footer, tools = [], help, tallest, onResize }) {
    [this.#tallest, this.footer] = [tallest, footer];
    this.title = html("div", { class: "title" });
    this.setTitle(title);
    this.world = html("div", { class: "world" });
    this.area = html(
      "div",
      { class: "area", tabindex: 0, role: "application", "aria-label": label },
      this.world,
      this.title,
    );
    this.view = new Viewport(this.area, this.world);
    this.help = html(
      "dl",
      { class: "help", hidden: "", "aria-label": "Keys" },
      ...[...help, ...VIEW_HELP].map(([keys, meaning]) =>
        html("div", {}, html("dt", {}, keys), html("dd", {}, meaning)),
      ),
    );
    this.buttons = {};
    const toolbar = html(
      "div",
      { class: "toolbar", role: "toolbar", "aria-orientation": "vertical", "aria-label": "Tools" },
      this.#button("maximise", "Maximise (M)", () => this.#maximise(!this.view.alone)),
      this.#button("zoom-in", "Zoom in (+)", () => this.view.zoomBy(ZOOM_STEP)),
      this.#button("zoom-out", "Zoom out (−)", () => this.view.zoomBy(1 / ZOOM_STEP)),
      this.#button("fit", "Fit; again to see it all (F)", () => this.view.toggleFit()),
      ...tools.map((tool) => this.#button(...tool)),
      this.#button("help", "Keys and gestures (?)", () => this.#showHelp(this.help.hidden)),
    );
    arrowsWithin(toolbar);
    this.speech = html("div", { class: "speech", "aria-live": "polite" });
    const main = html("div", { class: "main" }, sidebar, this.area, toolbar, this.help);
    this.panel = html("div", { class: "panel" }, main, footer, this.speech);
    this.root = html("div", { class: "frame", "data-component": kind }, this.panel);

    this.root.addEventListener("keydown", (event) => this.#key(event));
    // Streamlit's own shortcuts listen on the document, and cannot see that focus is in a field of ours.
    for (const type of ["keydown", "keyup", "keypress"])
      this.root.addEventListener(type, (e) => e.stopPropagation());
    this.area.addEventListener("pointerdown", () => this.#showHelp(false));
    this.root.addEventListener("focusin", (event) => (this.#focused = event.target));
    // Focus that was lost to a remount is given back; focus that the user took away is not.
    const stillOurs = () => !this.root.isConnected || this.root.matches(":focus-within");
    this.root.addEventListener("focusout", () => queueMicrotask(() => stillOurs() || (this.#focused = null)));
    new ResizeObserver(() => this.area.clientWidth && onResize()).observe(this.area);
  }

  /** Streamlit may remount a component at any time; the same elements then move to the new parent. */
  attach(parent, heightPx) {
    this.root.style.height = heightPx ? `${heightPx}px` : "";
    // An update can arrive late, for a parent that has since left the page.
    if (this.root.parentNode === parent || (this.root.isConnected && !parent.isConnected)) return;
    parent.append(this.root);
    if (this.view.alone) this.panel.showPopover();
    if (document.activeElement === document.body) this.#focused?.focus({ preventScroll: true });
  }

  /** Make room for the content, unless the page has set a height, and fit the view to it. */
  fit() {
    const around = BORDERS_PX + (this.footer?.offsetHeight ?? 0);
    const wanted = `min(${Math.ceil(this.view.heightNeeded) + around}px, ${this.#tallest})`;
    this.root.style.minHeight = this.root.style.height ? "" : wanted;
    this.view.fit();
  }

  setTitle([name, meaning]) {
    this.title.replaceChildren(html("b", {}, name), html("span", {}, meaning));
  }

  focus() {
    this.area.focus({ preventScroll: true });
  }

  /** Tell a screen reader. */
  announce(text) {
    this.speech.textContent = text;
  }

  /** Unlike `disabled`, this leaves the keyboard's focus where it is. */
  enable(name, enabled) {
    setAttributes(this.buttons[name], { "aria-disabled": !enabled });
  }

  #button(name, label, action) {
    const button = html(
      "button",
      { type: "button", "data-tool": name, title: label, "aria-label": label },
      icon(name),
    );
    button.addEventListener("click", () => button.hasAttribute("aria-disabled") || action());
    return (this.buttons[name] = button);
  }

  #maximise(on) {
    // A popover is drawn above all of Streamlit's layers, yet still inherits the theme.
    setAttributes(this.panel, { popover: on && "manual" });
    if (on) this.panel.showPopover();
    Object.assign(this.view, { alone: on, following: true });
    const label = on ? "Restore (M)" : "Maximise (M)";
    setAttributes(this.buttons.maximise, { title: label, "aria-label": label });
    this.buttons.maximise.replaceChildren(icon(on ? "restore" : "maximise"));
    this.focus();
  }

  #showHelp(on) {
    this.help.hidden = !on;
    this.buttons.help.setAttribute("aria-expanded", on);
  }

  #key(event) {
    if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.target.matches("input, select")) return;
    const tool = { "+": "zoom-in", "=": "zoom-in", "-": "zoom-out", f: "fit", m: "maximise", "?": "help" }[
      event.key.toLowerCase()
    ];
    if (event.altKey && ARROWS[event.key])
      this.view.panBy(...ARROWS[event.key].map((step) => -step * PAN_STEP_PX));
    else if (event.key === "Escape" && !this.help.hidden) this.#showHelp(false);
    else if (event.key === "Escape" && this.view.alone) this.#maximise(false);
    else if (tool && !event.altKey) this.buttons[tool].click();
    else return;
    event.preventDefault();
  }
}
