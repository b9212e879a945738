// The player's controls: play, step, speed, the scrubber, and the counts of frames.
import { newElement } from "./elements.js";
import { REAL_TIME, speedWords, timeWords } from "./pace.js";

const SCRUBBER_STEPS = 2000;
const SPEEDS = [1e-4, 1e-3, 1e-2, 0.1, 1].map((share) => share * REAL_TIME);
const SYMBOLS = {
  play: "M4.5 2.5v11l9-5.5z",
  pause: "M3.5 2.5h3v11h-3zM9.5 2.5h3v11h-3z",
  back: "M3 3.5h1.8v9H3zM13 3.5v9L5.8 8z",
  step: "M11.2 3.5H13v9h-1.8zM3 3.5v9L10.2 8z",
};
const symbol = (name) => `<svg viewBox="0 0 16 16" aria-hidden="true"><path d="${SYMBOLS[name]}"/></svg>`;
const speedOption = (speed) => `<option value="${speed}">${speedWords(speed)}</option>`;
const stepButton = (action, words) =>
  `<button type="button" data-play="${action}" title="${words}" aria-label="${words}">${symbol(action)}</button>`;
const MARKUP = `
  <button type="button" data-play="toggle">${symbol("play")}<span>Play</span></button>
  ${stepButton("back", "Back one event")}
  ${stepButton("step", "On one event")}
  <select aria-label="Speed" title="Speed">
    <option value="">Auto speed</option>${SPEEDS.map(speedOption).join("")}
  </select>
  <span class="scrubber" title="The whole run. The shaded height is the number of frames on their way.">
    <canvas></canvas><input type="range" aria-label="Simulated time" min="0" max="${SCRUBBER_STEPS}" value="0">
  </span>
  <span class="readout"><span class="clock"></span><span class="counts"></span></span>`;

function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** The line is short, so frames that came out late take the place of "0 dropped". */
function countWords({ offered, delivered, dropped, inside, skipped, late }) {
  const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}`;
  const parts = [counted(offered, "frames in"), counted(delivered, "out"), counted(inside, "on the way")];
  if (dropped || skipped > 0 || !late) parts.push(counted(dropped, "dropped"));
  if (skipped > 0) parts.push(counted(skipped, "more by a branch"));
  if (late) parts.push(counted(late, "late"));
  return parts.join(", ");
}

export class PlayBar {
  #parts;
  #profiled;

  /** `actions` are `toggle()`, `back()`, `step()`, `seek(share)` and `setSpeed(speed or null)`. */
  constructor(actions) {
    this.root = newElement("div", { className: "play-bar", innerHTML: MARKUP });
    this.root.setAttribute("role", "group");
    this.root.setAttribute("aria-label", "Replay the simulation");
    const parts = ["button", "input", "select", "canvas", ".clock", ".counts"].map((each) =>
      this.root.querySelector(each),
    );
    const [toggle, scrubber, speed, profile, clock, counts] = parts;
    this.#parts = { toggle, scrubber, profile, clock, counts };
    for (const button of this.root.querySelectorAll("button"))
      button.addEventListener("click", () => actions[button.dataset.play]());
    scrubber.addEventListener("input", () => actions.seek(scrubber.value / SCRUBBER_STEPS));
    speed.addEventListener("change", () => actions.setSpeed(Number(speed.value) || null));
  }

  showPlaying(isPlaying) {
    if (this.root.dataset.playing === String(isPlaying)) return;
    this.root.dataset.playing = isPlaying;
    this.#parts.toggle.querySelector("path").setAttribute("d", SYMBOLS[isPlaying ? "pause" : "play"]);
    setText(this.#parts.toggle.lastChild, isPlaying ? "Pause" : "Play");
  }

  showNothing(words) {
    setText(this.#parts.clock, (this.#parts.clock.title = words));
    setText(this.#parts.counts, (this.#parts.counts.title = ""));
    this.#parts.scrubber.value = this.#parts.profile.width = 0;
    this.#profiled = null;
    for (const name of ["time", "offered", "delivered", "dropped", "late"]) delete this.root.dataset[name];
  }

  showMoment(replay, time, speed, colours) {
    const { scrubber, clock, counts } = this.#parts;
    const now = replay.counts(time);
    const { offered, delivered, dropped, late } = now;
    Object.assign(this.root.dataset, { time, offered, delivered, dropped, late });
    scrubber.value = Math.round((SCRUBBER_STEPS * time) / (replay.duration || 1));
    if (!speed) scrubber.setAttribute("aria-valuetext", timeWords(time));
    const end = `${timeWords(replay.duration)}${replay.note ? ", cut short" : ""}`;
    setText(clock, `${timeWords(time)} of ${end}${speed ? `, ${speedWords(speed)}` : ""}`);
    clock.title = replay.note;
    setText(counts, (counts.title = countWords(now)));
    this.#drawProfile(replay, colours);
  }

  /** The backlog over the whole run, so that a jam shows as a ramp before it has been played. */
  #drawProfile(replay, colours) {
    const { profile } = this.#parts;
    const [width, height] = [profile.clientWidth, profile.clientHeight];
    const drawn = [replay, width, colours.ink];
    if (this.#profiled?.every((each, index) => each === drawn[index]) || !replay.duration) return;
    this.#profiled = drawn;
    Object.assign(profile, { width, height });
    const [pen, slice] = [profile.getContext("2d"), replay.duration / width];
    const span = Math.max(slice, replay.period);
    const levels = Array.from({ length: width }, (_, x) => replay.backlog((x + 1) * slice, span));
    const top = Math.max(2 * replay.streams, ...levels);
    pen.globalAlpha = 0.45;
    levels.forEach((level, x) => {
      pen.fillStyle = replay.jams && level > replay.streams ? colours.alarm : colours.ink;
      pen.fillRect(x, height, 1, (-height * level) / top);
    });
  }
}
