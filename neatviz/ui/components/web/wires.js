// The course of each edge, and where its text goes.
//
// An edge is a plain curve where nothing is in its way. Otherwise it runs along a level channel between the
// stages, as an edge that wraps to the next line does:   [a]─╮
//                                                     ╭──────╯
//                                                     ╰─[b]
import { enclosing, grown, overlap, spanned } from "./geometry.js";
import { edgeId } from "./graph.js";
import { STAGE_HEIGHT, STAGE_WIDTH, layersOf, stageBox } from "./layout.js";

const TEXT_HEIGHT = 14;
const CORNER_RADIUS = 8;
/** How far channels lie above or below a stage; the nearer clears the processor's tag. */
const CHANNEL_GAPS = [15, 29];

export const ruler = new OffscreenCanvas(1, 1).getContext("2d");

export const outputPoint = ([x, y]) => [x + STAGE_WIDTH, y + STAGE_HEIGHT / 2];

export const inputOffset = (index, count) => Math.round((STAGE_HEIGHT * (index + 0.5)) / count);

/** How many input ports each stage shows: those in use, and those that it still needs. */
export function inputCounts(graph) {
  const counts = new Map();
  for (const { name, min_inputs, max_inputs } of graph.stages.values()) {
    counts.set(name, Math.max(min_inputs, max_inputs === 0 ? 0 : 1));
  }
  for (const { target, index } of graph.edges) counts.set(target, Math.max(counts.get(target), index + 1));
  return counts;
}

export function curve([x1, y1], [x2, y2]) {
  const pull = x2 > x1 ? (x2 - x1) / 2 : 60;
  return `M${x1} ${y1}C${x1 + pull} ${y1} ${x2 - pull} ${y2} ${x2} ${y2}`;
}

function roundedPath(points) {
  const corners = points.slice(1, -1).map((corner, index) => {
    const toward = ([x, y]) => {
      const share = Math.min(0.5, CORNER_RADIUS / (Math.hypot(x - corner[0], y - corner[1]) || 1));
      return `${corner[0] + (x - corner[0]) * share} ${corner[1] + (y - corner[1]) * share}`;
    };
    return `L${toward(points[index])}Q${corner.join(" ")} ${toward(points[index + 2])}`;
  });
  return `M${points[0].join(" ")}${corners.join("")}L${points.at(-1).join(" ")}`;
}

/** A branch turns off at once, and joins at the last, which leaves the gap between the columns free for text. */
function elbow(start, end, joins) {
  const turn = joins ? end[0] - 16 : start[0] + 8;
  return roundedPath([start, [turn, start[1]], [turn, end[1]], end]);
}

function curveIsClear(start, end, obstacles) {
  if (end[0] < start[0] + 16) return false;
  const span = grown(spanned(start, end), -2, 2);
  // Between neighbouring columns a curve of any height is clear; a longer one may sweep its whole span.
  return !obstacles.some((box) => overlap(box, span));
}

/** The corners of the cheapest course: through no stage, along no other edge, and then short. */
function channelCourse(start, end, [from, to], obstacles, usedRuns) {
  const span = grown(spanned(start, end), 24, STAGE_HEIGHT + 32);
  const near = obstacles.filter((box) => overlap(box, span));
  const runs = usedRuns.filter((box) => overlap(box, span));
  const levels = [
    from,
    to,
    enclosing([from, to, ...near.filter((box) => overlap(box, spanned(start, end)))]),
  ].flatMap(({ y, height }) => CHANNEL_GAPS.flatMap((gap) => [y + height + gap, y - gap]));
  let best = { cost: Infinity };
  for (const level of levels) {
    for (const stub of [12, 19]) {
      const [out, back] = [start[0] + stub, end[0] - stub - 2];
      const points = [start, [out, start[1]], [out, level], [back, level], [back, end[1]], end];
      const legs = [1, 2, 3].map((leg) => spanned(points[leg], points[leg + 1]));
      const hits = (boxes, leg) => boxes.filter((box) => overlap(box, grown(leg, 2))).length;
      let cost = legs[0].height + legs[2].height + stub;
      for (const leg of legs) {
        const parallel = runs.filter((run) => !run.width === !leg.width);
        cost += 5000 * hits(near, leg) + 300 * hits(parallel, leg);
      }
      if (cost < best.cost) best = { cost, points, legs };
    }
  }
  return best;
}

function shortened(text, width) {
  const letters = [...text.slice(0, 80)];
  if (ruler.measureText(text).width <= width) return text;
  while (letters.length && ruler.measureText(`${letters.join("")}…`).width > width) letters.pop();
  return `${letters.join("")}…`;
}

