// Groups of edits that Python has not acknowledged yet. `inbox.py` is the other end.
//
// Streamlit keeps only a component's latest value, so every message holds all of them. One message is under
// way at a time, because a second would stop the run that is handling the first.
import { streamlitIsRunning } from "./dom.js";

const RETRY_MS = 1500;

export class Outbox {
  pending = [];
  acknowledged = 0;
  #client = crypto.getRandomValues(new Uint32Array(2)).join("-");
  #numbered = 0;
  #attempts = 0;
  #sentUpTo = 0;
  #session;
  #graph;
  #stranded = null;
  #retry;

  /** `send(message)` returns false while there is no page to send through. */
  constructor(send) {
    this.send = send;
  }

  post(edits) {
    this.#stranded = null;
    this.pending.push({ number: ++this.#numbered, edits });
    if (this.#sentUpTo <= this.acknowledged) this.#flush();
  }

  /** Take Python's receipt. `graph` is a text that identifies the graph that came with it. */
  receive({ session, client, number }, graph) {
    if (session !== this.#session) {
      // The server was restarted. Edits that the old one never answered wait for their graph to be restored.
      if (this.pending.length) this.#stranded = { graph: this.#graph, groups: this.pending };
      [this.#session, this.pending, this.#sentUpTo, this.acknowledged] = [session, [], 0, 0];
    }
    if (this.#stranded?.graph === graph) [this.pending, this.#stranded] = [this.#stranded.groups, null];
    this.#graph = graph;
    if (client === this.#client) this.acknowledged = number;
    this.pending = this.pending.filter((group) => group.number > this.acknowledged);
    if (this.#sentUpTo <= this.acknowledged) this.#flush();
    else this.#retryLater();
  }

  #flush() {
    clearTimeout(this.#retry);
    if (!this.pending.length) return;
    this.#sentUpTo = this.pending.at(-1).number;
    // Python is only called when the value changes, hence the count of attempts.
    const message = {
      session: this.#session,
      client: this.#client,
      groups: this.pending,
      attempt: ++this.#attempts,
    };
    if (this.send(message)) this.#retryLater();
  }

  #retryLater() {
    clearTimeout(this.#retry);
    this.#retry = setTimeout(() => (streamlitIsRunning() ? this.#retryLater() : this.#flush()), RETRY_MS);
  }
}
