"""Elements that run a network or use its results.

A line names a network's file, and that is not opened. So every model is untimed, and a well-known one lends it
the sizes of its input and outputs, which the stages around it need.
"""

import re
from dataclasses import replace

from neatviz.base.files import bare_name
from neatviz.base.limits import MAX_STREAMS
from neatviz.importers.growing import Size
from neatviz.importers.gstreamer.site import Carried, Site
from neatviz.ops.presets import PRESETS, Preset

_FILE_KEYS = ("model", "model-path", "model-engine-file", "config-file-path", "config", "hef-path")
_DETECTOR, _CLASSIFIER = "yolov8n", "resnet50"
_CROPS = 3


def _letters(name: str) -> str:
    return re.sub(r"[^a-z\d]", "", name.lower())


def _stand_in(site: Site, *, finds_boxes: bool) -> Preset:
    """The preset that the file's name suggests, if it does the same job. Says what is unknown."""
    file = bare_name(site.text(*_FILE_KEYS) or "")[:60]
    suited = (
        each
        for each in PRESETS.values()
        if len(each.input_shape) == 3 and _letters(each.name) in _letters(file)
        if (each.name.startswith("yolo") and "_" not in each.name if finds_boxes else len(each.outputs) == 1)
    )
    named = max(suited, key=lambda each: len(each.name), default=None)
    preset = named or PRESETS[_DETECTOR if finds_boxes else _CLASSIFIER]
    hint = f" Its name suggests 'preset: {named.name}' in place of 'output_shapes'." if named else ""
    which = f"The network in {file}" if file else "Its network"
    site.guess(f"{which} is unknown, so it is untimed, with the sizes of {preset.name}.{hint}")
    return preset


def _size(preset: Preset) -> Size:
    return preset.input_shape[1], preset.input_shape[0]


def _network(site: Site, stream: Carried, fed: str, preset: Preset) -> str:
    fed = site.graph.fed_to_model(fed, _size(preset), every=stream.every)
    shapes = [list(shape) for shape in preset.output_shapes(site.graph.outputs[fed][0])]
    batch = min(site.number("batch-size") or stream.batch, MAX_STREAMS)
    if batch > site.streams:
        site.guess(f"A batch joins streams of the whole graph, so its {batch} is planned as {site.streams}.")
    batch = min(batch, site.streams)
    return site.add(
        "model", [fed], output_shapes=shapes, batch=batch if batch > 1 else None, every=stream.every
    )


def infer(site: Site, stream: Carried) -> Carried:
    """Preprocessing, a network and the reading of its outputs in one element, which passes the frame on."""
    graph, skipped = site.graph, site.number("interval")
    step = skipped + 1 if skipped else site.number("inference-interval") or 1
    own = replace(stream, interval=stream.interval * step)
    region = site.choice("process-mode", "inference-region")
    is_whole = region in ("1", "primary", "0", "full-frame") if region else site.facts.get("finds_boxes")
    on_boxes = None if is_whole else stream.boxes
    finds_boxes = site.facts.get("finds_boxes", not on_boxes)
    preset, fed = _stand_in(site, finds_boxes=finds_boxes), stream.data
    if on_boxes:
        (width, height), inputs = _size(preset), [graph.without_yuv(fed, every=own.every), on_boxes]
        fed = graph.add("crop", "crop", inputs, width=width, height=height, count=_CROPS, every=own.every)
        graph.guess(fed, f"The next network is taken to run on each box, {_CROPS} a frame.")
    network = _network(site, own, fed, preset)
    if not finds_boxes:
        classes = graph.add("classes", "top_k", [network], k=1, every=own.every)
        return replace(stream, unread=(*stream.unread, classes))
    boxes = graph.add("boxes", "box_decode", [network], every=own.every)
    return replace(stream, boxes=stream.boxes if on_boxes else boxes, unread=(*stream.unread, boxes))


def accelerate(site: Site, stream: Carried) -> Carried:
    """The network alone, whose raw outputs go on in the frame's place."""
    frame = stream.data if site.graph.picture(stream.data) else stream.frame
    network = _network(site, stream, stream.data, _stand_in(site, finds_boxes=True))
    return replace(stream, data=network, frame=frame, is_coded=False)


def decode_boxes(site: Site, stream: Carried) -> Carried:
    heads = next((name for name in stream.stages if not site.graph.picture(name)), stream.data)
    top_k = site.number("top-k", "topk") or None
    boxes = site.add("box_decode", [heads], top_k=top_k, every=stream.every)
    unread = tuple(name for name in stream.unread if name != heads)
    frame = stream.data if site.graph.picture(stream.data) else stream.frame
    return replace(stream, data=boxes, boxes=boxes, frame=frame, unread=unread)


def track(site: Site, stream: Carried) -> Carried:
    if not stream.boxes:
        return site.untimed(stream, "No boxes reach it")
    tracks = site.add("track", [stream.boxes], every=stream.every)
    site.guess("It is timed as ByteTrack, which looks at no pixels.")
    unread = (*(name for name in stream.unread if name != stream.boxes), tracks)
    if stream.data == stream.boxes:
        return replace(stream, data=tracks, boxes=tracks, unread=unread[:-1])
    return replace(stream, boxes=tracks, unread=unread)


def draw(site: Site, stream: Carried) -> Carried:
    frame = stream.data if site.graph.picture(stream.data) else stream.frame
    if not (frame and stream.boxes):
        return site.untimed(stream, "No boxes reach it")
    stage = site.add("overlay", [frame, stream.boxes], every=stream.every)
    unread = tuple(name for name in stream.unread if name != stream.boxes)
    return replace(stream, data=stage, unread=unread, is_coded=False)


def publish(site: Site, stream: Carried) -> Carried:
    """It sends the results that are attached, and not the frame."""
    results = list(dict.fromkeys(filter(None, (stream.boxes, *stream.unread))))
    if not results:
        return site.untimed(stream, "No results reach it")
    site.add("send", results, every=stream.every)
    return replace(stream, unread=())
