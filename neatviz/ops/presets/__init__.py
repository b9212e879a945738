"""Well-known networks as tables of their layers, which scale with the input. scripts/presets makes the tables.

networks.csv has each one's usual input and its outputs, channels last, and layers.zip a CSV of its layers. A size
there may end in letters that say what it grows with: h the input's height, w its width, and a its area.
The sizes are those of the architectures in Ultralytics, timm and transformers, and in the networks' papers.
"""

import csv
import math
import zipfile
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from pathlib import Path

from neatviz.graph.tensor import TensorType
from neatviz.networks.work import Layer
from neatviz.ops.model_inputs import framing_of

INDEX, TABLES = Path(__file__).with_name("networks.csv"), Path(__file__).with_name("layers.zip")
Growth = tuple[Fraction, Fraction]  # of the height and of the width


@dataclass(frozen=True)
class Preset:
    name: str
    input_shape: tuple[int, ...]  # a picture's height, width and channels, or a text's tokens and channels
    outputs: tuple[tuple[str, ...], ...]
    parameters: int

    def growth(self, given: TensorType) -> Growth:
        """How this input compares with its usual one. One of another kind is taken as the usual one."""
        shape, framing = given.untiled().shape, framing_of(given)
        if len(self.input_shape) == 2:
            return Fraction(shape[-2], self.input_shape[0]) if len(shape) > 1 else Fraction(1), Fraction(1)
        height, width = (framing.height, framing.width) if framing else self.input_shape[:2]
        return Fraction(height, self.input_shape[0]), Fraction(width, self.input_shape[1])

    def shape_fed(self, given: TensorType) -> tuple[int, ...]:
        """Its input's shape, at the size of this one."""
        factors = (*self.growth(given), Fraction(1))
        return tuple(round(size * factor) for size, factor in zip(self.input_shape, factors, strict=False))

    def output_shapes(self, given: TensorType) -> list[tuple[int, ...]]:
        growth = self.growth(given)
        return [tuple(_grown(size, growth) for size in shape) for shape in self.outputs]

    def layers(self, given: TensorType) -> tuple[Layer, ...]:
        return _layers(self.name, self.growth(given))


def _grown(size: str, growth: Growth) -> int:
    digits = size.rstrip("hwa")
    if digits == size or growth[0] == growth[1] == 1:
        return int(digits)
    factors = {"h": growth[0], "w": growth[1], "a": growth[0] * growth[1]}
    return math.ceil(int(digits) * math.prod(factors[letter] for letter in size[len(digits) :]))


@lru_cache(maxsize=32)
def _layers(name: str, growth: Growth) -> tuple[Layer, ...]:
    with zipfile.ZipFile(TABLES) as tables:
        _, *rows = csv.reader(tables.read(f"{name}.csv").decode().splitlines())
    return tuple(Layer(title, op, *(_grown(size, growth) for size in sizes)) for title, op, *sizes in rows)


def _preset(row: dict[str, str]) -> Preset:
    outputs = tuple(tuple(shape.split("x")) for shape in row["outputs"].split())
    return Preset(row["name"], tuple(map(int, row["input"].split("x"))), outputs, int(row["parameters"]))


PRESETS = {row["name"]: _preset(row) for row in csv.DictReader(INDEX.read_text("utf-8").splitlines())}
