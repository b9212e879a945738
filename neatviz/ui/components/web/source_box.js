// Source. While it holds typing that Python has not applied, it takes no text from Python, which merges the
// two when the typing arrives. `source_box.py` is the other end.
import { html, setAttributes } from "./dom.js";
import { SourceEditor } from "./source_editor.js";
import { announceTyping } from "./typing.js";

const PAUSE_MS = 450;
const HINT = "Type or paste: a graph file, a gst-launch line, or camera -> resize -> model -> output";
const LINE_HINT = "Ctrl+Enter, or a click elsewhere, turns this line into a graph file.";
const NOT_LOADED = "The editor could not be fetched. Check that neatviz is still running, and reload the page.";

const newId = () => crypto.getRandomValues(new Uint32Array(2)).join("-");
const asHeld = (text) => text.replace(/\r\n?/g, "\n");

class SourceBox {
  #holder = html("div", { class: "holder" });
  #jump = html("button", { type: "button", class: "jump", hidden: "" });
  #remark = html("p", { id: "remark" });
  #discard = html("button", { type: "button", hidden: "" }, "Discard this text");
  #speech = html("div", { class: "speech", role: "status" });
  #root = html(
    "div",
    { class: "source", "data-settled": "false" },
    html("header", {}, html("b", {}, "Graph"), "the stages that you write"),
    this.#holder,
    html("footer", {}, this.#jump, this.#remark, this.#discard),
    this.#speech,
  );
  #editor = null; // until the library has arrived
  #isLoading = false;
  #base = null;
  #id = null; // of the typing that the box holds
  #spell = newId();
  #isByHand = false; // the last edit was no paste, and the user may be about to go on
  #applied = null; // the id in the last receipt
  #sent = null;
  #pause;
  #hasCursor = false;
  #selected = "";
  #data;
  #send;

  constructor() {
    // Streamlit cannot see into a component, and would take R for its own key.
    for (const type of ["keydown", "keyup", "keypress"])
      this.#root.addEventListener(type, (event) => event.stopPropagation());
    this.#holder.addEventListener("focusin", () => (this.#hasCursor = true));
    // A remount takes the focus in the middle of an update, so this waits for that to end.
    this.#holder.addEventListener("focusout", () => queueMicrotask(() => this.#leave()));
    // Only the user gives up the cursor. A remount takes it too, as does the dialog about a lost connection.
    const leave = (event) => (this.#hasCursor &&= event.composedPath().includes(this.#holder));
    document.addEventListener("pointerdown", leave, { capture: true });
    document.addEventListener("focusin", (event) => event.target.closest('[role="dialog"]') || leave(event));
    this.#jump.addEventListener("click", () => this.#editor.goTo(Number(this.#jump.dataset.line)));
    this.#discard.addEventListener("click", () => {
      this.#send("discard", { id: newId(), session: this.#data.receipt?.session ?? null });
      this.#editor.focus();
    });
  }

  update({ data, parentElement, setStateValue }) {
    [this.#data, this.#send] = [data, setStateValue];
    const applied = data.receipt?.applied;
    if (applied && applied.id !== this.#applied) {
      this.#applied = applied.id;
      if (this.#id !== null) this.#base = applied.text;
      if (applied.id === this.#sent?.id) this.#sent = null;
    }
    if (data.receipt && data.receipt.session !== this.#sent?.session) this.#sent = null;
    if (this.#root.parentNode !== parentElement) {
      parentElement.append(this.#root);
      this.#editor?.attach(this.#holder);
    }
    if (!this.#editor) return void this.#load();
    if (this.#hasCursor && document.activeElement === document.body) this.#editor.focus();
    this.#refresh();
    if (!this.#pause) this.#apply();
  }

  /** The first text is not shown before the saved work is back, since Ctrl+Z would lead to it. */
  async #load() {
    if (this.#isLoading || !this.#data.receipt) return;
    this.#isLoading = true;
    const cm = await import(new URL(this.#data.library, document.baseURI).href).catch(() => null);
    if (!cm) {
      this.#remark.textContent = NOT_LOADED;
      return void setAttributes(this.#root, { "data-settled": "true" });
    }
    this.#editor = new SourceEditor(cm, asHeld(this.#data.text), {
      onEdit: (isPaste) => this.#edited(isPaste),
      onEnter: () => this.#leave(),
    });
    this.#editor.attach(this.#holder);
    this.#refresh();
  }

  #edited(isPaste) {
    [this.#id, this.#isByHand] = [newId(), !isPaste];
    clearTimeout(this.#pause);
    this.#pause = setTimeout(() => this.#apply(), isPaste ? 0 : PAUSE_MS);
    this.#refresh();
  }

  #leave() {
    if (!this.#editor) return;
    this.#isByHand = false;
    this.#apply();
    this.#spell = newId();
    this.#refresh();
  }

  /** What Python has yet to apply, or null. */
  get #typed() {
    const { text } = this.#editor;
    if (this.#id === null || (text === this.#base && !this.#sent)) return null;
    return { id: this.#id, base: this.#base, text, after: this.#applied, spell: this.#spell };
  }

  /** A launch line that is being written stays a line, though Python has made a graph file of it. */
  get #keepsLine() {
    const { is_imported, draft_note, receipt } = this.#data;
    return this.#isByHand && is_imported && !draft_note && receipt?.applied?.text === this.#editor.text;
  }

  #refresh() {
    const typed = this.#typed;
    if (!typed && this.#data.receipt) this.#keepsLine ? this.#describeLine() : this.#show();
    setAttributes(this.#root, { "data-settled": String(!typed) });
    announceTyping(typed);
  }

  #show() {
    const { text, faults, selected_lines: selected, draft_note } = this.#data;
    if (this.#editor.show(asHeld(text))) this.#spell = newId();
    [this.#base, this.#id] = [this.#editor.text, null];
    const placed = faults.filter((fault) => fault.line);
    this.#editor.mark(placed, selected);
    // Typing moves the selected lines too, and that must not scroll away from the cursor.
    if (selected.length && `${selected}` !== this.#selected && !this.#editor.isFocused)
      this.#editor.reveal(selected[0]);
    this.#selected = `${selected}`;
    const unplaced = faults.filter((fault) => !fault.line).map((fault) => fault.message);
    this.#describe(placed, unplaced, draft_note ?? (faults.length ? "" : HINT));
  }

  #describeLine() {
    this.#editor.mark([], []); // the faults' lines are those of the graph file
    this.#describe([], this.#data.faults.slice(0, 1).map((fault) => fault.message), LINE_HINT);
  }

  #describe([first, ...others], unplaced, remark) {
    const more = others.length ? `, and ${others.length} more` : "";
    this.#jump.textContent = first ? `Error on line ${first.line}${more}` : "";
    setAttributes(this.#jump, { hidden: !first && "", "data-line": first?.line });
    this.#remark.replaceChildren(...unplaced.map((message) => html("strong", {}, `${message} `)), remark);
    this.#discard.hidden = !this.#data.draft_note;
    const spoken = first ? `Line ${first.line}: ${first.message}` : unplaced.join(" ");
    if (this.#speech.textContent !== spoken) this.#speech.textContent = spoken;
  }

  #apply() {
    this.#pause = clearTimeout(this.#pause);
    const typed = this.#typed;
    if (!typed || !this.#data.receipt || typed.id === this.#sent?.id) return;
    this.#sent = { ...typed, session: this.#data.receipt.session };
    this.#send("typed", this.#sent);
  }
}

/** The module outlives a remount and a server restart, and so do the cursor and the undo history. */
const box = new SourceBox();

export default function (component) {
  box.update(component);
}
