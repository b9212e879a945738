// Keeps a text for each tab. A tab's own copy is in sessionStorage, which a reload keeps. A second copy, under
// a localStorage key that no other tab writes, outlives the tab and is offered to the others.
import { html } from "./dom.js";

const MOST_TABS = 12;
const FAILED_WRITE =
  "This browser could not save your work: its storage is full or switched off. Download the file to keep it.";

/** By key. The module outlives both a remount and a server restart. */
const shelves = new Map();

/** The action's result, or undefined: any use of storage throws where it is full or switched off. */
function attempt(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}

class Shelf {
  problem = null;
  #written = null;

  constructor(key) {
    this.key = key;
    // A duplicated tab inherits sessionStorage. The slot's name is left there only while the page is away,
    // so a reload finds it and a duplicate does not.
    const handover = `${key}:slot`;
    const claim = () => attempt(() => sessionStorage.removeItem(handover));
    const fresh = `${key}:tab:${crypto.getRandomValues(new Uint32Array(2)).join("-")}`;
    this.slot = attempt(() => sessionStorage.getItem(handover)) ?? fresh;
    claim();
    window.addEventListener("pageshow", claim);
    window.addEventListener("pagehide", () => {
      attempt(() => sessionStorage.setItem(handover, this.slot));
      // Newer tabs may have crowded this one out.
      if (this.#written !== null && !attempt(() => localStorage.getItem(this.slot)))
        this.#store(this.#written);
    });
  }

  read() {
    const copies = this.#copies();
    const own = this.#written ?? attempt(() => sessionStorage.getItem(this.key));
    const text = own ?? (copies.find(({ slot }) => slot === this.slot) ?? copies[0])?.text ?? null;
    const others = copies
      .filter((copy, index) => copy.text !== text && copies.findIndex((c) => c.text === copy.text) === index)
      .slice(0, MOST_TABS - 1);
    return { text, others: others.map((copy) => ({ text: copy.text, saved_at_ms: copy.saved_at_ms })) };
  }

  write(text) {
    if (text === this.#written) return;
    this.#written = text;
    // Removed first, so that a failed write leaves no stale copy to be preferred to a newer one.
    attempt(() => sessionStorage.removeItem(this.key));
    attempt(() => sessionStorage.setItem(this.key, text));
    this.problem = this.#store(text) ? null : FAILED_WRITE;
  }

  #store(text) {
    return attempt(() => {
      const isNew = localStorage.getItem(this.slot) === null;
      localStorage.setItem(this.slot, JSON.stringify({ text, saved_at_ms: Date.now() }));
      if (isNew) this.#prune();
      return true;
    });
  }

  /** Past the limit, repeats go first, and then the oldest. */
  #prune() {
    const copies = this.#copies().filter(({ slot }) => slot !== this.slot);
    const repeats = copies.filter(
      (copy, index) => copies.findIndex(({ text }) => text === copy.text) < index,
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

export default function ({ data, parentElement, setStateValue }) {
  // Even an empty element would cost the page a gap. The rule goes outside the shadow root, to reach it.
  const rule = ".stElementContainer:has(style[data-storage]) { display: none; }";
  parentElement.host.replaceChildren(html("style", { "data-storage": "" }, rule));
  if (!shelves.has(data.key)) shelves.set(data.key, new Shelf(data.key));
  const shelf = shelves.get(data.key);
  if (data.text !== null) shelf.write(data.text);
  if (!data.answered || shelf.problem !== data.problem) {
    const saved = data.answered ? null : shelf.read();
    setStateValue("report", { session: data.session, saved, problem: shelf.problem, at: Date.now() });
  }
}
