"""Which of this machine's fonts draw a figure's characters, and which characters none of them has."""

import logging
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

from neatviz.render.canvas.text import FONT_FAMILIES

BUNDLED_FAMILY = "DejaVu Sans"  # comes with matplotlib, so there is always one font
_COMMON = frozenset(map(chr, range(0x100))) | frozenset("–−’…→")

# Without a handler, their remarks on font caches and subsetting would go to standard error.
for _library in ("matplotlib", "fontTools"):
    logging.getLogger(_library).addHandler(logging.NullHandler())


@dataclass(frozen=True)
class FontChoice:
    families: tuple[str, ...]  # each character comes from the first that has it
    missing: frozenset[str]
    all_truetype: bool


def unusual_characters(text: str) -> frozenset[str]:
    """Those that a font may lack. Joiners and variation selectors draw nothing, so they need no glyph."""
    rare = frozenset(text) - _COMMON
    return frozenset(c for c in rare if unicodedata.category(c) != "Cf" and not "\ufe00" <= c <= "\ufe0f")


@lru_cache(maxsize=32)
def choose_fonts(characters: frozenset[str]) -> FontChoice:
    from matplotlib.font_manager import FontProperties, fontManager
    from matplotlib.ft2font import FT2Font

    upright = {font.name for font in fontManager.ttflist if font.style == "normal"}
    first = [*[family for family in FONT_FAMILIES if family in upright][:1], BUNDLED_FAMILY]
    # The Last Resort font claims every character, and draws a placeholder for each.
    others = [
        family for family in upright - set(first) if "lastresort" not in family.lower().replace(" ", "")
    ]
    others.sort(key=lambda family: ("Sans" not in family, "Mono" in family, "JP" not in family, family))
    families, missing, all_truetype = [], set(characters), True
    for family in first + others:
        if not missing and family not in first:
            break
        try:
            path = fontManager.findfont(FontProperties(family=[family]), fallback_to_default=False)
            font = FT2Font(path)
        except (OSError, RuntimeError, ValueError):  # removed or damaged since matplotlib listed it
            continue
        found = {character for character in missing if font.get_char_index(ord(character))}
        if font.scalable and (found or family in first):
            families.append(family)
            missing -= found
            all_truetype &= path.lower().endswith(".ttf")
    return FontChoice(tuple(families), frozenset(missing), all_truetype)
