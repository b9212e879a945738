"""Write the presets' tables from the outlines that scripts.presets.export made.

    python -m scripts.presets.tabulate FOLDER

What each size grows with is found by comparing a network's two outlines.
"""

import csv
import io
import math
import sys
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from neatviz.networks.network import Network
from neatviz.networks.reading import read_network
from neatviz.networks.splitting import whole_network
from neatviz.networks.tidy import tidy
from neatviz.networks.work import NO_WORK, Layer
from neatviz.ops.presets import INDEX, TABLES


def channels_last(shape: tuple[int, ...]) -> tuple[int, ...]:
    return (*shape[2:], shape[1]) if len(shape) == 4 else (1, *shape) if len(shape) == 2 else shape


def positions(network: Network) -> int:
    return math.prod(channels_last(network.inputs[0].shape)[:-1])


def power(usual: int, other: int, area_ratio: float) -> float:
    """Of the input's area, that a size grows with."""
    return math.log(max(1, other) / max(1, usual)) / math.log(area_ratio)


def output_text(usual: Sequence[int], other: Sequence[int], area_ratio: float) -> str:
    sizes, sides = [], iter("hw")
    for size, resized in zip(usual, other, strict=True):
        grows = power(size, resized, area_ratio)
        sizes.append(f"{size}{'a' if grows > 0.75 else next(sides) if grows > 0.2 else ''}")
    return "x".join(sizes)


def layer_rows(usual: Network, other: Network) -> Iterable[Sequence[str]]:
    area_ratio = positions(other) / positions(usual)
    tables = ([each for each in whole_network(n).layers if each.op not in NO_WORK] for n in (usual, other))
    yield Layer._fields
    for layer, resized in zip(*tables, strict=True):
        sizes = zip(layer[2:], resized[2:], strict=True)
        yield [*layer[:2], *(f"{a}{'a' * round(power(a, b, area_ratio))}" for a, b in sizes)]


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def main(folder: str) -> None:
    index: list[Sequence[object]] = [("name", "input", "outputs", "parameters")]
    with zipfile.ZipFile(TABLES, "w") as tables:
        for resized in sorted(Path(folder).glob("*.resized.onnx")):
            name = resized.name.partition(".")[0]
            paths = resized.with_name(f"{name}.onnx"), resized
            usual, other = (tidy(read_network(path.read_bytes())) for path in paths)
            # An entry made by name alone has a fixed date, so the same tables give the same file.
            entry = zipfile.ZipInfo(f"{name}.csv")
            tables.writestr(entry, csv_text(layer_rows(usual, other)), zipfile.ZIP_DEFLATED, 9)
            outputs = (
                output_text(
                    channels_last(a.shape), channels_last(b.shape), positions(other) / positions(usual)
                )
                for a, b in zip(usual.outputs, other.outputs, strict=True)
            )
            shape = usual.inputs[0].shape
            shape = channels_last(shape) if len(shape) == 4 else shape[1:]
            index.append((name, "x".join(map(str, shape)), " ".join(outputs), usual.parameters))
    INDEX.write_text(csv_text(index), encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1])
