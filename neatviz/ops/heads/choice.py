"""Which layout a stage's inputs are in: by its settings, then by the model's metadata, then by their shapes."""

from functools import lru_cache

from neatviz.base.errors import InputError
from neatviz.ops.base import Types
from neatviz.ops.heads.grids import read_grids
from neatviz.ops.heads.lists import candidate_list, chosen_rows
from neatviz.ops.heads.queries import MOST_QUERIES, query_pair, query_rows
from neatviz.ops.heads.reading import Hints, Plane, Reading, Shapes, UnsettledError, extra_of, plane

_YOLOS = ("yolov5", "yolov8", "yolo26")
_USUAL_ROWS = 300  # of an end-to-end export, and RT-DETR's queries
_END_TO_END_WIDTHS = (6, 7, 38, 57)  # detection, oriented boxes, segmentation and pose
_COCO_WITH_OBJECTNESS = 85
_LARGEST_BATCH = 16  # that a first axis is taken for, where it could also be a grid's rows


def read_heads(inputs: Types, hints: Hints) -> Reading:
    """InputError if they are no detector's outputs, and UnsettledError if it is open which detector's."""
    are_floats = all("float" in head.dtype and not head.tiling for head in inputs)
    shapes = tuple(head.shape for head in inputs)
    if are_floats and (reading := _read_shapes(shapes, inputs[0].channels_first, hints)):
        return reading
    raise InputError(
        "It needs a detector's float outputs: YOLO heads on grids, one list such as [1, 84, 8400] or [1, 300, 6], "
        f"or DETR's logits and boxes. It is given {', '.join(map(str, inputs[:12]))}.",
        "Connect a detector's outputs, or remove this stage.",
        key="inputs",
    )


@lru_cache(maxsize=64)  # a run asks again for every frame
def _read_shapes(shapes: Shapes, channels_first: bool, hints: Hints) -> Reading | None:
    return _read_pair(shapes, hints) or _read_list(shapes, hints) or read_grids(shapes, channels_first, hints)


def _read_pair(shapes: Shapes, hints: Hints) -> Reading | None:
    """The boxes in one input, and their classes in another."""
    if [len(shape) for shape in shapes] != [3, 3] or shapes[0][0] != shapes[1][0]:
        return None
    batch, is_detr = shapes[0][0], hints.head in ("detr", "detr_focal", "rt_detr")
    if batch > 1 and not (is_detr or (shapes[0][1] in (100, _USUAL_ROWS) and batch <= _LARGEST_BATCH)):
        return None  # one grid's heads, without a batch axis
    for axis in (2, 1):
        count, widths = shapes[0][3 - axis], [shape[axis] for shape in shapes]
        if 4 not in widths or count != shapes[1][3 - axis]:
            continue
        boxes = widths.index(4)
        is_yolo = hints.head in _YOLOS or (count > MOST_QUERIES and hints.is_cell_count(count))
        if is_yolo and not is_detr:
            return candidate_list(
                (boxes, 1 - boxes), batch, axis, sum(widths), hints.head == "yolov5", None, hints
            )
        if axis == 2:
            return query_pair(batch, count, widths[1 - boxes], hints)
    return None


def _read_list(shapes: Shapes, hints: Hints) -> Reading | None:
    """One [batch, a, b] input. Beside it there may be prototypes, or the raw heads that it was made from."""
    lists = [index for index, own in enumerate(shapes) if len(own) == 3]
    if len(lists) != 1:
        return None
    [index] = lists
    batch, first, second = shape = shapes[index]
    if any(own[0] != batch for own in shapes if len(own) > 3) or _is_grid(shape, shapes):
        return None
    prototypes = _prototypes(shapes)
    axis = _axis_of_values(shape, prototypes, hints)
    if axis is None and second > 4 and (reading := _read_rows(index, shape, prototypes, hints)):
        return reading
    if axis is None and (min(first, second) <= 4 or (batch > 1 and not (hints.head or hints.task))):
        return None
    axis = axis or 1 + (first > second)
    has_objectness = _has_objectness(shape[3 - axis], shape[axis], axis, prototypes, hints)
    return candidate_list((index,), batch, axis, shape[axis], has_objectness, prototypes, hints)


