// One of our own drawings, inline, in which the groups that stand for steps can be clicked.

/** `picks` gives the step of each such group, by its id. `pick(step)` is called for a click. */
export function showPicture(holder, { svg, description, picks, picked }, pick) {
  if (holder.drawn !== svg) holder.innerHTML = holder.drawn = svg;
  holder.setAttribute("aria-label", description);
  for (const group of holder.querySelectorAll("g[id]")) {
    const step = picks[group.id];
    group.classList.toggle("pickable", step !== undefined);
    group.classList.toggle("picked", step !== undefined && step === picked);
  }
  holder.onclick = (event) => {
    const group = event.target.closest(".pickable");
    if (group) pick(picks[group.id]);
  };
}
