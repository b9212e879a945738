// The canvas's entry point: puts its parts together once, and passes on what Python sends.
import { Editor } from "./editor.js";
import { Frame } from "./frame.js";
import { CANVAS_HELP, Keyboard } from "./keyboard.js";
import { Outbox } from "./outbox.js";
import { Palette } from "./palette.js";
import { dragEntry, listenToPointer } from "./pointer.js";
import { linkToInspector } from "./to_inspector.js";

/** By key. The module outlives a remount, and so do the view and the unacknowledged edits. */
const canvases = new Map();

function makeCanvas() {
  const palette = new Palette({
    onPress: (press, entry) => dragEntry(editor, press, entry),
    onChoose: (entry) => editor.addAtSelection(entry),
    onLeave: () => frame.focus(),
  });
  const frame = new Frame({
    kind: "canvas",
    title: ["Graph", "the stages that you draw"],
    tallest: "max(272px, min(56vh, 100vh - 448px))", // the route is to stay on the first screen
    label: "Graph editor. Press the question mark for its keys.",
    sidebar: palette.element,
    tools: [
      ["tidy", "Tidy the layout (T)", () => editor.tidy()],
      ["undo", "Undo (Ctrl+Z)", () => editor.travel("undo")],
      ["redo", "Redo (Ctrl+Y)", () => editor.travel("redo")],
      ["remove", "Delete the selection (Delete)", () => editor.removeSelection()],
    ],
    help: CANVAS_HELP,
    onResize: () => editor.refresh({ refit: true }),
  });
  let sendState;
  const outbox = new Outbox((message) => {
    if (frame.root.isConnected) sendState("edits", message);
    return frame.root.isConnected;
  });
  const editor = new Editor(frame, outbox);
  listenToPointer(editor);
  new Keyboard(editor, palette);
  linkToInspector(frame);
  // Edge texts are measured, so they are placed again once the page's font has arrived.
  document.fonts.addEventListener("loadingdone", () => frame.root.isConnected && editor.draw());

  return ({ data, parentElement, setStateValue }) => {
    const scene = JSON.parse(data.scene);
    sendState = setStateValue;
    frame.attach(parentElement, data.height);
    palette.setEntries(scene.palette);
    editor.receive(scene, data.receipt);
  };
}

export default function (component) {
  const { key } = component.data;
  if (!canvases.has(key)) canvases.set(key, makeCanvas());
  canvases.get(key)(component);
}
