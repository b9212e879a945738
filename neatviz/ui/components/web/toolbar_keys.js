// A toolbar is one stop for Tab, and the arrows move among its buttons.

export function arrowsWithin(toolbar) {
  const buttons = [...toolbar.children];
  const makeStop = (stop) => buttons.forEach((button) => (button.tabIndex = button === stop ? 0 : -1));
  makeStop(buttons[0]);
  toolbar.addEventListener("focusin", ({ target }) => makeStop(target));
  let clicked = false;
  toolbar.addEventListener("pointerdown", () => (clicked = true));
  toolbar.addEventListener("keyup", ({ key }) => (clicked &&= key !== "Tab"));
  toolbar.addEventListener("keydown", (event) => {
    const at = buttons.indexOf(event.target);
    const next = { ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: -1 }[event.key];
    // After a click on a tool, such as Undo, the arrows still mean the graph.
    if (next === undefined || event.altKey || clicked) return;
    event.preventDefault();
    buttons.at(next % buttons.length).focus();
  });
}
