// The page's side of Play: asks Python for replays while they are wanted, and has the slider for the cameras.
import { Player } from "../../../render/player/web/player.js";
import { html, setAttributes } from "./dom.js";

const PREVIEW_MS = 20_000; // how long an untouched page plays by itself
const ANSWER_MS = 4000;

export class Playback {
  #play = {};
  #loaded = null;
  #preview;
  #movedAt = 0;
  #count = html("span");
  #slider = html("input", { type: "range", min: 1, step: 1 });
  #cameras = html("label", { class: "cameras" }, this.#count, this.#slider);

  /** `tell(name, value)` sends a message to Python. */
  constructor(tell) {
    this.tell = tell;
    this.player = new Player(() => this.#want());
    this.player.bar.root.append(this.#cameras);
    this.#slider.addEventListener("input", () => {
      this.#movedAt = Infinity;
      this.#showCount();
    });
    this.#slider.addEventListener("change", () => {
      this.#movedAt = Date.now();
      tell("streams", { count: Number(this.#slider.value) });
    });
  }

  /** `play` is the `Play` of `route_viewer.py`. */
  update(play) {
    const before = this.#play;
    this.#play = play;
    if (play.key !== before.key) this.#changePlan(play, play.cue > before.cue);
    this.player.problem = play.problem;
    this.player.redraw();
    if (play.replay && this.#loaded !== play.key) {
      this.#loaded = play.key;
      this.player.load(play.replay);
    }
    if (before.cue === undefined && play.replay && this.player.mayMoveUnasked) this.#startPreview();
    else if (play.cue > before.cue) this.player.demonstrate();
    // The slider is the user's while they hold it, and until Python has had time to agree.
    if (Number(this.#slider.value) === play.streams || Date.now() - this.#movedAt > ANSWER_MS) {
      this.#movedAt = this.#movedAt === Infinity ? Infinity : 0;
      setAttributes(this.#slider, { max: play.most_streams, "aria-label": `Number of ${play.noun}s` });
      this.#slider.value = play.streams;
    }
    this.#showCount();
  }

  #changePlan(play, isCued) {
    if (this.#preview) this.#endPreview(() => this.player.stop());
    this.#loaded = null;
    this.player.load(null);
    // Each edit would otherwise pay for a replay that nobody watches.
    if (play.is_wanted && !this.player.isWanted && !isCued) this.tell("replay", { wanted: false });
  }

  #startPreview() {
    this.player.play({ unasked: true });
    this.#preview = setTimeout(() => this.#endPreview(() => this.player.isPlaying && this.player.stop()), PREVIEW_MS);
  }

  #endPreview(then) {
    clearTimeout(this.#preview);
    this.#preview = null;
    then?.();
  }

  #want() {
    this.#endPreview();
    if (!this.#play.is_wanted) this.tell("replay", { wanted: true });
  }

  #showCount() {
    const [count, { noun, room }] = [Number(this.#slider.value), this.#play];
    const isOver = room !== null && count > room;
    this.#count.textContent = `${isOver ? "✕ " : ""}${count} ${noun}${count === 1 ? "" : "s"}`;
    setAttributes(this.#cameras, { "data-over": isOver, title: room === null ? null : `At most ${room} fit` });
  }
}
