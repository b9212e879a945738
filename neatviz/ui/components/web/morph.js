// Shows one drawing turning into the next: a card that stays slides to its new place, and the rest fades in.

const TIMING = { duration: 450, easing: "ease-in-out" };

/** Call it before the drawing in `world` changes, and its result afterwards. */
export function prepareMorph(world) {
  const places = () => new Map([...world.querySelectorAll("g.node[id]")].map((node) => [node, node.getBoundingClientRect()]));
  const before = new Map([...places()].map(([node, box]) => [node.id, box]));
  return (scale) => {
    if (!before.size || matchMedia("(prefers-reduced-motion: reduce)").matches) return;
    const fadeIn = (node) => node.animate({ opacity: [0, 0, 1] }, { ...TIMING, duration: 1.5 * TIMING.duration });
    for (const [node, box] of places()) {
      const old = before.get(node.id);
      if (old) node.animate({ translate: [`${(old.x - box.x) / scale}px ${(old.y - box.y) / scale}px`, "0 0"] }, TIMING);
      else fadeIn(node);
    }
    world.querySelectorAll("g.edge").forEach(fadeIn);
  };
}
