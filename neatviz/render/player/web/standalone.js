// Starts the player of an exported page. `documents/player.py` writes the element that comes before this script.
import { newElement } from "./elements.js";
import { Player } from "./player.js";

const host = document.currentScript.previousElementSibling;
const player = new Player();
const [views, screen, sheet] = ["views", "screen", "sheet"].map((className) =>
  newElement("div", { className }),
);

function showView(button, template) {
  for (const each of views.children) each.setAttribute("aria-pressed", each === button);
  sheet.replaceChildren(template.content.cloneNode(true));
  sheet.dataset.view = template.dataset.view;
  player.setDiagram(sheet.querySelector("svg"));
}

for (const template of host.querySelectorAll("template")) {
  const button = newElement("button", { type: "button", textContent: template.dataset.view });
  button.addEventListener("click", () => showView(button, template));
  views.append(button);
}
screen.append(sheet, player.canvas);
player.bar.root.append(views);
host.append(screen, player.bar.root);
views.firstChild.click();
sheet.addEventListener("scroll", () => player.redraw());
new ResizeObserver(() => player.redraw()).observe(screen);
player.load(JSON.parse(host.dataset.replay)).then(() => player.mayMoveUnasked && player.play());
