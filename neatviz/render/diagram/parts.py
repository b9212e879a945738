"""What any diagram is made of: cards, and arrows between them. Their text is as the user typed it."""

from dataclasses import dataclass

from neatviz.render.canvas.palette import Colour


@dataclass(frozen=True)
class Card:
    id: str  # of its element, so as `node_id` spells it
    title: str
    colour: Colour
    place: str = ""  # at the left of its header. With no time either, the card has no header
    time: str = ""
    op: str = ""
    remarks: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    size: str = ""
    policy: str = ""
    notes: tuple[str, ...] = ()
    badge: str = ""  # a word on a dark strip along its foot
    tooltip: str = ""
    lane: str = ""
    group: str = ""  # the named box around it
    stacked: bool = False  # it stands for several
    dashed: bool = False
    heavy: bool = False  # its outline
    compact: bool = False  # set tightly
    pictured: bool = False  # it keeps room for a picture


@dataclass(frozen=True)
class Arrow:
    """From one card to another, by position. Arrows form no cycle."""

    source: int
    target: int
    mark: str = ""
    tooltip: str = ""
    dashed: bool = False
    heavy: bool = False
