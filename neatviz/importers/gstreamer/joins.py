"""Elements that take several streams at once: muxers, compositors and sinks."""

from dataclasses import replace

from neatviz.importers.gstreamer.filters import conformed
from neatviz.importers.gstreamer.site import Carried, Site, merged, picture_keys


def side_by_side(site: Site, streams: list[Carried]) -> list[Carried]:
    """Each stream goes on by itself."""
    return streams


def batch(site: Site, streams: list[Carried]) -> list[Carried]:
    width, height, size = site.number("width"), site.number("height"), site.number("batch-size")
    scaled = (conformed(site, each, (width, height) if width and height else None, None) for each in streams)
    return [replace(each, batch=size or 1) for each in scaled]


def compose(site: Site, streams: list[Carried]) -> list[Carried]:
    """One picture from all of them. It reaches as far as the pads place their pictures."""
    whole, why = merged(streams, site.graph), "No op joins pictures"
    corners = []
    for number, stream in enumerate(streams):
        if picture := site.graph.picture(stream.data):
            pad = stream.pad.lower().replace("_", "-") or f"sink-{number}"
            left, top, width, height = (
                site.number(f"{pad}::{key}") for key in ("xpos", "ypos", "width", "height")
            )
            own = picture.picture_size
            corners.append(((left or 0) + (width or own[0]), (top or 0) + (height or own[1])))
    if not (first := site.graph.picture(whole.data)):
        return [site.untimed(whole, why)]
    widths, heights = zip(*corners, strict=True)
    size = site.wanted_size((site.number("width") or max(widths), site.number("height") or max(heights)))
    joined = site.untimed(whole, why, picture=picture_keys(size, site.wanted.get("format", first.format)))
    if site.streams > 1 and site.facts.get("joins_streams"):
        site.guess(f"All streams share its picture, so the stages after it have 'every: {site.streams}'.")
        joined = replace(
            joined, interval=joined.interval * site.streams, fps=(joined.fps or 30) * site.streams
        )
    return [replace(joined, batch=1)]


def take(site: Site, streams: list[Carried]) -> list[Carried]:
    """A display, or the application."""
    _finish(site, streams, "output")
    return []


def send(site: Site, streams: list[Carried]) -> list[Carried]:
    """A file or the network. A send stage would encode raw pictures, which this element does not."""
    is_raw = any(site.graph.picture(each.data) and not each.is_coded for each in streams)
    if is_raw and not site.facts.get("encodes"):
        site.guess("It writes raw pictures, and that is not timed.")
        return take(site, streams)
    for stream in streams if sum(bool(site.graph.picture(each.data)) for each in streams) > 1 else ():
        _finish(site, [stream], "send")
    if not site.own_stage:
        _finish(site, streams, "send")
    return []


def _finish(site: Site, streams: list[Carried], op: str) -> None:
    inputs = list(dict.fromkeys(name for each in streams for name in each.stages))
    every = min(streams, key=lambda each: each.interval).every
    site.add(op, inputs, every=every)
    for stream in streams:
        is_forwarded = op == "send" and site.graph.entries[stream.data]["op"] == "rtsp"
        if stream.is_coded and not is_forwarded:
            site.guess("The line does not decode what reaches it, but the plan does.")
        if stream.leaky_queue:
            site.guess("The leaky queue before it is left out, as its frames are still compressed.")
