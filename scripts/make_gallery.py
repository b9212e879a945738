"""Makes the figures of docs/gallery.md again: `python -m scripts.make_gallery`."""

from pathlib import Path

import neatviz

GALLERY = Path(__file__).parent.parent / "docs" / "images" / "gallery"

# For each file: the sample, and the options of `neatviz export`.
FIGURES = {
    "doorbell-route": ("doorbell", {}),
    "doorbell-waterfall": ("doorbell", {"view": "waterfall"}),
    "doorbell-memory": ("doorbell", {"view": "memory"}),
    "doorbell-column": ("doorbell", {"size": "column", "theme": "greyscale"}),
    "tvm-fallback-route": ("tvm_fallback", {}),
    "classify-photo-by-memory": ("classify_photo", {"group": "memory", "detail": "buffers", "theme": "dark"}),
    "gpu-offload-by-processor": ("gpu_offload", {"group": "processor", "detail": "overview"}),
    "heft-paper-route": ("heft_paper", {}),
    "heft-paper-waterfall": ("heft_paper", {"view": "waterfall", "group": "processor"}),
    "eight-cameras-pipeline": ("eight_cameras", {"view": "pipeline"}),
}


def main() -> None:
    GALLERY.mkdir(parents=True, exist_ok=True)
    for name, (sample, options) in FIGURES.items():
        neatviz.export(neatviz.plan(neatviz.load(sample)), GALLERY / f"{name}.svg", **options)
    before, after = (
        neatviz.plan(neatviz.load("doorbell", settings={"fuse": fuse})) for fuse in (False, True)
    )
    neatviz.export(after, GALLERY / "doorbell-compare.svg", view="compare", baseline=before)


if __name__ == "__main__":
    main()
