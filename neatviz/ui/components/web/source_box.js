// The Source tab's text box. While it holds typing that Python has not applied, it takes no text from Python,
// which merges the two when the typing arrives. `source_box.py` is the other end.
import { html, setAttributes } from "./dom.js";
import { announceTyping } from "./typing.js";

/** Where a position in `before` lies in `after`: on the same line, if that is still there, else nearby. */
function movedPosition(position, before, after) {
  const above = before.slice(0, position).split("\n");
  const [old, lines] = [before.split("\n"), after.split("\n")];
  const row = above.length - 1;
  const shifted = row + lines.length - old.length;
  const rows = position === before.length ? [shifted] : [row, shifted];
  const found = rows.find((each) => lines[each] === old[row]) ?? Math.min(row, lines.length - 1);
  const start = lines.slice(0, found).reduce((sum, line) => sum + line.length + 1, 0);
  const atEnd = old[row] !== "" && above[row] === old[row];
  return start + (atEnd ? lines[found].length : Math.min(above[row].length, lines[found].length));
}

class SourceBox {
  #area = html("textarea", { id: "text", spellcheck: "false", autocapitalize: "off", wrap: "off" });
  #label = html("label", { for: "text" });
  #state = html("span", { role: "status" });
  #root = html("div", { class: "source" }, html("header", {}, this.#label, this.#state), this.#area);
  #base = null;
  #id = null; // of the typing that the box holds
  #applied = null; // the id in the last receipt
  #sent = null;
  #hasCursor = false;
  #scroll = [0, 0];
  #data;
  #send;

  constructor() {
    this.#area.addEventListener("input", () => {
      this.#id = crypto.getRandomValues(new Uint32Array(2)).join("-");
      this.#refresh();
    });
    this.#area.addEventListener("keydown", (event) => {
      event.stopPropagation(); // Streamlit cannot see into a component, and would take R for its own key
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) this.#apply();
    });
    this.#area.addEventListener("scroll", () => {
      this.#scroll = [this.#area.scrollLeft, this.#area.scrollTop];
    });
    this.#area.addEventListener("focus", () => (this.#hasCursor = true));
    this.#area.addEventListener("blur", () => this.#apply());
    // Only the user gives up the cursor. A remount takes it too, as does the dialog about a lost connection.
    const leave = (event) => (this.#hasCursor &&= event.composedPath().includes(this.#area));
    document.addEventListener("pointerdown", leave, { capture: true });
    document.addEventListener("focusin", (event) => event.target.closest('[role="dialog"]') || leave(event));
  }

  update({ data, parentElement, setStateValue }) {
    [this.#data, this.#send] = [data, setStateValue];
    this.#label.textContent = data.label;
    const applied = data.receipt?.applied;
    if (applied && applied.id !== this.#applied) {
      this.#applied = applied.id;
      if (this.#id !== null) this.#base = applied.text;
      if (applied.id === this.#sent?.id) this.#sent = null;
    }
    if (data.receipt && data.receipt.session !== this.#sent?.session) this.#sent = null;
    if (this.#root.parentNode !== parentElement) {
      parentElement.append(this.#root);
      this.#area.scrollTo(...this.#scroll);
    }
    if (this.#hasCursor && document.activeElement === document.body) this.#area.focus({ preventScroll: true });
    this.#refresh();
    if (!this.#area.matches(":focus")) this.#apply();
  }

  /** What Python has yet to apply, or null. */
  get #typed() {
    if (this.#id === null || (this.#area.value === this.#base && !this.#sent)) return null;
    return { id: this.#id, base: this.#base, text: this.#area.value, after: this.#applied };
  }

  #refresh() {
    const typed = this.#typed;
    if (!typed && (this.#data.receipt || this.#base === null)) this.#show(this.#data.text);
    const isBehind = this.#data.receipt && this.#data.text.replace(/\r\n?/g, "\n") !== this.#base;
    const remark = isBehind ? "Not applied yet. It will join the changes made meanwhile." : "Not applied yet";
    this.#state.textContent = typed ? remark : "";
    setAttributes(this.#root, { "data-settled": String(!this.#sent) });
    announceTyping(typed);
  }

  #show(text) {
    const { value, selectionStart, selectionEnd, scrollLeft, scrollTop } = this.#area;
    if (text !== value) {
      this.#area.value = text;
      const moved = (position) => (value ? movedPosition(position, value, this.#area.value) : 0);
      this.#area.setSelectionRange(moved(selectionStart), moved(selectionEnd));
      this.#area.scrollTo(scrollLeft, scrollTop);
    }
    [this.#base, this.#id] = [this.#area.value, null];
  }

  #apply() {
    const typed = this.#typed;
    if (!typed || !this.#data.receipt || typed.id === this.#sent?.id) return;
    this.#sent = { ...typed, session: this.#data.receipt.session };
    this.#send("typed", this.#sent);
    this.#refresh();
  }
}

/** The module outlives a remount and a server restart, and so does the box. */
const box = new SourceBox();

export default function (component) {
  box.update(component);
}
