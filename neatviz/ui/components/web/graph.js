// The browser's copy of the graph: Python's scene with the unacknowledged edits played over it.

/** {stages: Map by name, edges, selection}. The scene itself is never changed. */
export function foreseenGraph(scene, edits) {
  const graph = {
    stages: new Map(scene.stages.map((stage) => [stage.name, { ...stage }])),
    edges: scene.edges.map((edge) => ({ ...edge })),
    selection: scene.selection,
  };
  // Undo, redo and duplicate have no forecast: only Python knows their outcome.
  for (const edit of edits) FORECASTS[edit.kind]?.(graph, edit, scene.palette);
  graph.edges = graph.edges.filter((edge) => graph.stages.has(edge.source) && graph.stages.has(edge.target));
  graph.selection = graph.selection.filter((name) => graph.stages.has(name));
  return graph;
}

export const edgeId = ({ target, index }) => `${target}:${index}`;

export const inputsOf = (graph, name) => graph.edges.filter((edge) => edge.target === name);

export const edgesAt = (graph, name) =>
  graph.edges.filter((edge) => edge.source === name || edge.target === name);

function dropEdges(graph, doomed) {
  const dropped = graph.edges.filter(doomed).sort((a, b) => b.index - a.index);
  graph.edges = graph.edges.filter((edge) => !doomed(edge));
  for (const { target, index } of dropped) {
    for (const edge of inputsOf(graph, target)) if (edge.index > index) edge.index -= 1;
  }
}

const FORECASTS = {
  add(graph, { name, op, position, after }, palette) {
    const entry = palette.find((candidate) => candidate.op === op);
    if (!entry) return;
    graph.stages.set(name, {
      name,
      op,
      position,
      label: name,
      min_inputs: entry.has_inputs ? 1 : 0,
      max_inputs: entry.has_inputs ? null : 0,
      outputs: entry.has_outputs ? [{ name: "out", type_text: "" }] : [],
    });
    if (after !== null) FORECASTS.connect(graph, { source: after, port: null, target: name });
  },
  connect(graph, { source, port, target }) {
    graph.edges.push({ source, port, target, index: inputsOf(graph, target).length, text: "" });
  },
  disconnect(graph, edit) {
    dropEdges(graph, (edge) => edgeId(edge) === edgeId(edit));
  },
  splice(graph, edit) {
    const edge = graph.edges.find((candidate) => edgeId(candidate) === edgeId(edit));
    if (!edge) return;
    graph.edges.push({ ...edge, target: edit.name, index: 0 });
    Object.assign(edge, { source: edit.name, port: null, text: "" });
  },
  move(graph, { positions }) {
    for (const [name, position] of Object.entries(positions)) {
      if (graph.stages.has(name)) graph.stages.get(name).position = position;
    }
  },
  remove(graph, { names }) {
    const gone = new Set(names);
    for (const name of gone) graph.stages.delete(name);
    dropEdges(graph, (edge) => gone.has(edge.source) || gone.has(edge.target));
  },
  tidy(graph) {
    for (const stage of graph.stages.values()) stage.position = null;
  },
  select(graph, { names }) {
    graph.selection = names;
  },
};

/** For each stage, the names at the `far` end of the edges that have it at their `near` end. */
export function adjacent(graph, near, far) {
  const lists = new Map([...graph.stages.keys()].map((name) => [name, []]));
  for (const edge of graph.edges) lists.get(edge[near]).push(edge[far]);
  return lists;
}

/** The stage and everything that it feeds, however indirectly. */
export function downstream(graph, name) {
  const readers = adjacent(graph, "source", "target");
  const reached = new Set([name]);
  for (const stage of reached) for (const reader of readers.get(stage)) reached.add(reader);
  return reached;
}

/** Why this connection cannot be made, or null. A stage with a single input has it replaced. */
export function connectionProblem(graph, { source, port, target }) {
  const [from, to] = [graph.stages.get(source), graph.stages.get(target)];
  if (!from || !to) return "That stage is no longer in the graph.";
  const inputs = inputsOf(graph, target);
  if (source === target) return "A stage cannot feed itself.";
  if (!from.outputs.length) return `“${from.label}” has no output to connect.`;
  if (to.max_inputs === 0) return `“${to.label}” is a source, so it takes no input.`;
  if (downstream(graph, target).has(source)) {
    return `That would make a cycle: “${to.label}” already leads to “${from.label}”.`;
  }
  // Two fixed slots may well read one tensor, as in x + x.
  if (!(to.max_inputs > 1) && inputs.some((edge) => edge.source === source && edge.port === port)) {
    return `“${from.label}” already feeds “${to.label}”.`;
  }
  if (to.max_inputs > 1 && inputs.length >= to.max_inputs) {
    return `“${to.label}” takes ${to.max_inputs} inputs and has them all. Delete one of its edges first.`;
  }
  return null;
}

export function unusedName(graph, op) {
  let name = op;
  for (let count = 2; graph.stages.has(name); count++) name = `${op}_${count}`;
  return name;
}

/** Equal for graphs with the same stages and edges. */
export function structureText(graph) {
  const edges = graph.edges.map((edge) => JSON.stringify([edge.source, edge.port, edgeId(edge)]));
  return JSON.stringify([[...graph.stages.keys()].sort(), edges.sort()]);
}
