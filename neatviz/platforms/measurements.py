"""Published measurements of presets on real chips. They are fitted on and shown, and no plan's time looks one up."""

import csv
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from neatviz.base.units import format_fps, format_ms
from neatviz.ops.model import Model


@dataclass(frozen=True)
class Measurement:
    chip: str
    family: str  # a transformer's is followed by a slash and its architecture
    preset: str
    input_shape: tuple[int, ...]
    dtype: str
    mla_tess: bool
    batch: int
    post_on: str | None
    latency_ms: float | None  # these two are of a whole route, from a float32 input to float32 outputs
    fps: float | None
    network_ms: float | None  # of one call alone
    use: str  # fit; weak or derived, which the fit gives little weight; or check, which is only compared
    source: str

    @property
    def sentence(self) -> str:
        if self.network_ms:
            return f"A call of this network was measured at {format_ms(self.network_ms)} ({self.source})."
        package = f"this network, compiled {'with' if self.mla_tess else 'without'} mla_tess,"
        figures = f"{format_ms(self.latency_ms or 0)} and {format_fps(self.fps)}"
        return f"A board measured {package} at {figures} from float32 to float32 ({self.source})."

    def document(self, platform: Any) -> dict[str, Any]:
        """The test that was run, as a graph."""
        model = {key: getattr(self, key) for key in ("preset", "dtype", "mla_tess", "batch", "post_on")}
        stages = {
            "in": {"op": "input", "shape": list(self.input_shape), "dtype": "float32"},
            "net": {"op": "model", "inputs": "in", **model},
            "out": {"op": "output", "inputs": "net"},
        }
        return {"platform": platform, "run": {"streams": self.batch}, "stages": stages}


@cache
def measurements() -> tuple[Measurement, ...]:
    lines = Path(__file__).with_name("measurements.csv").read_text(encoding="utf-8").splitlines()
    return tuple(map(_measurement, csv.DictReader(lines)))


def measurement_of(chip: str, model: Model, input_shape: tuple[int, ...]) -> Measurement | None:
    """Of this very package, or else of one that differs only in who cuts its tiles."""
    wanted = (chip, model.preset, input_shape, model.dtype, model.batch)
    rows = [r for r in measurements() if (r.chip, r.preset, r.input_shape, r.dtype, r.batch) == wanted]
    rows = [row for row in rows if row.use != "derived" and (model.gmacs, model.params_m) == (None, None)]
    return min(rows, key=lambda row: row.mla_tess != model.mla_tess, default=None)


def _measurement(row: dict[str, str]) -> Measurement:
    latency_ms, fps, network_ms = (
        float(row[key]) if row[key] else None for key in ("latency_ms", "fps", "network_ms")
    )
    return Measurement(
        row["chip"],
        row["family"],
        row["preset"],
        tuple(map(int, row["input"].split("x"))),
        row["dtype"],
        row["mla_tess"] == "true",
        int(row["batch"]),
        row["post_on"] or None,
        latency_ms,
        fps,
        network_ms,
        row["use"],
        row["source"],
    )
