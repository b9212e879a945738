// The canvas's state, and each thing that the user can ask of it, whether by pointer or by key.
import { html, setAttributes } from "./dom.js";
import { Drawing, SIDE_ROOM_PX, describeEdge, describeStage } from "./drawing.js";
import { grown } from "./geometry.js";
import {
  connectionProblem,
  downstream,
  edgeId,
  edgesAt,
  foreseenGraph,
  inputsOf,
  structureText,
  unusedName,
} from "./graph.js";
import { COLUMN_PITCH, Layout, STAGE_HEIGHT, columnsIn, freeSpot, spotAfter, stageBox } from "./layout.js";
import { Messages } from "./messages.js";

const NO_SCENE = { stages: [], edges: [], palette: [], selection: [] };
const CHANGES_NOTHING = new Set(["select", "undo", "redo"]);

export class Editor {
  scene = NO_SCENE;
  graph = foreseenGraph(NO_SCENE, []);
  positions = new Map();
  selectedEdge = null;
  /** Where the stages in the user's hand are, until they are put down. */
  carried = new Map();
  #layout = new Layout();
  #answered = 0;

  constructor(frame, outbox) {
    Object.assign(this, { frame, outbox, view: frame.view });
    this.drawing = new Drawing(frame.world);
    this.messages = new Messages(frame.area);
    this.view.onShow = () => this.messages.keepClear();
    this.firstMove = html(
      "div",
      { class: "first-move" },
      html("b", {}, "← Drag a source here from the list"),
      html("span", {}, "Then click the next stage to add it, connected."),
    );
    frame.area.append(this.firstMove);
  }

