// Takes the keyboard from the canvas to the inspector, which lies beyond the route and the tabs, and back.
import { html } from "./dom.js";

const INSPECTOR = ".st-key-inspector";
const FIRST_FIELD = '[class*="st-key-field-"] input';
const JUMPS = [
  { key: "Enter", text: "Edit the settings", field: FIRST_FIELD },
  { key: "F2", text: "Edit the label", field: 'input[aria-label="Label"]' },
];

/** The field, or the nearest that there is. Those of the last selection stay, marked stale, until a run ends. */
function freshField(selector) {
  const fresh = (each) => !each.closest('[data-stale="true"]');
  const find = (wanted) => [...document.querySelectorAll(`${INSPECTOR} ${wanted}`)].find(fresh);
  const isRedrawn = document.querySelector('[data-test-script-state="notRunning"]') !== null;
  return find(selector) ?? (isRedrawn ? (find(FIRST_FIELD) ?? find("input")) : undefined);
}

/** Adds the keys to the canvas, and a button for each, which shows when Tab reaches it. */
export function linkToInspector(frame) {
  const buttons = JUMPS.map(({ key, text, field }) => {
    const button = html("button", { type: "button", class: "jump" }, `${text} (${key})`);
    // The focus waits on the button while Python answers a new selection.
    const jump = () => {
      if (!button.matches(":focus")) return;
      const input = frame.root.dataset.settled === "true" && freshField(field);
      if (!input) return requestAnimationFrame(jump);
      input.focus();
      input.select();
    };
    button.addEventListener("click", () => {
      if (frame.view.alone) frame.buttons.maximise.click();
      button.focus();
      jump();
    });
    // Text that is typed during that wait is meant for the field: Backspace must not delete the stage.
    button.addEventListener("keydown", (event) => {
      if (event.key === "Escape") frame.focus();
      event.stopPropagation();
    });
    frame.root.addEventListener("keydown", (event) => {
      if (event.key !== key || event.defaultPrevented || event.target !== frame.area) return;
      event.preventDefault();
      button.click();
    });
    return button;
  });
  frame.area.after(...buttons);

  const goBack = ({ key, target }) => {
    const isListOpen = target.getAttribute("aria-expanded") === "true";
    if (key === "Escape" && target.closest(INSPECTOR) && !isListOpen) frame.area.focus();
  };
  document.addEventListener("keydown", goBack, { capture: true });
}
