// The player over a lesson's route: exhibits.py's Playing.
import { newElement } from "../../render/player/web/elements.js";
import { Player } from "../../render/player/web/player.js";

function mountPlayer(holder) {
  const [screen, sheet] = ["screen", "sheet"].map((className) => newElement("div", { className }));
  const player = new Player();
  screen.append(sheet, player.canvas);
  holder.replaceChildren(screen, player.bar.root);
  new ResizeObserver(() => player.redraw()).observe(screen);
  return Object.assign(holder, { player, sheet });
}

/** Another run starts from its beginning. With no `playing`, it stops. */
export function showPlaying(holder, playing) {
  const drawn = JSON.stringify(playing);
  if (holder.drawn === drawn) return;
  holder.drawn = drawn;
  if (!playing) return holder.player.stop();
  const { player, sheet } = holder.player ? holder : mountPlayer(holder);
  sheet.innerHTML = playing.svg;
  player.setDiagram(sheet.querySelector("svg"));
  player.load(playing.replay).then(() => holder.drawn === drawn && player.demonstrate());
}
