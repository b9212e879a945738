// The line at the foot of the canvas: a refusal or a hint while there is one, otherwise a stage's fault.
import { html, setAttributes } from "./dom.js";
import { overlap } from "./geometry.js";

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
    this.#fault = stage && { kind: "fault", name: stage.name, text: `${stage.label}: ${stage.error}${more}` };
    this.#write();
  }

  /** Move to the head of the canvas while the foot would cover the stage at fault. */
  keepClear() {
    const line = setAttributes(this.#line, { "data-raised": null });
    if (!this.#fault) return;
    const stage = line.parentNode.querySelector(`[data-stage="${CSS.escape(this.#fault.name)}"]`);
    const covers = stage && overlap(line.getBoundingClientRect(), stage.getBoundingClientRect());
    setAttributes(line, { "data-raised": covers });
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
    this.keepClear();
  }
}
