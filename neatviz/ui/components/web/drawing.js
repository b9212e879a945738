// Draws the graph: stages as HTML over edges in SVG. Only what has changed is rebuilt.
import { html, icon, setAttributes, svg } from "./dom.js";
import { enclosing, grown } from "./geometry.js";
import { COLUMN_PITCH, STAGE_HEIGHT, STAGE_WIDTH, stageBox } from "./layout.js";
import { curve, inputCounts, inputOffset, planWires, ruler } from "./wires.js";

/** Room beside the stages for ports and for edges that turn round. */
export const SIDE_ROOM_PX = 20;
const LABEL_ROOM_PX = STAGE_WIDTH - 19; // less a stage's padding
const [TAG_ROOM_PX, TAG_SURROUND_PX, PIN_PX] = [STAGE_WIDTH - 11, 15, 11]; // as in canvas.css

/** Keep one child of `parent` for each [key, value] in `items`, made again when its value changes. */
function reconcile(parent, drawn, items, make) {
  for (const [key, { node }] of drawn) {
    if (items.has(key)) continue;
    node.remove();
    drawn.delete(key);
  }
  for (const [key, value] of items) {
    const signature = JSON.stringify(value);
    const old = drawn.get(key);
    if (old?.signature === signature) continue;
    const node = old ? refill(old.node, make(value)) : parent.appendChild(make(value));
    drawn.set(key, { node, signature });
  }
}

/** Make `node` look like `model`. It stays the same element, so whatever points at it stays good. */
function refill(node, model) {
  const names = [...node.getAttributeNames(), ...model.getAttributeNames()].filter(
    (name) => name !== "data-target",
  );
  node.replaceChildren(...model.childNodes);
  return setAttributes(node, Object.fromEntries(names.map((name) => [name, model.getAttribute(name)])));
}

export function describeStage({ name, label, op, processor, processor_label, pinned, badge, error }) {
  const place = processor && `${pinned ? "pinned to" : "on"} ${processor_label ?? processor}`;
  return [label, label !== name && name, op, badge, place].filter(Boolean).join(", ") + (error ? `. ${error}` : "");
}

export function describeEdge({ source, port, target, text }) {
  return `${source}${port === null ? "" : `.${port}`} to ${target}${text ? `: ${text}` : ""}`;
}

/** One port stands for all of a stage's outputs; pointing at it lists them, each ready to be dragged. */
function outputPort(outputs) {
  const rows = outputs.map(({ name, type_text }) =>
    html("div", { "data-port": `out.${name}` }, html("b", {}, name), html("span", {}, type_text)),
  );
  const several = outputs.length > 1;
  const title = several ? `All ${outputs.length} outputs` : outputs[0].type_text;
  return html(
    "div",
    { class: several ? "outputs several" : "outputs" },
    html("div", { class: "port", "data-port": "out", title }),
    several && html("div", { class: "port-list" }, ...rows),
  );
}

/** The label, unless only the name fits: an imported model's labels often differ only near their ends. */
function headingOf({ name, label }, fontFamily) {
  ruler.font = `600 13px ${fontFamily}`;
  const fits = (text) => ruler.measureText(text).width <= LABEL_ROOM_PX;
  return label && (fits(label) || !fits(name)) ? label : name;
}

/** The processor with its role, where that fits along the stage's top beside its other tags. */
function processorTagOf({ processor, processor_label, pinned, badge, error }, fontFamily) {
  ruler.font = `600 12px ${fontFamily}`;
  const texts = [error && "!", badge, processor_label].filter(Boolean);
  const widthPx = texts.reduce((sum, text) => sum + ruler.measureText(text).width + TAG_SURROUND_PX, 0);
  return processor_label && widthPx + (pinned ? PIN_PX : 0) <= TAG_ROOM_PX ? processor_label : processor;
}

function stageElement({ stage, heading, processorTag, inputs }) {
  const description = describeStage(stage);
  const node = html(
    "div",
    {
      class: "stage",
      role: "group",
      "data-stage": stage.name,
      "aria-label": description,
      title: description,
    },
    html("div", { class: "label" }, heading),
    html("div", { class: "op" }, heading === stage.name ? stage.op : `${stage.name} · ${stage.op}`),
    html(
      "div",
      { class: "tags" },
      stage.error && html("span", { class: "tag fault" }, "!"),
      stage.badge && html("span", { class: "tag badge" }, stage.badge),
      (stage.processor || stage.pinned) &&
        html(
          "span",
          { class: "tag processor" },
          stage.pinned && icon("pin"),
          html("span", {}, processorTag),
        ),
    ),
    ...Array.from({ length: inputs }, (_, index) =>
      html("div", { class: "port", "data-port": "in", style: `top: ${inputOffset(index, inputs)}px` }),
    ),
    stage.outputs.length && outputPort(stage.outputs),
  );
  if (stage.colour) node.style.setProperty("--tint", stage.colour);
  return setAttributes(node, { "data-processor": stage.processor, "data-error": Boolean(stage.error) });
}

