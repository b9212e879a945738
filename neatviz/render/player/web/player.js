// Replays a simulation over a diagram. Its host places `canvas` over the diagram, and `bar.root` beside it.
import { newElement } from "./elements.js";
import { automaticSpeed, timeAfter } from "./pace.js";
import { Painter } from "./painter.js";
import { PlayBar } from "./play_bar.js";
import { Playhead } from "./playhead.js";
import { Replay } from "./replay.js";
import { Scenery } from "./scenery.js";

const LONGEST_TICK_S = 0.1; // after a stall it goes on from where it was
const STILL_PICTURE_MS = 600; // between pictures, where the user has asked for reduced motion
const INVITATION = "Watch the frames go through";
const prefersStillness = matchMedia("(prefers-reduced-motion: reduce)");

export class Player {
  isPlaying = false;
  /** Why no replay will come, if none will. */
  problem = "";
  #replay = null;
  #packed = null;
  #diagram = null;
  #scenery = null;
  #time = null; // null until it is used: the diagram is then left clean
  #speed = null; // null is automatic
  #whenLoaded = null;
  #request = null;
  #lastTick = 0;
  #lastPicture = 0;
  #playhead = new Playhead((time) => this.#use(() => this.#pauseAt(time)));

  /** `onUse` is called whenever the user works a control, and should see to it that a replay is loaded. */
  constructor(onUse = () => {}) {
    this.onUse = onUse;
    this.canvas = newElement("canvas", { className: "play-canvas" });
    this.painter = new Painter(this.canvas);
    this.bar = new PlayBar({
      toggle: () => this.toggle(),
      back: () => this.#use(() => this.#pauseAt(this.#replay.previousEvent(this.#time ?? 0))),
      step: () => this.#use(() => this.#pauseAt(this.#replay.nextEvent(this.#time ?? -1))),
      seek: (share) => this.#use(() => this.#pauseAt(share * this.#replay.duration)),
      setSpeed: (speed) => (this.#speed = speed),
    });
    this.redraw();
  }

  get mayMoveUnasked() {
    return !prefersStillness.matches;
  }

  /** Take the events of another run, or with null, forget them. A player that was playing starts again. */
  async load(packed) {
    [this.#packed, this.#replay, this.#scenery, this.#time] = [packed, null, null, null];
    this.redraw();
    const replay = packed && (await Replay.unpack(packed));
    if (this.#packed !== packed || !replay) return;
    this.#replay = replay;
    this.#whenLoaded?.();
    this.#whenLoaded = null;
    this.redraw();
  }

  setDiagram(diagram) {
    [this.#diagram, this.#scenery] = [diagram, null];
    this.redraw();
  }

  play({ unasked = false } = {}) {
    if (this.#time >= this.#replay?.duration) this.#time = null;
    [this.isPlaying, this.#whenLoaded, this.#lastTick] = [true, null, performance.now()];
    if (!unasked) this.onUse();
    this.redraw();
  }

  toggle() {
    if (this.isPlaying) this.pause();
    else this.play();
  }

  pause() {
    this.isPlaying = false;
    this.redraw();
  }

  stop() {
    [this.#time, this.#whenLoaded] = [null, null];
    this.pause();
  }

  /** Show what a change does: by playing, or for those who want no motion, by a picture of the fullest moment. */
  demonstrate() {
    if (this.mayMoveUnasked) return this.play();
    this.#use(() => this.#pauseAt(this.#replay.offered.last));
  }

  /** Whether it is playing, or waiting for a replay in order to do what was asked. */
  get isWanted() {
    return this.isPlaying || this.#whenLoaded !== null;
  }

  redraw() {
    this.#request ??= requestAnimationFrame((now) => {
      this.#request = null;
      this.#tick(now);
    });
  }

  #use(action) {
    if (this.#replay) action();
    else this.#whenLoaded = action;
    this.onUse();
    this.redraw();
  }

  #pauseAt(time) {
    this.#time = Math.min(Math.max(time, 0), this.#replay.duration);
    this.pause();
  }

  #tick(now) {
    const seconds = Math.min(Math.max(now - this.#lastTick, 0) / 1000, LONGEST_TICK_S);
    this.#lastTick = now;
    if (!this.canvas.isConnected) this.isPlaying = false;
    if (this.isPlaying && this.#replay) {
      this.#advance(seconds);
      this.redraw();
      if (this.isPlaying && prefersStillness.matches && now - this.#lastPicture < STILL_PICTURE_MS) return;
    }
    this.#lastPicture = now;
    this.#draw();
  }

  /** A run that jams holds at its last frame's arrival, since after that its queues only drain. */
  #advance(seconds) {
    const [replay, before] = [this.#replay, this.#time ?? 0];
    const end = replay.jams && before < replay.offered.last ? replay.offered.last : replay.duration;
    this.#time = Math.min(timeAfter(replay, before, seconds, this.#speed), end);
    this.isPlaying = this.#time < end;
  }

  #draw() {
    const [replay, diagram, time] = [this.#replay, this.#diagram, this.#time];
    this.bar.showPlaying(this.isPlaying && !this.problem);
    this.#playhead.show(replay ? time : null);
    if (!replay || time === null || !diagram?.isConnected || !this.canvas.clientWidth) {
      this.painter.clear();
      return this.bar.showNothing(this.isWanted ? this.problem || "Simulating…" : INVITATION);
    }
    const style = getComputedStyle(this.canvas);
    const colours = {
      ink: style.color,
      paper: style.borderTopColor,
      alarm: style.outlineColor,
      font: style.fontFamily,
    };
    const speed = this.isPlaying ? (this.#speed ?? automaticSpeed(replay, time)) : 0;
    const scenery = (this.#scenery ??= new Scenery(diagram, replay.steps));
    this.painter.paint({
      replay,
      scenery,
      diagram,
      time,
      speed,
      colours,
      moves: !speed || !prefersStillness.matches,
    });
    this.bar.showMoment(replay, time, speed, colours);
  }
}
