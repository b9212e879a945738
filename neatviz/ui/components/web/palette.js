// The searchable list of ops. Focus stays in the search field, and the arrows move a highlight.
import { html, setAttributes } from "./dom.js";
import { matchingOps } from "./op_search.js";

export class Palette {
  #entries = [];
  #shown = [];
  #active = 0;
  #list = html("div", {
    class: "entries",
    id: "entries",
    role: "listbox",
    "aria-label": "Ops",
    tabindex: -1,
  });
  #search = html("input", {
    type: "text",
    placeholder: "Search stages",
    role: "combobox",
    "aria-label": "Search for a stage to add",
    "aria-controls": "entries",
    "aria-expanded": true,
    autocomplete: "off",
    spellcheck: "false",
  });
  element = html("div", { class: "palette" }, this.#search, this.#list);

  constructor({ onPress, onChoose, onLeave }) {
    Object.assign(this, { onPress, onChoose, onLeave });
    this.#search.addEventListener("input", () => this.#fill());
    this.#search.addEventListener("keydown", (event) => this.#key(event));
  }

  setEntries(entries) {
    if (JSON.stringify(entries) === JSON.stringify(this.#entries)) return;
    this.#entries = entries;
    this.#fill();
  }

  focus() {
    this.#search.focus({ preventScroll: true });
    this.#search.select();
  }

  #fill() {
    const groups = new Map();
    for (const entry of matchingOps(this.#entries, this.#search.value))
      groups.set(entry.group, [...(groups.get(entry.group) ?? []), entry]);
    this.#shown = [];
    const sections = [...groups].map(([group, entries]) =>
      html(
        "div",
        { role: "group", "aria-label": group },
        html("div", { class: "heading", "aria-hidden": true }, group),
        ...entries.map((entry) => this.#option(entry)),
      ),
    );
    this.#list.replaceChildren(...(sections.length ? sections : [html("p", {}, "No stage matches that.")]));
    this.#list.scrollTop = 0;
    this.#activate(0);
  }

  #option(entry) {
    const node = html(
      "div",
      { class: "entry", role: "option", id: `entry-${this.#shown.length}`, "data-op": entry.op },
      html("b", { title: `op: ${entry.op}` }, entry.title),
      html("span", {}, entry.summary),
    );
    node.addEventListener("pointerdown", (press) => press.button === 0 && this.onPress(press, entry));
    // A screen reader clicks without a press.
    node.addEventListener("click", (click) => click.detail === 0 && this.onChoose(entry));
    this.#shown.push({ entry, node });
    return node;
  }

  #activate(index) {
    this.#active = Math.max(0, Math.min(index, this.#shown.length - 1));
    this.#shown.forEach(({ node }, at) => setAttributes(node, { "aria-selected": at === this.#active }));
    setAttributes(this.#search, { "aria-activedescendant": this.#shown[this.#active]?.node.id });
  }

  #key(event) {
    if (event.isComposing) return;
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      this.#activate(this.#active + (event.key === "ArrowDown" ? 1 : -1));
      this.#shown[this.#active]?.node.scrollIntoView({ block: "nearest" });
    } else if (event.key === "Enter" || event.key === "Escape") {
      if (event.key === "Escape") this.onLeave();
      else if (this.#shown.length) this.onChoose(this.#shown[this.#active].entry);
      if (this.#search.value) {
        this.#search.value = "";
        this.#fill();
      }
    } else return;
    event.preventDefault();
  }
}
