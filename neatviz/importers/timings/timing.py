"""One measured time, with all that its file says about which step it belongs to."""

import re
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Literal, NamedTuple

Part = Literal["busy", "wait", "total"]  # of a step's time

# Neat's words for a kind of step, by the plain form of our own op or fusion.
_KINDS = {
    "model": "mla|processmla|modelfragment|infer|inference",
    "preproc": "preproc|preprocess",
    "boxdecode": "(box|object)decoder?",
    "decode": "(h26[45])?decoder?",
    "encode": "(h26[45])?encoder?",
    "overlay": "render",
    "quantize": "quant",
    "dequantize": "dequant",
    "tessellate": "tess",
    "detessellate": "detess",
    **{name: name for name in ("cast", "quanttess", "casttess", "detessdequant", "detesscast")},
}


@dataclass(frozen=True)
class Timing:
    title: str  # as a message names its row
    ms: float
    part: Part
    names: tuple[str, ...] = ()  # that may be a step's id, or a stage's name or label
    kind: str = ""  # the plain form of an op
    processors: tuple[str, ...] = ()  # any name of the one that ran it
    is_per_call: bool = False  # rather than for each frame, as a plan's times are


class Unused(NamedTuple):
    title: str
    reason: str


@dataclass
class Timings:
    """Of one file."""

    rows: list[Timing] = field(default_factory=list)
    unused: list[Unused] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    inputs: tuple[str, ...] = ()  # these two name the ends of what ran, which may be a part of the graph
    outputs: tuple[str, ...] = ()

    def within(self, file: str) -> "Timings":
        """With the file named in each message."""
        return replace(
            self,
            rows=[replace(row, title=f"{file}, {row.title}") for row in self.rows],
            unused=[Unused(f"{file}, {title}", reason) for title, reason in self.unused],
            remarks=[f"{file}: {remark}" for remark in self.remarks],
        )


def plain_form(name: str) -> str:
    """Without case, spaces or punctuation, so that BoxDecode is box_decode."""
    return re.sub(r"[\W_]", "", name.casefold())


def kind_named(name: str) -> str:
    """The kind of step that the whole name stands for, or nothing."""
    word = re.sub(r"^(sima|neat)|sima$", "", plain_form(name))
    return next((kind for kind, words in _KINDS.items() if re.fullmatch(rf"({kind}|{words})\d*", word)), "")


def kind_within(name: str) -> str:
    """As `kind_named`, for a name such as 'ev74_box_decode_0'. Two words together go before either alone."""
    words = re.findall(r"[^\W_]+", name[:200])
    return next(filter(None, map(kind_named, (name, *map("".join, pairwise(words)), *words))), "")
