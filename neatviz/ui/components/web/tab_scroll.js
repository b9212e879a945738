// In a low window the tabs lie at the very bottom, and a click on one would seem to do nothing.
const LEAST_ROOM_PX = 160;

document.addEventListener("click", ({ target }) => {
  const tab = target.closest?.('[role="tab"]');
  if (tab && innerHeight - tab.getBoundingClientRect().bottom < LEAST_ROOM_PX)
    tab.scrollIntoView({ block: "center", behavior: "smooth" });
});

export default function () {}
