// Rectangles {x, y, width, height}, and moving among them with the arrow keys.

export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export function overlap(a, b) {
  return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
}

export function grown(box, byX, byY = byX) {
  return { x: box.x - byX, y: box.y - byY, width: box.width + 2 * byX, height: box.height + 2 * byY };
}

/** The rectangle with these two points as opposite corners. */
export function spanned([x1, y1], [x2, y2]) {
  return { x: Math.min(x1, x2), y: Math.min(y1, y2), width: Math.abs(x2 - x1), height: Math.abs(y2 - y1) };
}

export function enclosing(boxes) {
  let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const { x, y, width, height } of boxes) {
    [left, top] = [Math.min(left, x), Math.min(top, y)];
    [right, bottom] = [Math.max(right, x + width), Math.max(bottom, y + height)];
  }
  return spanned([left, top], [right, bottom]);
}

/** The key in `boxes` that an arrow leads to from `start`. Left and right read on over the end of a row. */
export function neighbour(boxes, start, [alongX, alongY]) {
  const from = boxes.get(start);
  if (!from) return boxes.keys().next().value;
  let [best, lowest] = [start, Infinity];
  for (const [key, box] of boxes) {
    const dx = box.x + box.width / 2 - from.x - from.width / 2;
    const dy = box.y + box.height / 2 - from.y - from.height / 2;
    const ahead = dx * alongX + dy * alongY;
    const aside = Math.abs(dx * alongY + dy * alongX);
    let cost = Infinity;
    if (ahead > 1 && (alongY || aside < ahead / 2)) cost = ahead + 3 * aside;
    else if (dy * alongX > 1) cost = 1e6 + 20 * aside + ahead;
    else if (ahead > 1 && aside < from.height) cost = 1e7 + ahead;
    if (key !== start && cost < lowest) [best, lowest] = [key, cost];
  }
  return best;
}