  /** Take what Python sent. */
  receive(scene, receipt) {
    const [before, shown] = [this.scene, this.graph.selection];
    this.scene = scene;
    const places = JSON.stringify(scene.stages.map((stage) => stage.position));
    this.outbox.receive(receipt, structureText(foreseenGraph(scene, [])) + places);
    if (scene.document_id !== before.document_id) {
      this.#layout.forget();
      this.selectedEdge = null;
      this.view.following = true;
      this.positions = new Map();
    }
    this.refresh();
    if (scene.notice && (scene.notice !== before.notice || this.outbox.acknowledged !== this.#answered)) {
      this.messages.refuse(scene.notice);
    }
    this.#answered = this.outbox.acknowledged;
    if (this.graph.selection.some((name) => !shown.includes(name))) this.reveal(this.graph.selection.at(-1));
  }

  /** Work out the graph and its layout again, and draw them. */
  refresh({ holdStill = false, refit = false } = {}) {
    const edits = this.outbox.pending.flatMap((group) => group.edits);
    const before = JSON.stringify([...this.positions]);
    this.graph = foreseenGraph(this.scene, edits);
    if (!this.edge(this.selectedEdge) || this.graph.selection.length) this.selectedEdge = null;
    this.positions = this.#layout.positions(this.graph, this.#columns, holdStill);
    this.draw();
    const moved = !holdStill && JSON.stringify([...this.positions]) !== before;
    if (this.view.following && (refit || moved)) this.frame.fit();

    this.firstMove.hidden = this.graph.stages.size > 0;
    this.messages.showFaults(this.graph);
    this.frame.enable("undo", this.scene.can_undo || edits.some((edit) => !CHANGES_NOTHING.has(edit.kind)));
    this.frame.enable("redo", this.scene.can_redo || edits.some((edit) => edit.kind === "undo"));
    this.frame.enable("remove", this.graph.selection.length > 0 || this.selectedEdge !== null);
    setAttributes(this.frame.root, {
      "data-settled": String(!edits.length),
      "data-acknowledged": this.outbox.acknowledged,
    });
  }

  draw() {
    const positions = new Map([...this.positions, ...this.carried]);
    this.view.setBounds(this.drawing.draw(this.graph, positions, this.selectedEdge));
  }

  edge(id) {
    return this.graph.edges.find((edge) => edgeId(edge) === id);
  }

  reveal(name) {
    if (this.positions.has(name)) this.view.reveal(grown(stageBox(this.positions.get(name)), 8, 10));
  }

  select(names) {
    this.selectedEdge = null;
    if (JSON.stringify(names) === JSON.stringify(this.graph.selection)) this.refresh();
    else this.#post([{ kind: "select", names }]);
    if (names.length) this.frame.announce(describeStage(this.graph.stages.get(names.at(-1))));
  }

  selectEdge(id) {
    this.select([]);
    this.selectedEdge = id;
    this.refresh();
    this.frame.announce(`Edge from ${describeEdge(this.edge(id))}`);
  }

  /** Add a stage after the selected one, or into the selected edge. */
  addAtSelection(entry) {
    if (this.selectedEdge !== null) this.addOnEdge(entry, this.selectedEdge);
    else this.addAfter(entry, this.graph.selection.at(-1));
  }

  addAfter(entry, stage) {
    const after = entry.has_inputs && this.graph.stages.get(stage)?.outputs.length ? stage : null;
    const position = this.#isAutomatic ? null : spotAfter(after, this.positions, this.#columns);
    this.reveal(this.#add(entry, position, after));
  }

  addAt(entry, position) {
    this.view.following = false;
    this.#add(entry, position, null);
  }

  addOnEdge(entry, id) {
    if (!entry.has_inputs || !entry.has_outputs) {
      this.messages.refuse(
        `${entry.title} has no ${entry.has_inputs ? "output" : "input"}, so it cannot go on an edge.`,
      );
      return;
    }
    const { target, index } = this.edge(id);
    const name = unusedName(this.graph, entry.op);
    const room = this.#isAutomatic ? null : this.#roomOnEdge(name, id);
    const splice = [{ kind: "splice", name, target, index }, ...(room ? this.#moveEdits(room) : [])];
    this.reveal(this.#add(entry, room?.get(name) ?? null, null, splice));
  }

  canSplice(name) {
    const stage = this.graph.stages.get(name);
    return stage?.max_inputs !== 0 && stage?.outputs.length > 0 && !edgesAt(this.graph, name).length;
  }

  splice(name, id) {
    const { target, index } = this.edge(id);
    const moves = this.#moveEdits(this.#roomOnEdge(name, id));
    this.#post([{ kind: "splice", name, target, index }, ...moves, { kind: "select", names: [name] }]);
  }

  connect(connection) {
    const problem = connectionProblem(this.graph, connection);
    if (problem) return this.messages.refuse(problem);
    const { target } = connection;
    const replaced =
      this.graph.stages.get(target).max_inputs === 1 ? inputsOf(this.graph, target).slice(0, 1) : [];
    const cuts = replaced.map(({ index }) => ({ kind: "disconnect", target, index }));
    this.#post([...cuts, { kind: "connect", ...connection }], { holdStill: true });
    this.frame.announce(`Connected ${describeEdge(connection)}`);
  }

  /** Put stages down at `positions`, selected. */
  move(positions) {
    this.view.following = false;
    this.#post([...this.#moveEdits(positions), { kind: "select", names: [...positions.keys()] }]);
  }

  removeSelection() {
    const edge = this.edge(this.selectedEdge);
    const names = this.graph.selection;
    this.selectedEdge = null;
    if (edge)
      this.#post([{ kind: "disconnect", target: edge.target, index: edge.index }], { holdStill: true });
    else if (names.length)
      this.#post(
        [
          { kind: "remove", names },
          { kind: "select", names: [] },
        ],
        { holdStill: true },
      );
  }

  duplicateSelection() {
    if (this.graph.selection.length) this.#post([{ kind: "duplicate", names: this.graph.selection }]);
  }

  tidy() {
    this.#layout.forget();
    this.view.following = true;
    if (this.#isAutomatic) this.refresh({ refit: true });
    else this.#post([{ kind: "tidy" }], { refit: true });
  }

  /** `kind` is "undo" or "redo". */
  travel(kind) {
    this.#post([{ kind }]);
  }

  get #columns() {
    return columnsIn(this.frame.area.clientWidth - 2 * SIDE_ROOM_PX);
  }

  get #isAutomatic() {
    return [...this.graph.stages.values()].every((stage) => !stage.position);
  }

  #post(edits, options) {
    this.messages.clear();
    this.outbox.post(edits);
    this.refresh(options);
  }

  #add(entry, position, after, following = []) {
    const name = unusedName(this.graph, entry.op);
    const settle = position ? this.#moveEdits(new Map()) : [];
    const add = { kind: "add", name, op: entry.op, position, after };
    this.#post([...settle, add, ...following, { kind: "select", names: [name] }]);
    this.frame.announce(`Added ${name}${after === null ? "" : ` after ${after}`}`);
    return name;
  }

  /** A move that also fixes the unplaced stages where they are now, so that nothing jumps. */
  #moveEdits(moved) {
    const unplaced = [...this.positions].filter(([name]) => !this.graph.stages.get(name).position);
    const positions = [...unplaced, ...moved];
    return positions.length ? [{ kind: "move", positions: Object.fromEntries(positions) }] : [];
  }

  /** Positions that put `name` just after the edge's source, and push the rest of that line to the right. */
  #roomOnEdge(name, id) {
    const { source, target } = this.edge(id);
    const [[x, y], [targetX]] = [this.positions.get(source), this.positions.get(target)];
    const push = targetX > x ? Math.max(0, x + 2 * COLUMN_PITCH - targetX) : 0;
    const moved = new Map();
    for (const later of downstream(this.graph, target)) {
      const [laterX, laterY] = this.positions.get(later);
      if (push && laterX > x && Math.abs(laterY - y) < STAGE_HEIGHT)
        moved.set(later, [laterX + push, laterY]);
    }
    const others = new Map([...this.positions, ...moved]);
    others.delete(name);
    return moved.set(name, freeSpot([x + COLUMN_PITCH, y], others.values()));
  }
}
