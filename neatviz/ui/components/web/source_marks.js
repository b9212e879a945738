// What CodeMirror draws over the text: faults with their messages, and the lines of the selected stages.
import { html } from "./dom.js";

/** `cm` is the library. Marks move with the text as it is typed, until `effect` gives new ones. */
export function sourceMarks(cm) {
  class FaultMessage extends cm.WidgetType {
    constructor(text) {
      super();
      this.text = text;
    }

    eq(other) {
      return other.text === this.text;
    }

    toDOM() {
      return html("div", { class: "fault-message" }, html("p", {}, this.text));
    }
  }

  class LineNumberClass extends cm.GutterMarker {
    constructor(name) {
      super();
      this.elementClass = name;
    }
  }

  function place(doc, { faults, selected }) {
    const [text, gutter] = [[], []];
    const markLine = (number, name) => {
      const line = doc.line(Math.min(number, doc.lines));
      text.push(cm.Decoration.line({ class: `${name}-line` }).range(line.from));
      gutter.push(new LineNumberClass(`${name}-number`).range(line.from));
      return line;
    };
    for (const number of selected) markLine(number, "selected");
    for (const fault of faults) {
      const line = markLine(fault.line, "fault");
      // Python counts characters, and JavaScript counts the halves of an emoji.
      const at = (count) => line.from + [...line.text].slice(0, count).join("").length;
      const [from, to] = [at(fault.start), at(fault.end)];
      if (from < to) text.push(cm.Decoration.mark({ class: "fault-text" }).range(from, to));
      const widget = new FaultMessage(fault.message);
      text.push(cm.Decoration.widget({ widget, block: true, side: 1 }).range(line.to));
    }
    return { text: cm.RangeSet.of(text, true), gutter: cm.RangeSet.of(gutter, true) };
  }

  const effect = cm.StateEffect.define();
  const field = cm.StateField.define({
    create: ({ doc }) => place(doc, { faults: [], selected: [] }),
    update({ text, gutter }, { effects, changes, newDoc }) {
      const given = effects.find((each) => each.is(effect));
      return given ? place(newDoc, given.value) : { text: text.map(changes), gutter: gutter.map(changes) };
    },
    provide: (self) => [
      cm.EditorView.decorations.from(self, (marks) => marks.text),
      cm.gutterLineClass.from(self, (marks) => marks.gutter),
    ],
  });
  return { field, effect };
}
