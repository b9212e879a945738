// The canvas's keys. Those for the view are the frame's.
import { ARROWS, neighbour } from "./geometry.js";
import { connectionProblem, edgeId, edgesAt } from "./graph.js";
import { STAGE_HEIGHT, stageBox } from "./layout.js";
import { outputPoint } from "./wires.js";

const NUDGE_PX = 16;

export const CANVAS_HELP = [
  ["/", "Search; Enter adds a stage"],
  ["Arrows", "Select; with Ctrl, several"],
  ["Enter", "Edit settings; Esc returns"],
  ["F2", "Edit the stage’s label"],
  ["Shift+click or drag", "Select several"],
  ["Ctrl+A", "Select all"],
  ["Shift+arrows", "Move"],
  ["C, arrows, Enter", "Connect to a stage"],
  ["E", "Select the stage’s next edge"],
  ["Drop on an edge", "Insert a stage there"],
  ["Delete", "Delete stages or an edge"],
  ["Ctrl+D", "Duplicate"],
  ["Ctrl+Z, Ctrl+Y", "Undo, redo"],
  ["T", "Tidy the layout"],
];

export class Keyboard {
  /** While connecting: {source, port, target}. */
  #connection = null;
  /** The stage that the keys last stood on; it outlasts the selection of one of its edges. */
  #cursor;

  constructor(editor, palette) {
    Object.assign(this, { editor, palette });
    const { panel, area, help } = editor.frame;
    panel.addEventListener("keydown", (event) => {
      if (event.defaultPrevented || event.altKey || (event.key === "Escape" && !help.hidden)) return;
      // The search field keeps its keys, except that with nothing typed, undo means the graph.
      const typing = event.target.matches("input");
      if (typing && (event.target.value || !/^[zy]$/i.test(event.key))) return;
      this.#cursor = editor.graph.selection.at(-1) ?? this.#cursor;
      const action = this.#connection ? this.#connectingAction(event) : this.#action(event);
      if (!action) return;
      event.preventDefault();
      action();
    });
    for (const type of ["blur", "pointerdown"])
      area.addEventListener(type, () => this.#connection && this.#aim(null));
  }

  #action({ key, shiftKey, ctrlKey, metaKey }) {
    const { editor } = this;
    const command = ctrlKey || metaKey;
    if (ARROWS[key]) return () => (shiftKey ? this.#nudge(ARROWS[key]) : this.#step(ARROWS[key], command));
    const anySelected = editor.graph.selection.length > 0 || editor.selectedEdge !== null;
    const actions = command
      ? {
          z: () => editor.travel(shiftKey ? "redo" : "undo"),
          y: () => editor.travel("redo"),
          d: () => editor.duplicateSelection(),
          a: () => editor.select([...editor.graph.stages.keys()]),
        }
      : {
          "/": () => this.palette.focus(),
          c: () => this.#startConnecting(),
          e: () => this.#nextEdge(),
          t: () => editor.tidy(),
          delete: () => editor.removeSelection(),
          backspace: () => editor.removeSelection(),
          escape: anySelected && !editor.view.alone && (() => editor.select([])),
        };
    return actions[key.toLowerCase()];
  }

  #connectingAction({ key }) {
    const connection = this.#connection;
    if (ARROWS[key])
      return () => this.#aim({ ...connection, target: this.#beside(connection.target, ARROWS[key]) });
    return {
      p: () => {
        const ports = [
          null,
          ...this.editor.graph.stages.get(connection.source).outputs.map(({ name }) => name),
        ];
        this.#aim({ ...connection, port: ports[(ports.indexOf(connection.port) + 1) % ports.length] });
      },
      enter: () => {
        this.#aim(null);
        this.editor.connect(connection);
      },
      escape: () => this.#aim(null),
    }[key.toLowerCase()];
  }

  #beside(name, direction) {
    const boxes = new Map([...this.editor.positions].map(([stage, position]) => [stage, stageBox(position)]));
    return neighbour(boxes, name, direction);
  }

  #step(direction, adding) {
    const { editor } = this;
    const next = this.#beside(this.#cursor, direction);
    if (next === undefined) return;
    editor.select([...(adding ? editor.graph.selection.filter((name) => name !== next) : []), next]);
    editor.reveal(next);
  }

  #nudge(direction) {
    const { editor } = this;
    const nudged = (name) =>
      editor.positions.get(name).map((value, axis) => value + direction[axis] * NUDGE_PX);
    if (!editor.graph.selection.length) return;
    editor.move(new Map(editor.graph.selection.map((name) => [name, nudged(name)])));
    editor.reveal(this.#cursor);
  }

  #nextEdge() {
    const ids = edgesAt(this.editor.graph, this.#cursor).map(edgeId);
    if (ids.length) this.editor.selectEdge(ids[(ids.indexOf(this.editor.selectedEdge) + 1) % ids.length]);
  }

  #startConnecting() {
    const source = this.editor.graph.selection.at(-1);
    if (source === undefined)
      return this.editor.messages.refuse("Select the stage to connect from, then press C.");
    this.editor.frame.focus();
    this.#aim({ source, port: null, target: this.#beside(source, ARROWS.ArrowRight) });
  }

  /** Show the connection that Enter would make, or with null, stop connecting. */
  #aim(connection) {
    const { drawing, messages, graph, positions } = this.editor;
    const { source, port, target } = connection ?? {};
    this.#connection = positions.has(source) && positions.has(target) ? connection : null;
    if (!this.#connection) {
      drawing.showLooseWire();
      drawing.markTarget();
      messages.clear();
      return;
    }
    const problem = connectionProblem(graph, connection);
    const [x, y] = positions.get(target);
    drawing.showLooseWire(outputPoint(positions.get(source)), [x, y + STAGE_HEIGHT / 2]);
    drawing.markTarget({ stage: target, refused: problem });
    const [from, to] = [graph.stages.get(source), graph.stages.get(target)];
    const offer =
      problem ?? `Enter connects “${from.label}”${port === null ? "" : ` (${port})`} to “${to.label}”.`;
    messages.hint(
      `${offer} Arrows choose a stage${from.outputs.length > 1 ? ", P an output" : ""}; Esc cancels.`,
    );
    this.editor.reveal(target);
  }
}
