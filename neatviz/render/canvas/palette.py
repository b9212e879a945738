"""One palette for every view. A resource's colour follows its position in the platform, never its name.

The hues start from Okabe and Ito's set for colour-blind readers. Colour is never the only cue: whatever is
coloured is also named, and transfers are dashed or hatched. In greyscale each processor has a pattern too.
"""

from dataclasses import dataclass, replace

from neatviz.platforms.spec import Platform

PATTERNS = ("plain", "dots", "bars", "slopes", "grid", "rules", "lattice", "dashes")


@dataclass(frozen=True)
class Colour:
    line: str  # strong
    fill: str  # a tint, under ordinary text
    pattern: str = ""  # one of PATTERNS, in a theme without hues


@dataclass(frozen=True)
class Theme:
    paper: str
    ink: str
    soft_ink: str
    rule: str
    band: str
    note: str
    processors: tuple[str, ...]
    transfer: str
    memory: str
    tint: float  # the share of a strong colour in its fill
    has_patterns: bool = False


THEMES = {
    "light": Theme(
        paper="#ffffff", ink="#1b2430", soft_ink="#525e6d", rule="#d9dee5", band="#f3f5f8", note="#fff6cf",
        processors=("#0072b2", "#e69f00", "#008561", "#cc79a7", "#56b4e9", "#4b3a99", "#999933", "#882255"),
        transfer="#c44e00", memory="#66788c", tint=0.11,
    ),
    "dark": Theme(
        paper="#0e1117", ink="#eef1f5", soft_ink="#aeb8c5", rule="#343c49", band="#181d27", note="#3b361c",
        processors=("#4a9fe0", "#f0b030", "#2fbf96", "#e094be", "#a5dcf7", "#9f8ff0", "#c2c25a", "#d9688f"),
        transfer="#ff8547", memory="#8fa1b5", tint=0.17,
    ),
    "greyscale": Theme(
        paper="#ffffff", ink="#111111", soft_ink="#4d4d4d", rule="#d6d6d6", band="#f4f4f4", note="#e9e9e9",
        processors=("#6e6e6e", "#dcdcdc", "#1e1e1e", "#b0b0b0", "#f2f2f2", "#c8c8c8", "#484848", "#969696"),
        transfer="#333333", memory="#777777", tint=0.08, has_patterns=True,
    ),
}  # fmt: skip


def _channels(colour: str) -> bytes:
    return bytes.fromhex(colour[1:])


def mix(colour: str, other: str, share: float) -> str:
    """`share` of `colour`, and the rest of `other`."""
    pairs = zip(_channels(colour), _channels(other), strict=True)
    return "#" + bytes(round(a * share + b * (1 - share)) for a, b in pairs).hex()


def ink_on(colour: str) -> str:
    """Black or white, whichever has the higher contrast on a colour."""
    red, green, blue = (((channel / 255 + 0.055) / 1.055) ** 2.4 for channel in _channels(colour))
    return "#ffffff" if 0.2126 * red + 0.7152 * green + 0.0722 * blue < 0.183 else "#000000"


def _with_tint(line: str, theme: Theme) -> Colour:
    return Colour(line, mix(line, theme.paper, theme.tint))


def transfer_colour(theme: str) -> Colour:
    return _with_tint(THEMES[theme].transfer, THEMES[theme])


def series_colour(position: int, theme: str) -> Colour:
    """Once the hues are used up they come round again, paler and deeper by turns."""
    look = THEMES[theme]
    turn, hue = divmod(position, len(look.processors))
    shift = min(0.6, 0.14 * ((turn + 1) // 2))
    colour = _with_tint(mix(look.paper if turn % 2 else look.ink, look.processors[hue], shift), look)
    # Each round, a grey meets another pattern.
    return (
        replace(colour, pattern=PATTERNS[(hue + 3 * turn) % len(PATTERNS)]) if look.has_patterns else colour
    )


def resource_colours(platform: Platform, theme: str) -> dict[str, Colour]:
    """For every processor, link and memory. Links share the transfers' colour, and memories a neutral one."""
    return {
        **dict.fromkeys(platform.memories, _with_tint(THEMES[theme].memory, THEMES[theme])),
        **dict.fromkeys((link.name for link in platform.links), transfer_colour(theme)),
        **{name: series_colour(position, theme) for position, name in enumerate(platform.processors)},
    }
