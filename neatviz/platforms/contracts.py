"""What a processor declares of its interface: the tensors that its networks take and give, and what it fuses."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field

from neatviz.base.validation import AnyCase, Count, OneOrMore, Settings
from neatviz.networks.limits import Precision

Words = Annotated[tuple[Annotated[str, AnyCase], ...], OneOrMore]
TensorLayout = Annotated[Literal["as_model", "channels_last", "tiles"], AnyCase]


class Tiles(Settings):
    """Each tile holds all of its pixels' channels."""

    height: Count = Field(32, title="Height (px)")
    width: Count = Field(32, title="Width (px)")
    align_c16: bool = Field(False, description="Each tile's channels are padded to a multiple of 16.")
    cblock: bool = Field(False, description="Each tile is stored in blocks of 16 channels.")


class Contract(Settings):
    """The planner inserts whatever converts between float32 tensors and these."""

    precisions: Annotated[tuple[Annotated[Precision, AnyCase], ...], OneOrMore] = Field(
        ("int8", "bf16"), description="What its networks compute in. Each also needs a rate in `runs`."
    )
    input_layout: TensorLayout = Field(
        "as_model", description="`as_model` is the network's own order of axes."
    )
    output_layout: TensorLayout = "as_model"
    input_tiles: Tiles = Field(
        default_factory=Tiles, title="Input tiles", description="Where `input_layout` is `tiles`."
    )
    output_tiles: Tiles = Field(
        default_factory=Tiles, title="Output tiles", description="Where `output_layout` is `tiles`."
    )
    padding_bytes: Annotated[Count, Field(le=4096)] = Field(
        1,
        title="Channel padding",
        description="In an output that is not tiled, each pixel's channels are padded to a multiple of this.",
    )
    keeps_float32: bool = Field(
        False, description="Its inputs and outputs stay float32, whatever it computes in, as on a GPU."
    )
    takes_uint8: bool = Field(
        False, description="It reads a uint8 picture as it is, and normalises it itself."
    )


class Fusion(Settings):
    """Neighbouring operations that it runs as one step."""

    work: Words = Field(
        min_length=1, description="Kinds of work, in order. A chain may leave any of them out."
    )
    repeats: Words = Field((), description="Those kinds that may come several times in a row.")
    all_heads: bool = Field(False, description="One step does this work for all of a model's outputs.")
    into: Annotated[str, AnyCase] | None = Field(
        None, description="An op that takes in such work on all of its inputs."
    )
    named_for: Words = Field(
        (), description="Ops, or else kinds of work, that a step must hold to get this name."
    )

    def chains(self, first: str, then: str) -> bool:
        """Whether one kind of work may follow another."""
        if first not in self.work or then not in self.work:
            return False
        return first in self.repeats if first == then else self.work.index(first) < self.work.index(then)

    def covers(self, members: Sequence[tuple[str, str]]) -> bool:
        """Whether it can hold all of these, each given as an op's keyword and its kind of work."""
        kinds = (*self.work, "view") if self.all_heads else self.work
        return all(kind in kinds or keyword == self.into for keyword, kind in members)
