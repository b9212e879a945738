"""A small picture of what each step gave in a run, for its card on the route."""

from neatviz.executor.results import Results
from neatviz.kernels.overlay import CLASS_COLOURS
from neatviz.ops.stack import Stack
from neatviz.render.previews import EncodedImage, Preview, encoded, preview
from neatviz.render.recording.screen import source_frame
from neatviz.render.tiles import gridded_preview
from neatviz.route.route_graph import RouteGraph

WIDTH_PX, HEIGHT_PX = 160, 90  # each fits within these, and keeps its shape
_MOST_TENSORS = 100


def step_thumbnails(route: RouteGraph, results: Results) -> dict[str, str]:
    """Data URIs by step, from a run with `inspect=True`: of pictures, tiles, boxes and sound, and nothing else.

    A step shows the first of its outputs that has one, and a step without outputs shows what it hands over.
    """
    drawn: dict[int, EncodedImage | None] = {}  # by tensor, since a transfer's copy looks the same
    thumbnails = {}
    for step in route.steps:
        for name in step.outputs or step.inputs:
            if name not in results.buffers:
                continue
            number = route.buffer[name].tensor
            if number not in drawn and len(drawn) < _MOST_TENSORS:
                drawn[number] = _thumbnail(route, results, name)
            if image := drawn.get(number):
                thumbnails[step.id] = image.uri
                break
    return thumbnails


def _thumbnail(route: RouteGraph, results: Results, name: str) -> EncodedImage | None:
    tensor = results.buffers[name]
    if not tensor.array.size:
        return None
    if isinstance(tensor, Stack):
        if tensor.type.format == "boxes":  # those of one crop would pass for all
            return None
        tensor = tensor.item(0)
    given = tensor.type
    if given.tiling:
        picture = gridded_preview(tensor, WIDTH_PX).picture
        assert picture
        # Drawn again at its own size, since shrinking would blur the grid.
        return picture if picture.height <= HEIGHT_PX else gridded_preview(tensor, _side(picture)).picture
    if given.format == "boxes":
        frame = results.buffers.get(source_frame(route, name) or "")
        if frame is None or isinstance(frame, Stack) or given.framing is None:
            return None
        return _with_boxes(_fitted(preview(frame, WIDTH_PX).picture), preview(tensor, WIDTH_PX))
    is_sound = given.sample_rate and len(given.shape) == 2 and given.format != "spectrogram"
    return _fitted(preview(tensor, WIDTH_PX).picture) if given.is_picture or is_sound else None


def _side(picture: EncodedImage) -> int:
    """Its longer side, once it is no higher than a thumbnail."""
    return max(picture.width, picture.height) * HEIGHT_PX // picture.height


def _fitted(picture: EncodedImage | None) -> EncodedImage | None:
    if picture is None or picture.height <= HEIGHT_PX:
        return picture
    image = picture.opened().convert("RGB")
    image.thumbnail((WIDTH_PX, HEIGHT_PX))
    return encoded(image, "JPEG")


def _with_boxes(picture: EncodedImage | None, boxes: Preview) -> EncodedImage | None:
    from PIL import ImageDraw

    if picture is None:
        return None
    image = picture.opened().convert("RGB")
    if boxes.layer:
        layer = boxes.layer.opened().resize(image.size)
        image.paste(layer, mask=layer)
    pen = ImageDraw.Draw(image)
    for score in reversed(boxes.scores):
        if score.box and not score.is_turned:
            left, top, right, bottom = (
                min(max(share, 0), 1) * length
                for share, length in zip(score.box, image.size * 2, strict=True)
            )
            corners = min(left, right), min(top, bottom), max(left, right), max(top, bottom)
            pen.rectangle(corners, outline=CLASS_COLOURS[score.number % len(CLASS_COLOURS)], width=2)
    return encoded(image, "PNG")
