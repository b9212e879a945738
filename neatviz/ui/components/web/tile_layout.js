// Finds tiles by place or by byte, in a TileMap of `render/tiles.py`. Every list of four goes by channel, plane,
// row and column.

/** The tile of a group that has these indices along the four axes. */
function tileOf(group, indices) {
  const start = indices.reduce((sum, index, axis) => sum + index * group.strides_bytes[axis], group.offset_bytes);
  return {
    first: indices.map((index, axis) => group.first[axis] + index * group.extent[axis]),
    extent: group.extent,
    start,
    end: start + group.tile_bytes,
    padding: group.padding_bytes,
  };
}

const isWithin = (group, indices) => indices.every((index, axis) => index >= 0 && index < group.counts[axis]);

/** The tile that holds the value at this index. */
function tileAtIndex(groups, index) {
  for (const group of groups) {
    const indices = index.map((at, axis) => Math.floor((at - group.first[axis]) / group.extent[axis]));
    if (isWithin(group, indices)) return tileOf(group, indices);
  }
}

/** The tile that this byte of the buffer belongs to, if any does. */
export function tileAtByte({ groups, order }, byte) {
  for (const group of groups) {
    let rest = byte - group.offset_bytes;
    const indices = [];
    for (const axis of order) {
      indices[axis] = Math.floor(rest / group.strides_bytes[axis]);
      rest -= indices[axis] * group.strides_bytes[axis];
    }
    if (isWithin(group, indices)) return tileOf(group, indices);
  }
}

/** The tiles that lie behind one place of the picture, in memory order: one for each plane and run of channels. */
export function tilesAtPlace({ groups, shape, tile }, row, column) {
  const tiles = [];
  for (let channel = 0; channel < shape[0]; channel += tile[0])
    for (let depth = 0; depth < shape[1]; depth++) tiles.push(tileAtIndex(groups, [channel, depth, row, column]));
  return tiles.sort((a, b) => a.start - b.start);
}

export function tileCount(groups) {
  return groups.reduce((sum, { counts }) => sum + counts.reduce((a, b) => a * b), 0);
}