function wireElement({ id, edge, path, end }) {
  return svg(
    "g",
    { class: "wire", "data-edge": id, role: "img", "aria-label": describeEdge(edge) },
    svg("title", {}, describeEdge(edge)),
    svg("path", { class: "reach", d: path }),
    svg("path", { class: "line", d: path }),
    svg("path", { class: "head", d: `M${end[0] - 3} ${end[1]}l-7 -3.5v7z` }),
  );
}

function textElement({ lines, crowded }) {
  return svg(
    "g",
    { class: crowded ? "wire-text crowded" : "wire-text" },
    ...lines.flatMap(({ text, x, y, box }) => [
      svg("rect", { ...grown(box, 2, 0), rx: 3 }),
      svg("text", { x, y }, text),
    ]),
  );
}

export class Drawing {
  #stages = new Map();
  #wires = new Map();
  #texts = new Map();
  #wireLayer = svg("g");
  #textLayer = svg("g");
  #looseWire = svg("path", { class: "loose-wire" });
  #band = svg("rect", { class: "band" });
  #marked = null;

  constructor(world) {
    this.world = world;
    world.style.cssText = `--stage-width: ${STAGE_WIDTH}px; --stage-height: ${STAGE_HEIGHT}px`;
    world.append(
      svg("svg", { class: "layer" }, this.#wireLayer, this.#textLayer),
      svg("svg", { class: "layer above" }, this.#looseWire, this.#band),
    );
  }

  /** Draw everything, and return the rectangle that it covers. */
  draw(graph, positions, selectedEdge) {
    const { fontFamily } = getComputedStyle(this.world);
    const wires = planWires(graph, positions, fontFamily);
    const counts = inputCounts(graph);
    const looks = [...graph.stages].map(([name, stage]) => [
      name,
      {
        stage: { ...stage, position: null },
        heading: headingOf(stage, fontFamily),
        processorTag: processorTagOf(stage, fontFamily),
        inputs: counts.get(name),
      },
    ]);
    const wiresById = new Map(wires.map((wire) => [wire.id, wire]));
    reconcile(this.world, this.#stages, new Map(looks), stageElement);
    reconcile(this.#wireLayer, this.#wires, wiresById, wireElement);
    reconcile(this.#textLayer, this.#texts, wiresById, textElement);

    const selection = new Set(graph.selection);
    this.place(positions);
    for (const [name, { node }] of this.#stages)
      setAttributes(node, { "data-selected": selection.has(name) });
    for (const [id, { node }] of [...this.#wires, ...this.#texts]) {
      setAttributes(node, { "data-selected": id === selectedEdge });
    }
    if (!positions.size) return { x: 0, y: 0, width: 2 * COLUMN_PITCH, height: STAGE_HEIGHT };
    const stages = [...positions.values()].map((position) => grown(stageBox(position), SIDE_ROOM_PX, 10));
    return enclosing([...stages, ...wires.map((wire) => grown(wire.box, 0, 7))]);
  }

  /** Move stages, and leave the edges as they are. */
  place(positions) {
    for (const [name, [x, y]] of positions) {
      const node = this.#stages.get(name)?.node;
      if (node) Object.assign(node.style, { left: `${x}px`, top: `${y}px` });
    }
  }

  /** The edge being made, or none. */
  showLooseWire(start, end) {
    setAttributes(this.#looseWire, { d: start && curve(start, end) });
  }

  showBand(box = { x: 0, y: 0, width: 0, height: 0 }) {
    setAttributes(this.#band, box);
  }

  /** Mark the stage or edge that a gesture would land on, or none. */
  markTarget({ stage, edge, refused } = {}) {
    this.#marked?.removeAttribute("data-target");
    this.#marked = (this.#stages.get(stage) ?? this.#wires.get(edge))?.node;
    this.#marked?.setAttribute("data-target", refused ? "refused" : "welcome");
  }
}