/** Lines of text centred on `x`, as {text, x, y, box}. */
function textLines(lines, x, room) {
  return lines.map(([whole, y]) => {
    const text = shortened(whole, Math.max(room, 84));
    const { width } = ruler.measureText(text);
    return { text, x, y, box: { x: x - width / 2, y: y - TEXT_HEIGHT / 2, width, height: TEXT_HEIGHT } };
  });
}

/** Ways to write an edge's text, best first: at several places along a channel, or astride a curve. */
function textPlacings({ edge: { text }, start, end, legs, joins }) {
  if (!text) return [[]];
  if (legs) {
    const { x, y, width } = legs[1];
    return [0.5, 0.3, 0.7].map((share) => textLines([[text, y]], x + width * share, width - 16));
  }
  const bend = Math.abs(end[1] - start[1]);
  const right = joins && bend >= TEXT_HEIGHT ? end[0] - 12 : end[0];
  const room = right - start[0] - 12;
  const [first, ...rest] = ruler.measureText(text).width <= room - 16 ? [text] : text.split(" ");
  const x = (start[0] + right) / 2;
  // Text clears a slight bend, and keeps to the end of a steep one that has fewer edges.
  const lift = bend < TEXT_HEIGHT ? bend / 2 : 0;
  const middle = (start[1] + end[1]) / 2;
  const levels = bend < TEXT_HEIGHT ? [middle] : joins ? [start[1], middle] : [end[1], start[1], middle];
  return levels.map((y) => {
    const lines = [
      [first, y - 9 - lift],
      [rest.join(" "), y + 10 + lift],
    ];
    return textLines(
      lines.filter(([line]) => line),
      x,
      room,
    );
  });
}

function courses(graph, positions, obstacles) {
  const counts = inputCounts(graph);
  const layers = layersOf(graph);
  const isAloneInLayer = (name) => [...layers.values()].filter((at) => at === layers.get(name)).length === 1;
  const usedRuns = [];
  // Edges that skip layers choose last, and so go round the main chain.
  const reach = (edge) => layers.get(edge.target) - layers.get(edge.source);
  const edges = graph.edges.toSorted((a, b) => reach(a) - reach(b));
  return edges.map((edge) => {
    const [from, to] = [positions.get(edge.source), positions.get(edge.target)];
    const start = outputPoint(from);
    const end = [to[0], to[1] + inputOffset(edge.index, counts.get(edge.target))];
    const span = spanned(start, end);
    const steep = span.height > Math.max(span.width / 2, STAGE_HEIGHT);
    if (curveIsClear(start, end, obstacles) && !(steep && reach(edge) > 1)) {
      const joins = counts.get(edge.target) > 1;
      // Edges that join different stages of one column would share a line, and could not be told apart.
      const square = steep && (!joins || isAloneInLayer(edge.target));
      const path = square ? elbow(start, end, joins) : curve(start, end);
      return { edge, start, end, joins, path, boxes: [span] };
    }
    const { points, legs } = channelCourse(start, end, [stageBox(from), stageBox(to)], obstacles, usedRuns);
    usedRuns.push(...legs);
    return { edge, start, end, legs, path: roundedPath(points), boxes: legs };
  });
}

/** For each edge: {id, edge, path, end, lines, crowded, box}. Crowded text shows only while it is selected. */
export function planWires(graph, positions, fontFamily) {
  ruler.font = `12px ${fontFamily}`;
  const taken = [...positions.values()].map(stageBox);
  const all = courses(graph, positions, taken);
  const touches = (boxes, placing) => placing.some((line) => boxes.some((box) => overlap(line.box, box)));
  return all.map((course) => {
    const { edge, end, path, boxes } = course;
    const placings = textPlacings(course);
    // Text longer than its channel would hide the edge's corners, and the edge would look broken.
    const fits = (line) => !course.legs || line.box.width + 16 <= course.legs[1].width;
    const free = placings.filter((placing) => placing.every(fits) && !touches(taken, placing));
    const uncrossed = (placing) => all.every((other) => other === course || !touches(other.boxes, placing));
    const lines = (free.length > 1 && free.find(uncrossed)) || free[0];
    taken.push(...(lines ?? []).map((line) => line.box));
    return {
      id: edgeId(edge),
      edge,
      end,
      path,
      lines: lines ?? placings[0],
      crowded: !lines,
      box: enclosing(boxes),
    };
  });
}