def _axis_of_values(shape: tuple[int, ...], prototypes: Plane | None, hints: Hints) -> int | None:
    """Along which a YOLO candidate's values lie, if the count of cells or of class names shows it."""
    if hints.head not in (None, *_YOLOS):
        return None
    extra = extra_of(hints.task or "detect", hints, None, prototypes.channels if prototypes else None)
    for axis in sorted((1, 2), key=shape.__getitem__):
        width, count = shape[axis], shape[3 - axis]
        is_named = hints.classes and width - hints.classes - extra.size in (4, 5)
        has_cells = hints.is_cell_count(count) or hints.is_cell_count(count, 3)
        may_be_rows = axis == 2 and (
            count == _USUAL_ROWS or width in _END_TO_END_WIDTHS or hints.facts.is_final
        )
        if width > 4 and has_cells and count > max(width, _USUAL_ROWS):
            return axis
        if width > 4 and (is_named or (has_cells and count > width)) and not may_be_rows:
            return axis
    return None


def _is_grid(shape: tuple[int, ...], shapes: Shapes) -> bool:
    """Whether it is a raw head that lacks the others' batch axis."""
    others = [own for own in shapes if len(own) == 4]
    return any(shape[:2] == other[1:3] or shape[1:] == other[2:] for other in others)


def _read_rows(index: int, shape: tuple[int, ...], prototypes: Plane | None, hints: Hints) -> Reading | None:
    batch, rows, width = shape
    if hints.head in ("rt_detr", "detr_focal"):
        return query_rows(index, shape, hints)
    if hints.head == "detr":
        problem = "DETR has two outputs, logits and boxes, but there is one."
        raise UnsettledError(problem, "Connect both, or set 'head: rt_detr'.", key="head")
    facts, is_plain = hints.facts, hints.task in (None, "detect") and not prototypes
    is_usual = rows == _USUAL_ROWS and (width < rows or width == hints.classes + 4)
    has_scores = width not in _END_TO_END_WIDTHS or (facts.is_final is False and width == hints.classes + 4)
    if is_usual and is_plain and has_scores and not (hints.head or facts.head):
        return query_rows(index, shape, hints)
    is_short = is_usual or (batch == 1 and width < rows <= MOST_QUERIES and facts.is_final is None)
    looks_chosen = is_short and (width in _END_TO_END_WIDTHS or not is_plain)
    if hints.head == "end_to_end" or facts.is_final or (looks_chosen and hints.head in (None, "yolo26")):
        return chosen_rows(index, shape, prototypes, hints)
    return None


def _prototypes(shapes: Shapes) -> Plane | None:
    pictures = [index for index, own in enumerate(shapes) if len(own) == 4]
    if len(pictures) != 1:
        return None
    shape = shapes[pictures[0]]
    return plane(pictures[0], shape, shape[1] == 32 or (shape[3] != 32 and shape[1] <= shape[3]))


def _has_objectness(count: int, width: int, axis: int, prototypes: Plane | None, hints: Hints) -> bool:
    """YOLOv5 gives one value more than its successors, and three candidates for each cell."""
    if hints.head:
        return hints.head == "yolov5"
    beside_classes = (
        width - hints.classes - (prototypes.channels if prototypes else 0) if hints.classes else None
    )
    if beside_classes == 4 or width == 5 or hints.task in ("pose", "obb"):
        return False
    if hints.is_cell_count(count, 3) or (beside_classes == 5 and axis == 2):
        return True
    # Only its successors' exporter writes the task, and puts the channels first.
    if hints.facts.task or axis == 1 or (hints.is_cell_count(count) and width != _COCO_WITH_OBJECTNESS):
        return False
    raise UnsettledError(
        f"It cannot tell what the {width} values of each of these {count:,} rows are.",
        f"Set 'head: yolov8' for a box and {width - 4} class scores, 'head: yolov5' for a box, an objectness and "
        f"{width - 5} class scores, 'head: end_to_end' for corners, a score and a class, or 'head: rt_detr'.",
        key="head",
    )
