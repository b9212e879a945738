"""Writes each sample's plan and route diagram on each platform, which tests/test_snapshots.py then holds fixed.

Run it after a change that is meant to alter them, and read the difference.
"""

from pathlib import Path

import neatviz
from neatviz.loading import samples
from neatviz.platforms.load import BUILT_IN
from neatviz.render.export import export_bytes
from neatviz.render.options import Options

FOLDER = Path(__file__).parent.parent / "tests" / "snapshots"
CASES = [(sample, platform) for sample in samples() for platform in BUILT_IN]


def snapshots(sample: str, platform: str) -> dict[Path, str]:
    route = neatviz.plan(neatviz.load(sample, platform=platform))
    offsets = [f"{buffer.id} at {buffer.offset_bytes}, {buffer.policy}" for buffer in route.buffers]
    passes = [f"{record.name}: {record.summary}" for record in route.passes]
    return {
        FOLDER / sample / f"{platform}.txt": "\n".join(
            [route.describe(explain=True), "", *offsets, "", *passes, ""]
        ),
        FOLDER / sample / f"{platform}.svg": export_bytes(route, "svg", Options(embed=False)).decode(),
    }


if __name__ == "__main__":
    for case in CASES:
        for path, text in snapshots(*case).items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
