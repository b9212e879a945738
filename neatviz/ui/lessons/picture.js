// Shows one of our own drawings inline, and reports clicks on the groups that stand for steps.
export default function ({ data, parentElement, setTriggerValue }) {
  const holder = parentElement.querySelector("#picture");
  if (holder.drawn !== data.svg) {
    holder.innerHTML = holder.drawn = data.svg;
  }
  holder.setAttribute("aria-label", data.description);
  for (const group of holder.querySelectorAll("g[id]")) {
    const step = data.picks[group.id];
    group.classList.toggle("pickable", step !== undefined);
    group.classList.toggle("picked", step !== undefined && step === data.picked);
  }
  holder.onclick = (event) => {
    const group = event.target.closest(".pickable");
    if (group) setTriggerValue("pick", data.picks[group.id]);
  };
}
