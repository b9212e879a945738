// Paints one moment of a replay on a canvas that lies over the diagram.
//
// The picture depends only on the time and the speed, so scrubbing and stepping need no state. At speed 0 it is
// exact. While it moves, levels are averaged and journeys stretched over a blink, so that nothing flickers.

const BLINK_S = { light: 0.1, pile: 0.25, journey: 0.4, fall: 0.9 };
const TOKEN_PX = 10;
const CELL_PX = 7.2;
const FALL_PX = 60;
const MOST_TOKENS = 5; // on one wire, or falling from one pile
const LABEL_PX = 12;

export class Painter {
  #pen;
  #colours;
  #peaks = new WeakMap(); // by pile

  constructor(canvas) {
    this.canvas = canvas;
    this.#pen = canvas.getContext("2d");
  }

  clear() {
    this.#pen.resetTransform();
    this.#pen.clearRect(0, 0, this.canvas.width, this.canvas.height);
  }

  /** `colours` has `paper`, `ink`, `alarm` and `font`. Without `moves`, nothing travels or falls. */
  paint({ replay, scenery, diagram, time, speed, colours, moves }) {
    this.#colours = colours;
    this.#fitTo(diagram);
    const lights = new Map();
    for (const step of replay.steps) {
      const busy = step.working.level(time, speed * BLINK_S.light);
      const [box, processor] = [scenery.boxes.get(step), scenery.processors.get(step)];
      if (box?.isOutline) lights.set(step.id, { box, colour: step.colour, busy });
      if (processor) {
        const before = lights.get(step.processor)?.busy ?? 0;
        lights.set(step.processor, { box: processor, colour: step.colour, busy: before + busy });
      }
    }
    for (const light of lights.values()) this.#light(light);
    for (const pile of scenery.piles) this.#pile(pile, replay, time, speed, moves);
    if (!moves) return;
    for (const wire of scenery.wires) this.#travellers(wire, time, speed);
    for (const [step, box] of scenery.boxes) if (box?.isOutline) this.#progress(step, box, time, speed);
  }

