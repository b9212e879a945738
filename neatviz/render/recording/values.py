"""The outputs of many frames, as lines of JSON or as arrays."""

import json
import shutil
import tempfile
import zipfile
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, BinaryIO

import numpy as np

from neatviz.executor.execution import is_box_list
from neatviz.executor.playback import PlayedFrame
from neatviz.executor.results import saveable
from neatviz.graph.tensor import TensorType, class_name
from neatviz.kernels.arrays import Array

MOST_JSON_VALUES = 10_000  # of one output, or of one crop's


def write_jsonl(file: BinaryIO, frames: Iterable[PlayedFrame]) -> None:
    for frame in frames:
        results = frame.results
        outputs = {name: (array, results.output_types[name]) for name, array in results.outputs.items()}
        line = {
            "frame": frame.number,
            "time_s": round(float(frame.time_s), 6),
            "outputs": {name: _values(*each) for name, each in outputs.items()},
            "labels": {name: _labels(*each) for name, each in outputs.items() if _has_labels(each[1])},
            "crops": {name: _values(boxes.array, boxes.type) for name, boxes in results.crops.items()},
            "gated": sorted(set(results.gated.values())),
        }
        file.write(json.dumps(line, allow_nan=False).encode() + b"\n")


def _values(array: Array, given: TensorType) -> Any:
    if given.is_picture or (given.elements > MOST_JSON_VALUES and not is_box_list(given)):
        return {"shape": list(array.shape), "dtype": array.dtype.name}
    if is_box_list(given) and array.ndim == 3:
        return [_values(rows[rows[:, 4] > 0], given) for rows in array]
    if (array := saveable(array)).dtype.kind != "f":
        return array.tolist()
    shortest = array.astype(str).astype(np.float64)  # 0.9, where widening would give 0.8999999761581421
    return np.where(np.isfinite(array), shortest.astype(object), np.array(None)).tolist()


def _has_labels(given: TensorType) -> bool:
    return bool(given.labels) and (
        is_box_list(given) or (given.format, given.dtype) == ("classes", "float32")
    )


def _labels(array: Array, given: TensorType) -> list[Any]:
    """Each row's class, by name."""
    if array.ndim > 2:
        return [_labels(rows[rows[:, 4] > 0] if is_box_list(given) else rows, given) for rows in array]
    return [class_name(given.labels, index) for index in array[:, 5 if is_box_list(given) else 0].tolist()]


@dataclass
class _Spool:
    """An array that grows on disk, since a .npy file starts with its length."""

    file: IO[bytes]
    dtype: np.dtype[Any]
    entry_shape: tuple[int, ...]
    length: int = 0


def write_npz(file: BinaryIO, frames: Iterable[PlayedFrame], scratch: Path) -> None:
    """Along an output's first axis lie its frames, boxes or crops, and `name.frame` has each one's frame."""
    with ExitStack() as files:
        spools: dict[str, _Spool] = {}

        def append(name: str, entries: Array) -> None:
            if name not in spools:
                spool = files.enter_context(tempfile.TemporaryFile(dir=scratch))
                spools[name] = _Spool(spool, entries.dtype, entries.shape[1:])
            spools[name].file.write(entries.tobytes())
            spools[name].length += len(entries)

        for frame in frames:
            results = frame.results
            for name, array in results.outputs.items():
                is_list = name in results.crops or is_box_list(results.output_types[name])
                append(name, entries := saveable(array if is_list else array[None]))
                append(f"{name}.frame", np.full(len(entries), frame.number, np.int32))
            for name, boxes in results.crops.items():
                append(f"{name}.crops", boxes.array)
        with zipfile.ZipFile(file, "w") as archive:
            for name, each in spools.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    header = {"descr": each.dtype.str, "fortran_order": False}
                    np.lib.format.write_array_header_1_0(
                        member, header | {"shape": (each.length, *each.entry_shape)}
                    )
                    each.file.seek(0)
                    shutil.copyfileobj(each.file, member)
                each.file.close()
