// Dragging a step, or one stage of a fused step, onto a processor of the chip.
import { followDrag, html, setAttributes } from "./dom.js";

const POINTER_GAP_PX = 14;

/**
 * Follow a press on something that can be pinned, and say whether it was on one. `pins` has, by the id of each such
 * thing, its `label`, and its `refusals`: why each processor that cannot take it cannot.
 */
export function dragToPin(press, frame, pins, onPin, click) {
  const held = ["g.stage", "g.node"].map((kind) => press.target.closest(kind)).find((each) => pins[each?.id]);
  if (!held) return false;
  const { label, refusals } = pins[held.id];
  const processors = [...frame.world.querySelectorAll("g.processor")];
  const [hint, ghost] = [html("span"), html("div", { class: "dragged" }, html("b", {}, label))];
  ghost.append(hint);

  // By its box, since its steps lie over it.
  const under = ({ clientX: x, clientY: y }) =>
    processors.find((processor) => {
      const { left, right, top, bottom } = processor.getBoundingClientRect();
      return left <= x && x <= right && top <= y && y <= bottom;
    });

  followDrag(press, {
    click,
    move(event) {
      const [target, area] = [under(event), frame.area.getBoundingClientRect()];
      for (const each of processors)
        setAttributes(each, { "data-drop": refusals[each.id] ? "refuses" : "takes", "data-over": each === target });
      hint.textContent = target ? (refusals[target.id] ?? "Drop to pin it here") : "Drop it on a processor";
      frame.area.append(ghost);
      ghost.style.left = `${Math.min(event.clientX - area.left + POINTER_GAP_PX, area.width - ghost.offsetWidth)}px`;
      ghost.style.top = `${Math.min(event.clientY - area.top + POINTER_GAP_PX, area.height - ghost.offsetHeight)}px`;
    },
    drop(event) {
      const target = under(event);
      if (!target) return;
      if (refusals[target.id]) frame.announce(refusals[target.id]);
      else onPin({ id: held.id, processor: target.id });
    },
    end() {
      ghost.remove();
      for (const each of processors) setAttributes(each, { "data-drop": null, "data-over": null });
    },
  });
  return true;
}
