// The route viewer: the route or the chip, inline, whose steps can be selected, with the player over it.
import { setAttributes, streamlitIsRunning, svg } from "./dom.js";
import { Frame } from "./frame.js";
import { ARROWS, enclosing, grown, neighbour } from "./geometry.js";
import { prepareMorph } from "./morph.js";
import { dragToPin } from "./pinning.js";
import { Playback } from "./playback.js";
import { VIEW_MARGIN_PX } from "./viewport.js";

const SMALLEST_TEXT_PX = 12;
const WIDTH_STEP_PX = 20;
const WIDTH_DELAY_MS = 250;
const WIDTH_RETRY_MS = 2000;

/** By key. The module outlives a remount, and so does the view. */
const viewers = new Map();

class RouteViewer {
  #data = { selection: { ids: [] } };
  #steps = new Map();
  #send;
  #widthTimer;

  /** Each message has the time, which makes a repeat a change: Python is told of nothing else. */
  #tell = (name, value) => this.#send(name, { ...value, at: Date.now() });

  constructor(key, isPlayable) {
    this.playback = isPlayable ? new Playback(this.#tell) : null;
    this.frame = new Frame({
      kind: key,
      title: ["", ""],
      footer: this.playback?.player.bar.root,
      tallest: "70vh",
      label: "Route diagram. Press the question mark for its keys.",
      help: [
        ["Arrows", "Go from step to step"],
        ["Click, Enter", "Select a step"],
        ...(isPlayable ? [["P", "Play or pause"]] : []),
      ],
      onResize: () => {
        if (this.view.following) this.frame.fit();
        this.#reportWidth();
      },
    });
    this.view = this.frame.view;
    this.frame.area.addEventListener("pointerdown", (press) => {
      const step = press.target.closest("g.node[id]");
      const choose = () => step && this.#choose(step.id);
      const pin = (target) => this.#tell("pin", target);
      if (press.button === 0 && dragToPin(press, this.frame, this.#data.pins ?? {}, pin, choose)) return;
      if (press.button <= 1) this.view.dragFrom(press, choose);
    });
    if (this.playback) {
      this.frame.world.after(this.playback.player.canvas);
      this.view.onShow = () => this.playback.player.redraw();
    }
    this.frame.area.addEventListener("keydown", (event) => this.#key(event));
  }

  update({ data, parentElement, setStateValue }) {
    const before = this.#data;
    [this.#data, this.#send] = [data, setStateValue];
    this.frame.attach(parentElement, data.height);
    this.frame.setTitle(data.title);
    this.playback?.update(data.play);
    const isNew = data.document_id !== before.document_id;
    const morph = data.morphs && data.svg !== before.svg && prepareMorph(this.frame.world);
    if (data.svg !== before.svg) this.#load(data.svg);
    this.#showPictures(data.pictures);
    setAttributes(this.frame.root, { "data-pinnable": Object.keys(data.pins).length > 0 });
    if (isNew || (data.svg !== before.svg && this.view.following)) this.frame.fit();

    const selected = data.selection.ids.filter((id) => this.#steps.has(id));
    this.#highlight(selected);
    const changed = JSON.stringify(data.selection) !== JSON.stringify(before.selection);
    if (selected.length && (changed || (data.svg !== before.svg && this.view.following))) {
      this.view.reveal(enclosing(selected.map((id) => this.#boxOf(this.#steps.get(id)))));
    }
    if (this.playback && before.title && data.title[0] !== before.title[0])
      this.frame.root.scrollIntoView({ block: "nearest" }); // the chip is often the taller
    if (morph) morph(this.view.scale);
    this.#reportWidth();
  }

  #load(text) {
    const focused = this.frame.root.getRootNode().activeElement?.closest("g.node")?.id;
    const drawing = new DOMParser().parseFromString(text, "image/svg+xml").querySelector("svg") ?? svg("svg");
    // One unit of the drawing becomes one pixel, so that a font's size is its size on the screen.
    const { width, height } = drawing.viewBox.baseVal ?? { width: 0, height: 0 };
    this.frame.world.replaceChildren(setAttributes(drawing, { width, height }));
    const sizes = new Set(
      [...drawing.querySelectorAll("text[font-size]")].map((t) => t.getAttribute("font-size")),
    );
    this.view.legibleScale = sizes.size ? SMALLEST_TEXT_PX / Math.min(...[...sizes].map(parseFloat)) : 1;
    const margin = this.#data.margin_px;
    this.view.setBounds({ x: -margin, y: 0, width: (width || 1) + margin, height: height || 1 });
    this.playback?.player.setDiagram(drawing);

    this.#steps = new Map([...drawing.querySelectorAll("g.node[id]")].map((step) => [step.id, step]));
    for (const step of this.#steps.values()) {
      const label = [...step.querySelectorAll("text")].map((line) => line.textContent).join(", ");
      setAttributes(step, { role: "button", tabindex: -1, "aria-label": label });
    }
    if (focused) (this.#steps.get(focused) ?? this.frame.area).focus({ preventScroll: true });
  }

  /** The drawing leaves room on a card for each. */
  #showPictures(pictures) {
    for (const [id, href] of Object.entries(pictures)) {
      const holder = this.#steps.get(id)?.querySelector("g.picture");
      if (!holder) continue;
      const room = Object.fromEntries(
        ["x", "y", "width", "height"].map((name) => [name, holder.querySelector("rect").getAttribute(name)]),
      );
      setAttributes(holder.querySelector("image") ?? holder.appendChild(svg("image")), { ...room, href });
    }
  }

  #highlight(ids) {
    for (const ring of this.frame.world.querySelectorAll(".selection-ring")) {
      setAttributes(ring.parentNode, { "data-selected": null, "aria-pressed": null });
      ring.remove();
    }
    const steps = ids.map((id) => this.#steps.get(id));
    const boxes = steps.map((step) => grown(step.getBBox(), 3));
    steps.forEach((step, index) => {
      step.append(svg("rect", { class: "selection-ring", rx: 8, ...boxes[index] }));
      setAttributes(step, { "data-selected": true, "aria-pressed": true });
    });
  }

  #boxOf(step) {
    const { left, top, width, height } = step.getBoundingClientRect();
    const [x, y] = this.view.toWorld({ clientX: left, clientY: top });
    return { x, y, width: width / this.view.scale, height: height / this.view.scale };
  }

  #choose(id) {
    if (this.#steps.has(id)) this.#highlight([id]);
    this.#tell("click", { id });
  }

  #key(event) {
    const current = event.target.closest("g.node")?.id;
    if (ARROWS[event.key] && !event.altKey) {
      const boxes = new Map([...this.#steps].map(([id, step]) => [id, this.#boxOf(step)]));
      const next = neighbour(boxes, current ?? this.#data.selection.ids[0], ARROWS[event.key]);
      if (next === undefined) return;
      this.#steps.get(next).focus({ preventScroll: true });
      this.view.reveal(boxes.get(next));
    } else if (current && (event.key === "Enter" || event.key === " ")) this.#choose(current);
    else if (this.playback && event.key.toLowerCase() === "p" && !(event.ctrlKey || event.metaKey))
      this.playback.player.toggle();
    else return;
    event.preventDefault();
  }

  /** Each report reruns the page, so small changes and those in mid-resize are left out. */
  #reportWidth() {
    const px = Math.floor((this.frame.area.clientWidth - 2 * VIEW_MARGIN_PX) / WIDTH_STEP_PX) * WIDTH_STEP_PX;
    const spare = px - this.#data.width;
    const known = px <= 0 || (this.#data.width !== null && spare >= 0 && spare <= WIDTH_STEP_PX);
    setAttributes(this.frame.root, { "data-settled": String(known) });
    clearTimeout(this.#widthTimer);
    if (known) return;
    // Repeated until it is answered, since Streamlit may spend it on a run that draws only a dialog.
    const report = (isRepeat) => {
      if (!this.frame.root.isConnected) return;
      if (!(isRepeat && streamlitIsRunning())) this.#tell("width", { px });
      this.#widthTimer = setTimeout(report, WIDTH_RETRY_MS, true);
    };
    this.#widthTimer = setTimeout(report, WIDTH_DELAY_MS);
  }
}

export default function (component) {
  const { key, play } = component.data;
  if (!viewers.has(key)) viewers.set(key, new RouteViewer(key, play !== null));
  viewers.get(key).update(component);
}
