// What the tile viewer says. `map` is the TileMap of `render/tiles.py`, and offsets count from its segment's start.
import { tileCount } from "./tile_layout.js";

const MOST_RANGES = 4;

const grouped = (number) => number.toLocaleString("en-US");
const many = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
const span = (noun, first, count) =>
  count === 1 ? `${noun} ${grouped(first)}` : `${noun}s ${grouped(first)} to ${grouped(first + count - 1)}`;
const capital = (text) => text[0].toUpperCase() + text.slice(1);

export function segmentWords(map) {
  return `Segment ${map.segment} in ${map.memory}: ${many(map.segment_bytes, "byte")}`;
}

export function bufferWords(map) {
  const [channels, , rows, columns] = map.tile;
  const size = `${many(rows, "row")} × ${many(columns, "column")} × ${many(channels, "channel")}`;
  const isEven = map.groups.length === 1;
  const tiles = `${many(tileCount(map.groups), "tile")} of ${isEven ? "" : "up to "}${size}`;
  return `This buffer, ${span("byte", map.offset_bytes, map.size_bytes)}: ${tiles}`;
}

/** A heading, and a line for each of the tiles, which share their place in the picture. */
export function tileWords(map, tiles) {
  const [{ first, extent }] = tiles;
  const place = `${span("row", first[2], extent[2])}, ${span("column", first[3], extent[3])}`;
  const lines = tiles.slice(0, MOST_RANGES).map((tile) => {
    const plane = map.shape[1] > 1 ? `plane ${grouped(tile.first[1])}, ` : "";
    const size = tile.end - tile.start;
    const padding = tile.padding ? `, of which ${grouped(tile.padding)} padding` : "";
    const range = `${span("byte", map.offset_bytes + tile.start, size)} (${many(size, "byte")}${padding})`;
    return capital(`${plane}${span("channel", tile.first[0], tile.extent[0])}: ${range}`);
  });
  if (tiles.length > MOST_RANGES) lines.push(`and ${many(tiles.length - MOST_RANGES, "more tile")}`);
  return [capital(tiles.length > 1 ? `${place}: ${many(tiles.length, "tile")}` : place), lines];
}
