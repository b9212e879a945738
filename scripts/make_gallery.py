"""Makes the figures of docs/gallery.md again: `python -m scripts.make_gallery`."""

from pathlib import Path

import neatviz

GALLERY = Path(__file__).parent.parent / "docs" / "images" / "gallery"

# For each file: the sample, and the options of `neatviz export`.
FIGURES = {
    "doorbell-route": ("doorbell", {}),
    "doorbell-waterfall": ("doorbell", {"view": "waterfall"}),
    "doorbell-memory": ("doorbell", {"view": "memory"}),
    "classify-photo-chip": ("classify_photo", {"view": "chip"}),
    "doorbell-column": ("doorbell", {"size": "column", "theme": "greyscale"}),
    "detect-and-track-column": ("detect_and_track", {"width_mm": 86, "hide": "title,subtitle,times,footer"}),
    "tvm-fallback-route": ("tvm_fallback", {}),
    "classify-photo-by-memory": ("classify_photo", {"group": "memory", "detail": "buffers", "theme": "dark"}),
    "gpu-offload-by-processor": ("gpu_offload", {"group": "processor", "detail": "overview"}),
    "heft-paper-route": ("heft_paper", {}),
    "heft-paper-waterfall": ("heft_paper", {"view": "waterfall", "group": "processor"}),
    "eight-cameras-pipeline": ("eight_cameras", {"view": "pipeline"}),
}
_GROUPS = {
    "Front end": ("cam", "rgb"),
    "Detection": ("fit", "norm", "detect", "boxes"),
    "Classification": ("crop", "scale", "classify", "best"),
}
SETTINGS = {  # of the graph, for some of the files
    "detect-and-track-column": {
        f"stages.{stage}.group": group for group, stages in _GROUPS.items() for stage in stages
    }
}


def main() -> None:
    GALLERY.mkdir(parents=True, exist_ok=True)
    for name, (sample, options) in FIGURES.items():
        route = neatviz.plan(neatviz.load(sample, settings=SETTINGS.get(name)))
        neatviz.export(route, GALLERY / f"{name}.svg", **options)
    before, after = (
        neatviz.plan(neatviz.load("doorbell", settings={"fuse": fuse})) for fuse in (False, True)
    )
    neatviz.export(after, GALLERY / "doorbell-compare.svg", view="compare", baseline=before)
    pinned = neatviz.plan(neatviz.load("doorbell", settings={"stages.fit.pin": "A65"}))
    neatviz.export(pinned, GALLERY / "doorbell-diff.svg", view="diff", baseline=after)


if __name__ == "__main__":
    main()
