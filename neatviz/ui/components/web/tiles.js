// A tiled buffer: its picture under the grid of its tiles, beside its bytes. Pointing at either lights both.
// `run_tiles.py` is the other end.
import { html, setAttributes, svg } from "./dom.js";
import { ARROWS } from "./geometry.js";
import { tileAtByte, tileCount, tilesAtPlace } from "./tile_layout.js";
import { bufferWords, segmentWords, tileWords } from "./tile_words.js";

const PICTURE_PX = 340;
const MOST_GRID_LINES = 110; // more would hide the picture
const MOST_SHADED_TILES = 2000;
const BUFFER_LINES = 8; // its bytes run on from line to line, as text does
const LINE_FILL = 0.82;

/** A drawing whose units run from 0 to 1 across, and from 0 to `height` down. */
function stretched(name, height, ...children) {
  const attributes = { class: name, viewBox: `0 0 1 ${height}`, preserveAspectRatio: "none", "aria-hidden": true };
  return svg("svg", attributes, ...children);
}

const rectangle = (x, y, width, height) => `M${x} ${y}h${width}v${height}h${-width}z`;

/** Calls `listener` with the pointer's place, as shares of the element's width and height. */
function onPointing(element, listener) {
  const point = ({ clientX, clientY }) => {
    const { left, top, width, height } = element.getBoundingClientRect();
    const share = (length, whole) => Math.min(Math.max(length / whole, 0), 1 - 1e-9);
    listener(share(clientX - left, width), share(clientY - top, height));
  };
  element.addEventListener("pointermove", point);
  element.addEventListener("pointerdown", point);
}

class TileViewer {
  #map;
  #lit = [];
  #onPicture = svg("path", { class: "lit" });
  #onSegment = svg("path", { class: "lit" });
  #onBuffer = svg("path", { class: "lit" });
  #words = html("div", { class: "words", "aria-live": "polite" });

