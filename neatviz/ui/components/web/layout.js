// Where stages go when the document does not say: in layers from left to right, wrapped like lines of text.
import { grown, overlap } from "./geometry.js";
import { adjacent } from "./graph.js";

export const STAGE_WIDTH = 132;
export const STAGE_HEIGHT = 44;
export const COLUMN_PITCH = STAGE_WIDTH + 92; // the gap holds an edge's text
export const LINE_PITCH = STAGE_HEIGHT + 44; // the gap holds the edges that run back to the left
const BRANCH_PITCH = STAGE_HEIGHT + 20;
const MOST_BRANCHES_WRAPPED = 2; // more would tangle, so the line runs on instead

export const stageBox = ([x, y]) => ({ x, y, width: STAGE_WIDTH, height: STAGE_HEIGHT });

export const columnsIn = (widthPx) => Math.max(2, Math.floor((widthPx - STAGE_WIDTH) / COLUMN_PITCH) + 1);

/** Each stage's layer, one past its deepest input. A cycle, which a document may hold, is cut somewhere. */
export function layersOf(graph) {
  const feeders = adjacent(graph, "target", "source");
  const readers = adjacent(graph, "source", "target");
  const waiting = new Map([...feeders].map(([name, list]) => [name, list.length]));
  const ready = [...waiting.keys()].filter((name) => !waiting.get(name));
  const layers = new Map();
  while (layers.size < graph.stages.size) {
    const name = ready.pop() ?? [...waiting.keys()].find((candidate) => !layers.has(candidate));
    layers.set(name, Math.max(-1, ...feeders.get(name).map((feeder) => layers.get(feeder) ?? -1)) + 1);
    for (const reader of readers.get(name)) {
      waiting.set(reader, waiting.get(reader) - 1);
      if (!waiting.get(reader) && !layers.has(reader)) ready.push(reader);
    }
  }
  // A source stands just before its first reader.
  for (const [name, list] of readers) {
    if (list.length && !feeders.get(name).length)
      layers.set(name, Math.min(...list.map((r) => layers.get(r))) - 1);
  }
  return layers;
}

const mayWrapBefore = (layers, index) =>
  Math.max(layers[index].length, layers[index - 1].length) <= MOST_BRANCHES_WRAPPED;

/** How many layers, from `start` on, have to share a line. */
function unbrokenRun(layers, start) {
  let end = start + 1;
  while (end < layers.length && !mayWrapBefore(layers, end)) end += 1;
  return end - start;
}

function layeredPositions(graph, columns) {
  const feeders = adjacent(graph, "target", "source");
  const connected = new Set(graph.edges.flatMap((edge) => [edge.source, edge.target]));
  const layerOf = layersOf(graph);
  const layers = [];
  for (const name of graph.stages.keys())
    if (connected.has(name)) (layers[layerOf.get(name)] ??= []).push(name);
  // Unconnected stages follow the rest, one to a column.
  for (const name of graph.stages.keys()) if (!connected.has(name)) layers.push([name]);

  const positions = new Map();
  const rows = new Map();
  let [top, deepest, column] = [0, 0, 0];
  layers.filter(Boolean).forEach((names, layer, all) => {
    if (column && mayWrapBefore(all, layer) && column + unbrokenRun(all, layer) > columns)
      [top, deepest, column] = [top + deepest * BRANCH_PITCH + LINE_PITCH, 0, 0];
    // Staying level with the highest input keeps branches straight; ties keep the document's order.
    const level = (name) => Math.min(...feeders.get(name).map((feeder) => rows.get(feeder) ?? 1e9), 1e9);
    let row = -1;
    for (const name of names.sort((a, b) => level(a) - level(b))) {
      const fresh = column === 0 || level(name) === 1e9;
      row = fresh ? row + 1 : Math.max(row + 1, level(name));
      rows.set(name, row);
      positions.set(name, [column * COLUMN_PITCH, top + row * BRANCH_PITCH]);
    }
    deepest = Math.max(deepest, row);
    column += 1;
  });
  return positions;
}

/** `position`, or the first place below it where a stage touches none of those at `taken`. */
export function freeSpot([x, y], taken) {
  const boxes = [...taken].map((position) => grown(stageBox(position), 8, 10));
  while (boxes.some((box) => overlap(box, stageBox([x, y])))) y += BRANCH_PITCH;
  return [x, y];
}

/** A free place to the right of stage `after`; on a new line if there is none, or this line is full. */
export function spotAfter(after, positions, columns) {
  const taken = [...positions.values()];
  if (!taken.length) return [0, 0];
  const left = Math.min(...taken.map(([x]) => x));
  const [x, y] = positions.get(after) ?? [Infinity, Math.max(...taken.map((position) => position[1]))];
  const fits = x + COLUMN_PITCH <= left + (columns - 1) * COLUMN_PITCH;
  return freeSpot(fits ? [x + COLUMN_PITCH, y] : [left, y + LINE_PITCH], taken);
}

/** Gives every stage a position, and remembers the automatic ones so that they do not jump. */
export class Layout {
  #automatic = new Map();
  #madeFor = "";
  #feeders = new Map();

  forget() {
    this.#automatic = new Map();
  }

  /** With `holdStill`, a change of structure moves nothing: the user is working on what they see. */
  positions(graph, columns, holdStill) {
    const stages = [...graph.stages.values()];
    const positions = new Map(
      stages.filter((stage) => stage.position).map((stage) => [stage.name, stage.position]),
    );
    const madeFor = `${columns} ${positions.size > 0}`;
    const feeders = adjacent(graph, "target", "source");
    if (!holdStill && (madeFor !== this.#madeFor || needsNewLayout(this.#feeders, feeders))) this.forget();
    [this.#madeFor, this.#feeders] = [madeFor, feeders];

    for (const [name, position] of this.#automatic)
      if (graph.stages.has(name) && !positions.has(name)) positions.set(name, position);
    this.#automatic = positions.size ? filledIn(graph, positions, columns) : layeredPositions(graph, columns);
    return new Map(stages.map(({ name }) => [name, this.#automatic.get(name)]));
  }
}

/** Whether several stages came at once, or an old one has a new feeder. Lesser edits move nothing else. */
function needsNewLayout(before, after) {
  const added = [...after.keys()].filter((name) => !before.has(name));
  const isRewired = ([name, feeders]) => after.get(name)?.some((feeder) => !feeders.includes(feeder));
  return added.length > 1 || [...before].some(isRewired);
}

/** Positions for all, where some stages have their places already: the others follow their inputs. */
function filledIn(graph, placed, columns) {
  const feeders = adjacent(graph, "target", "source");
  const layers = layersOf(graph);
  const positions = new Map(placed);
  const unplaced = [...graph.stages.keys()].filter((name) => !placed.has(name));
  for (const name of unplaced.sort((a, b) => layers.get(a) - layers.get(b))) {
    positions.set(name, spotAfter(feeders.get(name)[0], positions, columns));
  }
  return positions;
}
