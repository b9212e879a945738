// Where a diagram's steps, wires and queues lie, in the diagram's own units.
//
// A step is a `g.node`, and a wire the first path of the `g.edge` whose id is "writer--reader". The chip also has
// a `g.processor` for each processor, and a `g.queue` that marks the room for its pile.

const PILE = { width: 36, height: 29, gap: 6 };
const WIRE_CLEARANCE = 9;
const WIRE_POINTS = 48;

export class Scenery {
  #byId;
  #toDiagram;

  /** The diagram must be on the screen. */
  constructor(diagram, steps) {
    this.#byId = new Map([...diagram.querySelectorAll("g[id]")].map((group) => [group.id, group]));
    this.#toDiagram = diagram.getScreenCTM().inverse();
    this.boxes = new Map(steps.map((step) => [step, this.#box(step.id)]));
    this.processors = new Map(steps.map((step) => [step, this.#box(step.processor)]));
    this.wires = steps.flatMap((reader) =>
      reader.reads.flatMap((position) => {
        const points = this.#wire(`${steps[position].id}--${reader.id}`);
        return points ? [{ writer: steps[position], reader, points }] : [];
      }),
    );
    for (const { reader, writer, points } of this.wires) {
      // A row that snakes back is read from the right.
      const [from, to] = [this.boxes.get(writer), this.boxes.get(reader)];
      if (from && to && Math.abs(points.end.x - to.x - to.width) < 12) from.runsLeft = to.runsLeft = true;
    }
    this.piles = this.#piles(steps);
  }

  /** The largest rectangle of a group, or the whole group if it has none. */
  #box(id) {
    const group = this.#byId.get(id);
    if (!group) return null;
    const area = (rect) => rect.width.baseVal.value * rect.height.baseVal.value;
    const rects = [...group.querySelectorAll("rect:not(.selection-ring)")];
    const shape = rects.reduce((best, rect) => (area(rect) >= area(best) ? rect : best), rects[0]) ?? group;
    const { x, y, width, height } = shape.getBBox();
    const corner = new DOMPoint(x, y).matrixTransform(this.#toDiagram.multiply(shape.getScreenCTM()));
    return { x: corner.x, y: corner.y, width, height, isOutline: shape !== group };
  }

  #wire(id) {
    const path = this.#byId.get(id)?.querySelector("path");
    if (!path) return null;
    const [length, matrix] = [path.getTotalLength(), this.#toDiagram.multiply(path.getScreenCTM())];
    let points;
    // Measured when first needed, since a large route has hundreds and most are out of sight.
    const at = (share) => DOMPoint.fromPoint(path.getPointAtLength(length * share)).matrixTransform(matrix);
    return {
      length,
      end: at(1),
      at(share) {
        points ??= Array.from({ length: WIRE_POINTS + 1 }, (_, index) => at(index / WIRE_POINTS));
        const index = Math.min(Math.floor(share * WIRE_POINTS), WIRE_POINTS - 1);
        const [from, to, part] = [points[index], points[index + 1], share * WIRE_POINTS - index];
        return { x: from.x + (to.x - from.x) * part, y: from.y + (to.y - from.y) * part };
      },
    };
  }

  /** On the chip a processor's steps share a pile. On the route each has its own, where its wire comes in. */
  #piles(steps) {
    const piles = new Map();
    for (const step of steps) {
      const [shared, box] = [
        this.#box(`queue_${step.processor}`),
        this.boxes.get(step) ?? this.processors.get(step),
      ];
      const name = shared ? step.processor : step.id;
      if (!box) continue;
      const around = shared ? this.processors.get(step) : box;
      if (!piles.has(name))
        piles.set(name, { room: shared ?? this.#roomBeside(step, box), around, steps: [] });
      piles.get(name).steps.push(step);
    }
    return [...piles.values()];
  }

  #roomBeside(step, box) {
    const { width, height, gap } = PILE;
    const entry = this.wires.find((wire) => wire.reader === step)?.points.end ?? {
      x: box.x,
      y: box.y + box.height / 2,
    };
    const isSideways = entry.y > box.y + 1 && entry.y < box.y + box.height - 1;
    if (!isSideways) return { x: entry.x + gap, y: box.y - height - 2, width, height };
    const x = entry.x < box.x + box.width / 2 ? box.x - width - gap + 2 : box.x + box.width + gap;
    const rise = Math.max(height, entry.y - box.y - WIRE_CLEARANCE);
    return { x, y: entry.y - WIRE_CLEARANCE - rise, width, height: rise };
  }
}
