// CodeMirror, set up for a graph file. It knows nothing of Python: `source_box.js` keeps the two in step.
import { sourceMarks } from "./source_marks.js";

const REVEAL_MARGIN_PX = 48;

/** Where a position in `before` lies in `after`: on the same line, if that is still there, else nearby. */
function movedPosition(position, before, after) {
  const above = before.slice(0, position).split("\n");
  const [old, lines] = [before.split("\n"), after.split("\n")];
  const row = above.length - 1;
  const shifted = row + lines.length - old.length;
  const rows = position === before.length ? [shifted] : [row, shifted];
  const found = rows.find((each) => lines[each] === old[row]) ?? Math.min(row, lines.length - 1);
  const start = lines.slice(0, found).reduce((sum, line) => sum + line.length + 1, 0);
  const atEnd = old[row] !== "" && above[row] === old[row];
  return start + (atEnd ? lines[found].length : Math.min(above[row].length, lines[found].length));
}

/** One change that leaves their common start and end alone, so that the view does not jump. */
function changeBetween(before, after) {
  const shorter = Math.min(before.length, after.length);
  let [from, kept] = [0, 0];
  while (from < shorter && before[from] === after[from]) from++;
  while (from + kept < shorter && before.at(-1 - kept) === after.at(-1 - kept)) kept++;
  return { from, to: before.length - kept, insert: after.slice(from, after.length - kept) };
}

export class SourceEditor {
  #cm;
  #view;
  #marks;
  #marked = null;
  #scroll = [0, 0];

  /** `onEdit(isPaste)` follows each change that the user makes, and `onEnter()` follows Ctrl+Enter. */
  constructor(cm, text, { onEdit, onEnter }) {
    [this.#cm, this.#marks] = [cm, sourceMarks(cm)];
    const report = ({ transactions }) => {
      const edits = transactions.filter((each) => each.docChanged && !each.annotation(cm.Transaction.remote));
      if (edits.length) onEdit(edits.some((each) => each.isUserEvent("input.paste")));
    };
    const enter = () => {
      onEnter();
      return true;
    };
    this.#view = new cm.EditorView({
      doc: text,
      extensions: [
        cm.lineNumbers(),
        cm.history(),
        cm.yamlLanguage,
        cm.syntaxHighlighting(cm.classHighlighter),
        cm.bracketMatching(),
        cm.EditorView.lineWrapping,
        // Tab has no binding, so it moves on to the next control.
        cm.keymap.of([
          { key: "Mod-Enter", run: enter },
          { key: "Ctrl-Enter", run: enter },
          { key: "Enter", run: cm.insertNewlineKeepIndent, shift: cm.insertNewlineKeepIndent },
          ...cm.defaultKeymap,
          ...cm.historyKeymap,
        ]),
        cm.EditorView.contentAttributes.of({ "aria-label": "The graph file", "aria-describedby": "remark" }),
        cm.EditorView.updateListener.of(report),
        // Left to itself it would scroll the whole page, and take the route from under the pointer.
        cm.EditorView.scrollHandler.of((_, range, { y }) => y === "center" && this.#scrollTo(range.head)),
        this.#marks.field,
      ],
    });
    const scroller = this.#view.scrollDOM;
    scroller.addEventListener("scroll", () => (this.#scroll = [scroller.scrollLeft, scroller.scrollTop]));
  }

  get text() {
    return this.#view.state.doc.toString();
  }

  get isFocused() {
    return this.#view.contentDOM.matches(":focus");
  }

  /** After a remount too. The library keeps its style sheet in the shadow root, so it must be told of a new one. */
  attach(parent) {
    if (this.#view.dom.parentNode !== parent) parent.replaceChildren(this.#view.dom);
    this.#view.setRoot(parent.getRootNode());
    this.#view.scrollDOM.scrollTo(...this.#scroll);
  }

  focus() {
    this.#view.focus();
  }

  /** Take the page's text, as a step of its own in the undo history. Returns whether that changed anything. */
  show(text) {
    const before = this.text;
    if (text === before) return false;
    const { anchor, head } = this.#view.state.selection.main;
    this.#view.dispatch({
      changes: changeBetween(before, text),
      selection: { anchor: movedPosition(anchor, before, text), head: movedPosition(head, before, text) },
      annotations: [this.#cm.Transaction.remote.of(true), this.#cm.isolateHistory.of("full")],
    });
    return true;
  }

  /** `faults` are as in `source_box.py`, and `selected` are line numbers. */
  mark(faults, selected) {
    const { doc } = this.#view.state;
    const wanted = JSON.stringify([faults, selected]);
    if (this.#marked?.doc === doc && this.#marked.wanted === wanted) return;
    this.#marked = { doc, wanted };
    this.#view.dispatch({ effects: this.#marks.effect.of({ faults, selected }) });
    if (faults.length) this.#showMessageByCursor(faults);
  }

  /** Scroll to a line, unless it is in view. */
  reveal(number) {
    this.#view.dispatch({ effects: this.#cm.EditorView.scrollIntoView(this.#line(number).from, { y: "center" }) });
  }

  /** Put the cursor on a line. */
  goTo(number) {
    this.#view.dispatch({ selection: { anchor: this.#line(number).to } });
    this.reveal(number);
    this.focus();
  }

  /** A message under the last line in view would be cut off. One that is far from the cursor moves nothing. */
  #showMessageByCursor(faults) {
    const { doc, selection } = this.#view.state;
    const fault = faults.find(({ line }) => [0, 1].includes(line - doc.lineAt(selection.main.head).number));
    if (!fault || !this.isFocused) return;
    const scroller = this.#view.scrollDOM;
    this.#view.requestMeasure({
      read: (view) => view.lineBlockAt(this.#line(fault.line).from).bottom + view.documentPadding.top,
      write: (bottom) => (scroller.scrollTop = Math.max(scroller.scrollTop, bottom - scroller.clientHeight)),
    });
  }

  #line(number) {
    const { doc } = this.#view.state;
    return doc.line(Math.min(number, doc.lines));
  }

  #scrollTo(position) {
    const [scroller, { top, bottom }] = [this.#view.scrollDOM, this.#view.lineBlockAt(position)];
    const isInView = top >= scroller.scrollTop && bottom <= scroller.scrollTop + scroller.clientHeight;
    if (!isInView) scroller.scrollTop = top - REVEAL_MARGIN_PX;
    return true;
  }
}
