"""A diagram's cards, boxes and wires, measured from its Drawing, and the rules that any diagram keeps."""

from itertools import combinations

import numpy as np

from neatviz.render.canvas.drawing import Box, Group, Text, leaves


def groups(shapes, kind, origin=(0, 0)):
    """Each group of a kind, moved to where it really lies."""
    for shape in shapes:
        if isinstance(shape, Group):
            offset = (origin[0] + shape.offset[0], origin[1] + shape.offset[1])
            if shape.kind == kind:
                yield Group(kind, shape.shapes, shape.id, shape.tooltip, offset)
            else:
                yield from groups(shape.shapes, kind, offset)


def corners(group):
    """Of a card's outline or of a box: the top left and the bottom right."""
    box = [shape for shape in group.shapes if isinstance(shape, Box) and shape.radius >= 6][-1]
    return np.array([[box.x, box.y], [box.x + box.width, box.y + box.height]]) + group.offset


def card_corners(shapes):
    return {node.id: corners(node) for node in groups(shapes, "node")}


def wire_points(edge):
    stroke, parts = edge.shapes[0], []
    position, t = np.array(stroke.start), np.linspace(0, 1, 40)[:, None]
    for segment in stroke.segments:
        a, b, c = np.array(segment if len(segment) == 3 else [position, *segment, *segment])
        parts.append((1 - t) ** 3 * position + 3 * (1 - t) ** 2 * t * a + 3 * (1 - t) * t**2 * b + t**3 * c)
        position = c
    return np.concatenate(parts) + edge.offset


def texts(shapes):
    return [shape.text for shape, _ in leaves(shapes) if isinstance(shape, Text)]


def overlap(a, b):
    return (np.minimum(a[1], b[1]) > np.maximum(a[0], b[0]) + 0.01).all()


def holds(outer, inner):
    return (outer[0] <= inner[0]).all() and (inner[1] <= outer[1]).all()


def distance(a, b):
    """Between two rectangles, along the axis on which they are further apart."""
    return np.maximum(a[0] - b[1], b[0] - a[1]).max()


def faults(drawing):
    cards, sheet = card_corners(drawing.shapes), np.array([[0, 0], [drawing.width, drawing.height]])
    boxes = [corners(box) for box in groups(drawing.shapes, "cluster group")]
    every = np.array(list(cards.values()))
    found = [f"{a} overlaps {b}" for a, b in combinations(cards, 2) if overlap(cards[a], cards[b])]
    found += ["boxes overlap" for a, b in combinations(boxes, 2) if overlap(a, b)]
    found += [
        "a box cuts a card" for box in boxes for card in every if overlap(box, card) != holds(box, card)
    ]
    found += ["something is off the sheet" for each in (*every, *boxes) if not holds(sheet, each)]
    for edge in groups(drawing.shapes, "edge"):
        points, (source, target) = wire_points(edge), edge.id.split("--")
        if ((points[:, None] > every[:, 0] + 1) & (points[:, None] < every[:, 1] - 1)).all(axis=2).any():
            found.append(f"{edge.id} runs through a card")
        if not holds(sheet, [points.min(axis=0), points.max(axis=0)]):
            found.append(f"{edge.id} is off the sheet")
        if (
            distance(cards[source], points[[0, 0]]) > 0.1
            or abs(distance(cards[target], points[[-1, -1]]) - 7) > 0.1
        ):
            found.append(f"{edge.id} misses an end")
    return found
