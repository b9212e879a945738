// Keeps the files that the user uploads, and uploads them again for a new session. `kept_files.py` is the other
// end. No file's content comes from Python: the browser copies the file that the user chose.
import { attempt, streamlitIsRunning } from "./dom.js";
import { pruneFiles, storeFile, storedFiles } from "./file_store.js";

const UPLOADER = ".st-key-kept_files";
const GRAPH_UPLOADERS = ".st-key-open_panel, .st-key-inspector";
const UPLOADED_FILE = '[data-testid="stFileChip"]';
const EARLY_BYTES = [5e6, 512e6]; // a smaller file is stored in no time, and the server refuses a larger one
const WATCH_MS = 500;
const MOST_IDLE_LOOKS = 4;
const MOST_OFFERS = 3;
const MOST_CHOSEN = 2000; // a model may have a data file for each tensor

const pauseFor = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

class Keeper {
  #chosen = []; // newest first
  #known = new Map(); // by SHA-256, so that Undo can bring back a file that has been pruned meanwhile
  #failures = new Map(); // by SHA-256: "full" or "refused"
  #unavailable = new Set();
  #handled = {};
  #queue = Promise.resolve();

  constructor() {
    const note = ({ target, dataTransfer }) => {
      const files = [...((dataTransfer ?? target).files ?? [])];
      if (!files.length || !target.closest?.(GRAPH_UPLOADERS)) return;
      this.#chosen = [...files, ...this.#chosen].slice(0, MOST_CHOSEN);
      this.#handled.keep = null; // a second upload of a file is a second try at keeping it
      for (const file of files) this.#queue = this.#queue.then(() => storeEarly(file)).catch(() => {});
    };
    for (const type of ["change", "drop"]) document.addEventListener(type, note, true);
  }

  update(component) {
    this.component = component;
    const { session, keep, named, request } = component.data;
    if (session !== this.#handled.session) [this.#handled, this.#unavailable] = [{ session }, new Set()];
    const keeping = JSON.stringify([keep, named]);
    if (keeping !== this.#handled.keep) {
      this.#handled.keep = keeping;
      this.#queue = this.#queue.then(() => this.#keep(keep)).then(() => this.#report());
    }
    if (request && request.key !== this.#handled.request) {
      this.#handled.request = request.key;
      this.#queue.then(() => this.#send(request)).then(() => this.#report());
    }
    this.#report();
  }

  async #keep(files) {
    const failures = new Map();
    let stored = [];
    try {
      stored = await storedFiles();
      const inUse = new Map(files.map((file) => [file.sha256, file.size_bytes]));
      await pruneFiles(stored, inUse, savedTexts());
    } catch {
      // Storage is switched off. Each file that was to be kept says so below.
    }
    for (const file of files) {
      const source = this.#source(file);
      if (stored.some(({ sha256 }) => sha256 === file.sha256)) continue;
      try {
        await storeFile(file.sha256, source);
      } catch (error) {
        failures.set(file.sha256, error?.name === "QuotaExceededError" ? "full" : "refused");
      }
    }
    this.#failures = failures;
  }

  /** By size and name, since only a secure page can hash. Python checks what comes back. */
  #source({ sha256, name, size_bytes }) {
    const fitting = this.#chosen.filter((file) => file.size === size_bytes);
    const source = this.#known.get(sha256) ?? fitting.find((file) => file.name === name) ?? fitting[0];
    if (source) this.#known.set(sha256, source);
    return source;
  }

  async #send({ key, digests }) {
    const stored = await storedFiles().catch(() => []);
    for (const { sha256, blob } of stored) if (digests.includes(sha256)) this.#known.set(sha256, blob);
    const found = digests.filter((sha256) => this.#known.has(sha256));
    const files = found.map((sha256) => new File([this.#known.get(sha256)], sha256));
    const isOpen = () => this.component.data.request?.key === key;
    if (files.length) await upload(files, key, isOpen);
    if (isOpen()) for (const sha256 of digests) this.#unavailable.add(sha256);
  }

  /** Only what Python does not know yet, since each message runs the page. */
  #report() {
    const { data, setStateValue } = this.component;
    const failures = Object.fromEntries(this.#failures);
    const unavailable = data.request?.digests.every((sha256) => this.#unavailable.has(sha256));
    if (unavailable || JSON.stringify(failures) !== JSON.stringify(data.failures)) {
      const given_up = unavailable ? data.request.key : null;
      setStateValue("report", { session: data.session, failures, given_up, at: Date.now() });
    }
  }
}

/** While it is still uploading, so that a reload just after its plan appears finds it. */
async function storeEarly(file) {
  if (!isSecureContext || file.size < EARLY_BYTES[0] || file.size > EARLY_BYTES[1]) return;
  const hash = new Uint8Array(await crypto.subtle.digest("SHA-256", await file.arrayBuffer()));
  await storeFile(Array.from(hash, (byte) => byte.toString(16).padStart(2, "0")).join(""), file);
}

function savedTexts() {
  const stores = [attempt(() => localStorage), attempt(() => sessionStorage)];
  return stores.flatMap((store) => Object.values(store ?? {}));
}

/** Hand files to the unseen uploader, and wait until Python has them or they have failed. */
async function upload(files, key, isOpen) {
  let [offers, idleLooks] = [0, MOST_IDLE_LOOKS];
  while (isOpen()) {
    const uploader = document.querySelector(`${UPLOADER} .st-key-${key}`);
    const input = uploader?.querySelector("input[type=file]:enabled");
    if (uploader?.querySelector(`${UPLOADED_FILE}[aria-invalid="true"]`)) return;
    const isTaken = uploader?.querySelector(UPLOADED_FILE);
    // Streamlit drops input that lands while it mounts a widget, so files that it has not taken are offered again.
    if (input && !isTaken && ++idleLooks > MOST_IDLE_LOOKS && !(offers && streamlitIsRunning())) {
      if (++offers > MOST_OFFERS) return;
      const transfer = new DataTransfer();
      for (const file of files) transfer.items.add(file);
      input.files = transfer.files;
      input.dispatchEvent(new Event("change", { bubbles: true }));
      idleLooks = 0;
    }
    await pauseFor(offers ? WATCH_MS : WATCH_MS / 10);
  }
}

let keeper;

export default function (component) {
  (keeper ??= new Keeper()).update(component);
}
