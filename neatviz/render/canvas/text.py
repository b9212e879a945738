"""Text made fit to draw: printable, measured and wrapped.

Widths are Helvetica's, which Arial and Liberation Sans share. No font is opened, so a figure's layout is the
same on every machine.
"""

import re
import unicodedata
from functools import lru_cache

FONT_FAMILIES = ("Helvetica", "Arial", "Liberation Sans")
FONT_STACK = ", ".join([*FONT_FAMILIES, "sans-serif"])
TEXT_PX = 12

# Thousandths of an em, from the space to the tilde, as in Adobe's metrics for the PDF core fonts.
_REGULAR = (
    278, 278, 355, 556, 556, 889, 667, 191, 333, 333, 389, 584, 278, 333, 278, 278, 556, 556, 556,
    556, 556, 556, 556, 556, 556, 556, 278, 278, 584, 584, 584, 556, 1015, 667, 667, 722, 722, 667,
    611, 778, 722, 278, 500, 667, 556, 833, 722, 778, 667, 778, 722, 667, 611, 722, 667, 944, 667,
    667, 611, 278, 278, 278, 469, 556, 333, 556, 556, 500, 556, 556, 278, 556, 556, 222, 222, 500,
    222, 833, 556, 556, 556, 556, 333, 500, 278, 556, 500, 722, 500, 500, 500, 334, 260, 334, 584,
)  # fmt: skip
_BOLD = (
    278, 333, 474, 556, 556, 889, 722, 238, 333, 333, 389, 584, 278, 333, 278, 278, 556, 556, 556,
    556, 556, 556, 556, 556, 556, 556, 333, 333, 584, 584, 584, 611, 975, 722, 722, 722, 722, 667,
    611, 778, 722, 278, 556, 722, 611, 833, 722, 778, 667, 778, 722, 667, 611, 722, 667, 944, 667,
    667, 611, 333, 278, 333, 584, 556, 333, 556, 611, 556, 611, 556, 333, 611, 611, 278, 278, 556,
    278, 889, 611, 611, 611, 611, 389, 556, 333, 611, 556, 778, 556, 556, 500, 389, 280, 389, 584,
)  # fmt: skip
_SIGNS = {"×": 584, "·": 333, "µ": 576, "−": 584, "–": 556, "’": 278}
_WIDEST = 1250  # an emoji's. No other character is as wide
_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")
_PIECES = re.compile(r"[^ _/:]+[_/:]* *|[ _/:]+")


def printable(text: str) -> str:
    """Control characters, which XML forbids and no font draws, are spelt out. Line breaks stay."""
    plain = text.replace("\r\n", "\n").replace("\t", " ")
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], plain)


def one_line(text: str) -> str:
    return printable(text).replace("\n", " ")


@lru_cache(maxsize=4096)
def _thousandths(character: str, bold: bool) -> int:
    base = unicodedata.normalize("NFD", character)[0]
    if " " <= base <= "~":
        return (_BOLD if bold else _REGULAR)[ord(base) - ord(" ")]
    category = unicodedata.category(character)
    if category in ("Mn", "Me", "Cf"):
        return 0
    if category == "So":
        return _WIDEST
    is_narrow = category in ("Ll", "Lo") and unicodedata.east_asian_width(character) not in "WF"
    return _SIGNS.get(character, 700 if is_narrow else 1000)


@lru_cache(maxsize=8192)
def text_width(text: str, size: float = TEXT_PX, bold: bool = False) -> float:
    return sum(_thousandths(character, bold) for character in text) * size / 1000


def widest_word(text: str, size: float = TEXT_PX, bold: bool = False) -> float:
    """The least width at which `wrap` breaks no word."""
    pieces = _PIECES.findall(one_line(text))
    return max((text_width(piece.rstrip(), size, bold) for piece in pieces), default=0)


def _fitting(text: str, width: float, size: float, bold: bool) -> int:
    """How many characters fit; one at least."""
    if len(text) * _WIDEST * size / 1000 <= width:
        return len(text)
    used = 0.0
    for count, character in enumerate(text):
        used += _thousandths(character, bold) * size / 1000
        if used > width + 0.01:
            return max(1, count)
    return len(text)


@lru_cache(maxsize=4096)
def shorten(text: str, width: float, size: float = TEXT_PX, bold: bool = False) -> str:
    """One printable line, cut with an ellipsis if it is too wide."""
    line = one_line(text)
    if _fitting(line, width, size, bold) == len(line):
        return line
    return line[: _fitting(line, width - size, size, bold)].rstrip() + "…"


def wrap(text: str, width: float, size: float = TEXT_PX, bold: bool = False, most: int = 24) -> list[str]:
    """Printable lines, broken between words where possible. Joined again, they give the text."""
    lines: list[str] = []
    for paragraph in printable(text[: most * 400]).splitlines():
        line = ""
        for piece in _PIECES.findall(paragraph):
            if line and text_width((line + piece).rstrip(), size, bold) > width + 0.01:
                lines.append(line)
                line = ""
            line += piece
            while (count := _fitting(line, width, size, bold)) < len(line.rstrip()):
                lines.append(line[:count])
                line = line[count:]
        lines.append(line)
    if len(lines) > most:
        lines[most - 1 :] = [shorten(lines[most - 1] + "……", width, size, bold).rstrip("…") + "…"]
    return lines