  constructor(map) {
    this.#map = map;
    const bytes = html(
      "div",
      { class: "bytes" },
      html("p", {}, segmentWords(map)),
      ...this.#segment(),
      this.#buffer(),
      html("p", {}, bufferWords(map)),
      this.#words,
    );
    const caption = html("figcaption", {}, `${map.caption} Point at a tile or a byte, or use the arrow keys.`);
    const figure = html("figure", {}, this.#picture(), caption);
    figure.style.width = `${PICTURE_PX}px`;
    this.root = html("div", { class: "tiles" }, figure, bytes);
    this.#light(tilesAtPlace(map, 0, 0));
  }

  #picture() {
    const { picture, aspect, caption, shape, tile } = this.#map;
    const edges = (axis) => {
      const count = Math.ceil(shape[axis] / tile[axis]) - 1;
      const length = count > MOST_GRID_LINES ? 0 : count;
      return Array.from({ length }, (_, index) => ((index + 1) * tile[axis]) / shape[axis]);
    };
    const d = [...edges(2).map((y) => `M0 ${y}H1`), ...edges(3).map((x) => `M${x} 0V1`)].join("");
    const grid = ["grid-shadow", "grid"].map((name) => svg("path", { class: name, d }));
    const element = html(
      "div",
      { class: "picture", tabindex: 0, role: "application", "aria-label": "Tiles. The arrow keys choose one." },
      html("img", { src: picture, alt: caption, draggable: "false" }),
      stretched("overlay", 1, ...grid, this.#onPicture),
    );
    element.style.width = `${PICTURE_PX * Math.min(aspect, 1)}px`;
    element.style.aspectRatio = aspect;
    onPointing(element, (x, y) => this.#lightPlace(Math.floor(y * shape[2]), Math.floor(x * shape[3])));
    element.addEventListener("keydown", (event) => {
      if (!ARROWS[event.key]) return;
      event.preventDefault();
      const [[right, down], [{ first }]] = [ARROWS[event.key], this.#lit];
      this.#lightPlace(first[2] + down * tile[2], first[3] + right * tile[3]);
    });
    return element;
  }

  /** The whole segment, and a funnel from the buffer's place in it to the enlarged buffer. */
  #segment() {
    const { offset_bytes, size_bytes, segment_bytes } = this.#map;
    const [left, width] = [offset_bytes / segment_bytes, size_bytes / segment_bytes];
    const place = svg("path", { class: "place", d: rectangle(left, 0, width, 1) });
    const strip = stretched("segment", 1, place, this.#onSegment);
    onPointing(strip, (x) => this.#lightByte(Math.floor(x * segment_bytes) - offset_bytes));
    return [strip, stretched("funnel", 1, svg("path", { d: `M${left} 0h${width}L1 1H0z` }))];
  }

  #buffer() {
    const { groups, size_bytes } = this.#map;
    const shaded = [];
    if (tileCount(groups) <= MOST_SHADED_TILES)
      for (let tile = tileAtByte(this.#map, 0); tile; tile = tileAtByte(this.#map, tile.end))
        shaded.push(tile);
    const strip = stretched(
      "buffer",
      BUFFER_LINES - 1 + LINE_FILL,
      svg("path", { class: "even", d: this.#inBuffer([{ start: 0, end: size_bytes }]) }),
      svg("path", { class: "odd", d: this.#inBuffer(shaded.filter((_, index) => index % 2)) }),
      this.#onBuffer,
    );
    onPointing(strip, (x, y) => {
      const line = Math.floor(y * (BUFFER_LINES - 1 + LINE_FILL));
      this.#lightByte(Math.floor(((line + x) / BUFFER_LINES) * size_bytes));
    });
    return strip;
  }

  /** The outline of these ranges of bytes, each broken where a line ends. */
  #inBuffer(ranges) {
    const parts = [];
    for (const { start, end } of ranges) {
      const [from, to] = [start, end].map((byte) => (byte * BUFFER_LINES) / this.#map.size_bytes);
      for (let line = Math.floor(from); line < to; line++) {
        const left = Math.max(from - line, 0);
        parts.push(rectangle(left, line, Math.min(to - line, 1) - left, LINE_FILL));
      }
    }
    return parts.join("");
  }

  #lightPlace(row, column) {
    const [, , height, width] = this.#map.shape;
    if (row >= 0 && row < height && column >= 0 && column < width) this.#light(tilesAtPlace(this.#map, row, column));
  }

  #lightByte(byte) {
    const tile = tileAtByte(this.#map, byte);
    if (tile) this.#light([tile]);
  }

  #light(tiles) {
    if (tiles.length === this.#lit.length && tiles[0].start === this.#lit[0].start) return;
    this.#lit = tiles;
    const [{ shape, offset_bytes, segment_bytes }, [{ first, extent }]] = [this.#map, tiles];
    const [x, y, width, height] = [first, extent].flatMap((each) => [each[3] / shape[3], each[2] / shape[2]]);
    const inSegment = ({ start, end }) =>
      rectangle((offset_bytes + start) / segment_bytes, 0, (end - start) / segment_bytes, 1);
    setAttributes(this.#onPicture, { d: rectangle(x, y, width, height) });
    setAttributes(this.#onSegment, { d: tiles.map(inSegment).join("") });
    setAttributes(this.#onBuffer, { d: this.#inBuffer(tiles) });
    const [heading, lines] = tileWords(this.#map, tiles);
    this.#words.replaceChildren(html("b", {}, heading), ...lines.map((line) => html("p", {}, line)));
  }
}

/** The module outlives a rerun, and so does the lit tile. */
let shown = {};

export default function ({ data, parentElement }) {
  const wanted = JSON.stringify(data);
  if (shown.wanted !== wanted) {
    shown.viewer?.root.remove();
    shown = { wanted, viewer: new TileViewer(data) };
  }
  if (shown.viewer.root.parentNode !== parentElement) parentElement.append(shown.viewer.root);
}