  #fitTo(diagram) {
    const [{ left, top, width, height }, ratio] = [this.canvas.getBoundingClientRect(), devicePixelRatio];
    const [across, down] = [Math.round(width * ratio), Math.round(height * ratio)];
    if (this.canvas.width !== across || this.canvas.height !== down)
      Object.assign(this.canvas, { width: across, height: down });
    this.clear();
    const { a, d, e, f } = diagram.getScreenCTM();
    this.#pen.setTransform(a * ratio, 0, 0, d * ratio, (e - left) * ratio, (f - top) * ratio);
  }

  #ring(box, colour, width, alpha) {
    const pen = this.#pen;
    Object.assign(pen, { strokeStyle: colour, lineWidth: width, globalAlpha: alpha });
    pen.beginPath();
    pen.roundRect(box.x - width / 2, box.y - width / 2, box.width + width, box.height + width, 6 + width / 2);
    pen.stroke();
    pen.globalAlpha = 1;
  }

  #light({ box, colour, busy }) {
    const strength = Math.min(1, busy);
    if (strength < 0.02) return;
    const isSmall = box.height < 40;
    if (!isSmall) this.#ring(box, colour, 8, 0.28 * strength);
    this.#ring(box, colour, isSmall ? 2 : 3, strength);
  }

  #token({ x, y }, colour, size = TOKEN_PX) {
    const pen = this.#pen;
    Object.assign(pen, { fillStyle: colour, strokeStyle: this.#colours.paper, lineWidth: 3 });
    pen.beginPath();
    pen.roundRect(x - size / 2, y - size / 2, size, size, 2);
    pen.stroke();
    pen.fill();
  }

  /** The latest few of `moments` within `window` before `time`, as the share of that window since each. */
  #recent(moments, time, window, most = MOST_TOKENS) {
    const [first, last] = [moments.count(time - window), moments.count(time)];
    // By a power of two, so that the same frames stay on show from one picture to the next.
    const stride = 2 ** Math.max(0, Math.ceil(Math.log2((last - first) / most)));
    const shares = [];
    for (let index = Math.ceil(first / stride) * stride; index < last; index += stride)
      shares.push((time - moments.times[index]) / window);
    return shares;
  }

  #travellers({ writer, points }, time, speed) {
    const journey = Math.max(writer.wait_ns, speed * BLINK_S.journey);
    if (!journey) return;
    const most = speed ? Math.min(MOST_TOKENS, Math.ceil(points.length / (3 * TOKEN_PX))) : Infinity;
    for (const share of this.#recent(writer.working.departures, time, journey, most))
      this.#token(points.at(share), writer.colour);
  }

  /** A frame that is being worked on creeps along the lower edge of its step. */
  #progress({ working: { arrivals, departures }, colour }, box, time, speed) {
    const first = departures.count(time);
    for (let index = first; index < Math.min(arrivals.count(time), first + 2 * MOST_TOKENS); index++) {
      const [start, end] = [arrivals.times[index], departures.times[index]];
      if (end - start < speed * BLINK_S.light) continue;
      const done = (time - start) / (end - start);
      const x = box.x + 6 + (box.width - 12) * (box.runsLeft ? 1 - done : done);
      this.#token({ x, y: box.y + box.height }, colour);
    }
  }

  #pile(pile, replay, time, speed, moves) {
    const { room, around, steps } = pile;
    const total = (each) => steps.reduce((sum, step) => sum + each(step), 0);
    const waiting = Math.round(total((step) => step.waiting.level(time, speed * BLINK_S.pile)));
    // Streams fall due together, so one frame of each may wait even where there is room to spare.
    const isBackedUp = replay.jams && waiting > replay.streams;
    const isJammed = isBackedUp && steps.some((step) => step.is_bottleneck);
    const colour = isBackedUp ? this.#colours.alarm : steps[0].colour;
    const isWide = room.width > 2 * room.height;
    if (isJammed) this.#ring(around, colour, 3, 1);
    if (waiting) {
      const cells = isWide ? { ...room, width: room.width - 74 } : room;
      const top = this.#cells(cells, waiting / this.#framesInCell(pile, cells), colour);
      const count = waiting.toLocaleString("en");
      const words = isJammed ? `jam of ${count}` : `${count} waiting`;
      if (isWide) this.#label(words, room.x + room.width, room.y + room.height - 3, colour, "right");
      else this.#label(count, room.x + room.width / 2, top - 3, colour);
    }
    if (isBackedUp && !isWide) {
      const state = isJammed ? "jammed" : "backed up";
      const isAbove = room.y + room.height <= around.y; // the word would then cover the pile
      if (isAbove) this.#label(state, room.x + room.width + 4, around.y - 9, colour, "left");
      else this.#label(state, around.x + around.width / 2, around.y - 9, colour);
    }
    const dropped = total((step) => step.dropped.count(time));
    if (!dropped) return;
    const from = { x: isWide ? room.x - 6 : room.x + room.width / 2, y: room.y + room.height };
    for (const step of moves && speed ? steps : [])
      for (const share of this.#recent(step.dropped, time, speed * BLINK_S.fall)) this.#falling(from, share);
    const words = `${dropped.toLocaleString("en")} dropped`;
    this.#label(words, around.x, around.y + around.height + 18, this.#colours.alarm, "left");
  }

  /** A square stands for several frames where the pile would otherwise outgrow its room. */
  #framesInCell(pile, room) {
    if (!this.#peaks.has(pile)) {
      const peak = ({ waiting }) =>
        waiting.arrivals.times.reduce((most, time) => Math.max(most, waiting.level(time)), 0);
      this.#peaks.set(pile, Math.max(...pile.steps.map(peak)));
    }
    const cells = Math.floor(room.width / CELL_PX) * Math.floor(room.height / CELL_PX);
    return Math.max(1, this.#peaks.get(pile) / cells);
  }

  /** Returns the pile's top. */
  #cells(room, count, colour) {
    const [across, rows] = [room.width, room.height].map((side) => Math.max(1, Math.floor(side / CELL_PX)));
    const [shown, floor] = [Math.min(Math.ceil(count), across * rows), room.y + room.height];
    this.#pen.fillStyle = colour;
    for (let cell = 0; cell < shown; cell++) {
      const [column, row] = [cell % across, Math.floor(cell / across) + 1];
      this.#pen.fillRect(room.x + column * CELL_PX, floor - row * CELL_PX, CELL_PX - 1.4, CELL_PX - 1.4);
    }
    return floor - Math.ceil(shown / across) * CELL_PX;
  }

  #falling(from, share) {
    const pen = this.#pen;
    pen.save();
    pen.globalAlpha = 1 - share ** 3;
    pen.translate(from.x - 12 * share, from.y + FALL_PX * share ** 2 + 6);
    pen.rotate(-2.5 * share);
    this.#token({ x: 0, y: 0 }, this.#colours.alarm);
    pen.restore();
  }

  #label(text, x, y, colour, textAlign = "center") {
    const { paper, ink, alarm, font } = this.#colours;
    const fillStyle = colour === alarm ? alarm : ink;
    Object.assign(this.#pen, { font: `600 ${LABEL_PX}px ${font}`, textAlign, fillStyle, strokeStyle: paper });
    Object.assign(this.#pen, { lineWidth: 4, lineJoin: "round" });
    this.#pen.strokeText(text, x, y);
    this.#pen.fillText(text, x, y);
  }
}
