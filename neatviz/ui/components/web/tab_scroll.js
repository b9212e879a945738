// In a low window the tabs lie at the very bottom, and a click on one would seem to do nothing.
const LEAST_ROOM_PX = 160;

function makeRoom({ target }) {
  const tab = target.closest?.('[role="tab"]');
  if (tab && innerHeight - tab.getBoundingClientRect().bottom < LEAST_ROOM_PX)
    requestAnimationFrame(() => tab.scrollIntoView({ block: "center" }));
}

export default function () {
  document.addEventListener("click", makeRoom, { capture: true }); // adding it again does nothing
}
