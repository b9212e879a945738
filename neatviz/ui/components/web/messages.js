// The line at the foot of the canvas: a refusal or a hint while there is one, otherwise a stage's fault.
import { html, setAttributes } from "./dom.js";

const REFUSAL_MS = 8000;

export class Messages {
  #line = html("div", { class: "message", role: "status" });
  #passing = null;
  #fault = null;
  #timer;

  constructor(area) {
    area.append(this.#line);
  }

  refuse(text) {
    this.#show({ kind: "refusal", text });
    this.#timer = setTimeout(() => this.clear(), REFUSAL_MS);
  }

  hint(text) {
    this.#show({ kind: "hint", text });
  }

  clear() {
    this.#show(null);
  }

  /** Show the fault of the selected stage if it has one, or else the first. */
  showFaults(graph) {
    const faulty = [...graph.stages.values()].filter((stage) => stage.error);
    const stage = faulty.find(({ name }) => graph.selection.includes(name)) ?? faulty[0];
    const more = faulty.length > 1 ? ` (${faulty.length - 1} more marked)` : "";
    this.#fault = stage && { kind: "fault", text: `${stage.label}: ${stage.error}${more}` };
    this.#write();
  }

  #show(message) {
    clearTimeout(this.#timer);
    this.#passing = message;
    this.#write();
  }

  #write() {
    const { kind, text = "" } = this.#passing ?? this.#fault ?? {};
    setAttributes(this.#line, { "data-message": kind });
    // Writing the same text again would make a screen reader repeat it.
    if (this.#line.textContent !== text) this.#line.textContent = text;
  }
}
