// Keeps a text for each tab. A tab's own copy is in sessionStorage, which a reload keeps. A second copy, under
// a localStorage key that no other tab writes, outlives the tab and is offered to the others.
// Typing in Source that Python has not applied yet is kept beside the text.
import { attempt } from "./dom.js";
import { onTyping } from "./typing.js";

const MOST_TABS = 12;
const FAILED_WRITE =
  "This browser could not save your work: its storage is full or switched off. Download the file to keep it.";

/** By key. The module outlives both a remount and a server restart. */
const shelves = new Map();

const isSame = (a, b) => a.text === b.text && a.typed?.text === b.typed?.text;
const readable = (typed) =>
  [typed?.id, typed?.base, typed?.text].every((part) => typeof part === "string") ? typed : null;

class Shelf {
  problem = null;
  #written = null;
  #typed = null;

  constructor(key) {
    this.key = key;
    // A duplicated tab inherits sessionStorage. The slot's name is left there only while the page is away,
    // so a reload finds it and a duplicate does not.
    const handover = `${key}:slot`;
    const claim = () => attempt(() => sessionStorage.removeItem(handover));
    const fresh = `${key}:tab:${crypto.getRandomValues(new Uint32Array(2)).join("-")}`;
    this.slot = attempt(() => sessionStorage.getItem(handover)) ?? fresh;
    claim();
    onTyping((typed) => this.#written !== null && this.write(this.#written, typed));
    window.addEventListener("pageshow", claim);
    window.addEventListener("pagehide", () => {
      attempt(() => sessionStorage.setItem(handover, this.slot));
      // Newer tabs may have crowded this one out.
      if (this.#written !== null && !attempt(() => localStorage.getItem(this.slot)))
        this.#store();
    });
  }

  read() {
    const copies = this.#copies();
    const own = this.#own() ?? copies.find(({ slot }) => slot === this.slot) ?? copies[0];
    const [text, typed] = [own?.text ?? null, readable(own?.typed)];
    const others = copies
      .filter((copy) => !isSame(copy, { text, typed }) && copies.find((c) => isSame(c, copy)) === copy)
      .slice(0, MOST_TABS - 1);
    return { text, typed, others: others.map((copy) => ({ ...copy, typed: readable(copy.typed) })) };
  }

  /** Take Python's text. `applied` is the id of the last typing that it holds. */
  receive(text, applied) {
    this.write(text, this.#typed?.id === applied ? null : this.#typed);
  }

  write(text, typed) {
    if (text === this.#written && JSON.stringify(typed) === JSON.stringify(this.#typed)) return;
    [this.#written, this.#typed] = [text, typed];
    // Removed first, so that a failed write leaves no stale copy to be preferred to a newer one.
    const entries = { [this.key]: text, [`${this.key}:typed`]: JSON.stringify(typed) };
    for (const [name, value] of Object.entries(entries)) {
      attempt(() => sessionStorage.removeItem(name));
      attempt(() => sessionStorage.setItem(name, value));
    }
    this.problem = this.#store() ? null : FAILED_WRITE;
  }

  #own() {
    if (this.#written !== null) return { text: this.#written, typed: this.#typed };
    const text = attempt(() => sessionStorage.getItem(this.key));
    const typed = attempt(() => JSON.parse(sessionStorage.getItem(`${this.key}:typed`)));
    return text ? { text, typed } : null;
  }

  #store() {
    return attempt(() => {
      const isNew = localStorage.getItem(this.slot) === null;
      localStorage.setItem(this.slot, JSON.stringify({ ...this.#own(), saved_at_ms: Date.now() }));
      if (isNew) this.#prune();
      return true;
    });
  }

  /** Past the limit, repeats go first, and then the oldest. */
  #prune() {
    const copies = this.#copies().filter(({ slot }) => slot !== this.slot);
    const repeats = copies.filter(
      (copy, index) => copies.findIndex((other) => isSame(other, copy)) < index,
    );
    const byWorth = [...copies.filter((copy) => !repeats.includes(copy)), ...repeats];
    for (const { slot } of byWorth.slice(MOST_TABS - 1)) localStorage.removeItem(slot);
  }

  /** Every tab's copy that can be read, newest first. */
  #copies() {
    return (attempt(() => Object.keys(localStorage)) ?? [])
      .filter((slot) => slot.startsWith(`${this.key}:tab:`))
      .map((slot) => ({ ...attempt(() => JSON.parse(localStorage.getItem(slot))), slot }))
      .filter((copy) => typeof copy.text === "string" && Number.isFinite(copy.saved_at_ms))
      .sort((a, b) => b.saved_at_ms - a.saved_at_ms);
  }
}

export default function ({ data, setStateValue }) {
  if (!shelves.has(data.key)) shelves.set(data.key, new Shelf(data.key));
  const shelf = shelves.get(data.key);
  if (data.text !== null) shelf.receive(data.text, data.applied);
  if (!data.answered || shelf.problem !== data.problem) {
    const saved = data.answered ? null : { ...shelf.read(), fragment: location.hash.slice(1) };
    setStateValue("report", { session: data.session, saved, problem: shelf.problem, at: Date.now() });
  }
}
