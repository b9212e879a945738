// The canvas's pointer gestures: connect, move, select, pan, and carry a stage in from the palette.
import { followDrag, html } from "./dom.js";
import { overlap, spanned } from "./geometry.js";
import { connectionProblem } from "./graph.js";
import { STAGE_HEIGHT, STAGE_WIDTH, stageBox } from "./layout.js";
import { outputPoint } from "./wires.js";

const SNAP_PX = 7;

export function listenToPointer(editor) {
  editor.frame.area.addEventListener("pointerdown", (press) => {
    if (press.button > 1) return;
    const { port } = press.target.closest("[data-port]")?.dataset ?? {};
    const { stage } = press.target.closest("[data-stage]")?.dataset ?? {};
    const { edge } = press.target.closest("[data-edge]")?.dataset ?? {};
    if (press.button === 1) editor.view.dragFrom(press);
    else if (port) dragWire(editor, press, stage, port);
    else if (stage !== undefined) dragStages(editor, press, stage);
    else if (press.shiftKey) dragBand(editor, press);
    else editor.view.dragFrom(press, () => (editor.edge(edge) ? editor.selectEdge(edge) : editor.select([])));
  });
}

/** What lies under the pointer, however deep: {inside, stage, edge}. */
function under({ frame }, { clientX, clientY }) {
  const nodes = frame.root.getRootNode().elementsFromPoint(clientX, clientY);
  const first = (name) => nodes.map((node) => node.closest(`[data-${name}]`)).find(Boolean)?.dataset[name];
  return { inside: nodes.includes(frame.area), stage: first("stage"), edge: first("edge") };
}

/** Whole pixels, in line with one of the `others` where that is close. */
function snapped(position, others) {
  return position.map(
    (value, axis) => others.find((o) => Math.abs(o[axis] - value) < SNAP_PX)?.[axis] ?? Math.round(value),
  );
}

/** From an output to a stage, or backwards from an input. */
function dragWire(editor, press, stage, port) {
  const { drawing, messages, view, frame } = editor;
  const backwards = port === "in";
  const anchor = backwards ? view.toWorld(press) : outputPoint(editor.positions.get(stage));
  const connection = (other) =>
    backwards
      ? { source: other, port: null, target: stage }
      : { source: stage, port: port === "out" ? null : port.slice("out.".length), target: other };
  const otherStage = (event) => [under(editor, event).stage].find((name) => name !== stage);
  followDrag(press, {
    move(event) {
      frame.area.classList.add("wiring");
      const ends = [anchor, view.toWorld(event)];
      drawing.showLooseWire(...(backwards ? ends.reverse() : ends));
      const other = otherStage(event);
      const problem = other !== undefined && connectionProblem(editor.graph, connection(other));
      drawing.markTarget({ stage: other, refused: problem });
      if (problem) messages.refuse(problem);
      else messages.clear();
    },
    end() {
      frame.area.classList.remove("wiring");
      drawing.showLooseWire();
      drawing.markTarget();
    },
    drop(event) {
      const other = otherStage(event);
      if (other !== undefined) editor.connect(connection(other));
    },
    click: () => editor.select([stage]),
  });
}

function dragStages(editor, press, grabbed) {
  const { selection } = editor.graph;
  const selected = selection.includes(grabbed);
  const adding = press.shiftKey || press.ctrlKey || press.metaKey;
  const names = selected ? selection : [...(adding ? selection : []), grabbed];
  const origins = editor.positions;
  const others = [...origins].filter(([name]) => !names.includes(name)).map(([, position]) => position);
  const [start, origin] = [editor.view.toWorld(press), origins.get(grabbed)];
  const positionsAt = (event) => {
    const wanted = editor.view.toWorld(event).map((value, axis) => origin[axis] + value - start[axis]);
    const shift = snapped(wanted, others).map((value, axis) => value - origin[axis]);
    const present = names.filter((name) => editor.graph.stages.has(name));
    return new Map(
      present.map((name) => [name, origins.get(name).map((value, axis) => value + shift[axis])]),
    );
  };
  // Edges are not routed again while a loose stage is carried, or they would dodge it as it came near.
  const loose = names.length === 1 && editor.canSplice(grabbed);
  const edgeAt = (event) => (loose ? under(editor, event).edge : undefined);
  followDrag(press, {
    move(event) {
      editor.carried = positionsAt(event);
      if (loose) editor.drawing.place(editor.carried);
      else editor.draw();
      editor.drawing.markTarget({ edge: edgeAt(event) });
    },
    end() {
      editor.carried = new Map();
      editor.drawing.markTarget();
      editor.draw();
    },
    drop(event) {
      const edge = edgeAt(event);
      if (edge) editor.splice(grabbed, edge);
      else editor.move(positionsAt(event));
    },
    click() {
      if (!adding) editor.select([grabbed]);
      else editor.select(selected ? selection.filter((name) => name !== grabbed) : names);
    },
  });
}

function dragBand(editor, press) {
  const bandTo = (event) => spanned(editor.view.toWorld(press), editor.view.toWorld(event));
  followDrag(press, {
    move: (event) => editor.drawing.showBand(bandTo(event)),
    end: () => editor.drawing.showBand(),
    drop(event) {
      const band = bandTo(event);
      const caught = [...editor.positions].filter(([, position]) => overlap(band, stageBox(position)));
      editor.select([...new Set([...editor.graph.selection, ...caught.map(([name]) => name)])]);
    },
  });
}

/** A press on a palette entry. It may be dropped on an edge, on a stage to follow it, or anywhere else. */
export function dragEntry(editor, press, entry) {
  const ghost = html("div", { class: "ghost" }, entry.title);
  const targetAt = (event) => {
    const { inside, stage, edge } = under(editor, event);
    if (stage !== undefined) return { inside, stage };
    return { inside, edge: entry.has_inputs && entry.has_outputs ? edge : undefined };
  };
  followDrag(press, {
    move(event) {
      if (!ghost.isConnected) editor.frame.panel.append(ghost);
      const { left, top } = editor.frame.panel.getBoundingClientRect();
      Object.assign(ghost.style, { left: `${event.clientX - left}px`, top: `${event.clientY - top}px` });
      editor.drawing.markTarget(targetAt(event));
    },
    end() {
      ghost.remove();
      editor.drawing.markTarget();
    },
    drop(event) {
      const { inside, stage, edge } = targetAt(event);
      if (!inside) return;
      const [x, y] = editor.view.toWorld(event);
      if (stage !== undefined) editor.addAfter(entry, stage);
      else if (edge) editor.addOnEdge(entry, edge);
      else
        editor.addAt(
          entry,
          snapped([x - STAGE_WIDTH / 2, y - STAGE_HEIGHT / 2], [...editor.positions.values()]),
        );
      editor.frame.focus();
    },
    click: () => editor.addAtSelection(entry),
  });
}
