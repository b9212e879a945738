"""A run's peak memory beyond the interpreter's, against twice the plan's buffers plus 32 MB."""

import tracemalloc

import neatviz
from neatviz.base.units import format_bytes
from tests.graphs import chain, graph

UHD = ("cam", "camera", {"width": 3840, "height": 2160})
TO_TILES = [
    ("norm", "normalize", {"preset": "imagenet"}),
    ("int8", "quantize", {"scale": 50}),
    ("tiles", "tessellate"),
]
RESIZED = [("rgb", "color_convert"), ("fit", "resize", {"width": 1280, "height": 1280})]
OUT = ("out", "output")
PICTURE = {"op": "input", "shape": [48, 48, 3], "dtype": "uint8"}


def graphs():
    yield "4K to int8 tiles, fused", graph(chain(UHD, *RESIZED, *TO_TILES, OUT))
    yield "4K to int8 tiles, unfused", graph(chain(UHD, *RESIZED, *TO_TILES, OUT), fuse=False)
    yield "4K to bf16, full size", graph(chain(UHD, RESIZED[0], TO_TILES[0], ("half", "cast"), OUT))
    matching = chain(("table", "cdp_accumulate", {"inputs": ["a", "b"]}), ("path", "cdp_backtrack"), OUT)
    yield "2DCDP at 48x48", graph({"a": PICTURE, "b": PICTURE} | matching, platform="tesla-t4")
    for sample in ("eight_cameras", "intercom", "gpu_offload"):
        yield sample, neatviz.load(sample)


def main():
    for name, each in graphs():
        route = neatviz.plan(each)
        neatviz.execute(route)  # lazy imports belong to the interpreter
        tracemalloc.start()
        neatviz.execute(route)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        limit = 2 * sum(buffer.size_bytes for buffer in route.buffers) + 32_000_000
        verdict = "met" if peak <= limit else "MISSED"
        print(
            f"{name}: peak {format_bytes(peak)}; limit {format_bytes(limit)}; ratio {peak / limit:.2f}  {verdict}"
        )


if __name__ == "__main__":
    main()
