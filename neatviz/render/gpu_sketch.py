"""A small SVG sketch pad for teaching pictures. All are equally wide, so their type scales alike."""

from dataclasses import dataclass
from html import escape
from textwrap import shorten

WIDTH = 540
MARGIN = 8
INNER = WIDTH - 2 * MARGIN

# The hues are Okabe and Ito's, which stay apart with any kind of colour blindness.
_INKS = {
    "light": {
        "text": "#1f2530", "muted": "#566070", "rule": "#b9c0cb", "empty": "#e9ecf1", "paper": "#ffffff",
        "blue": "#0072b2", "pale_blue": "#bfdff2", "orange": "#c25400", "pale_orange": "#fbd9b8",
        "green": "#007f5d", "pale_green": "#bfe8da",
    },
    "dark": {
        "text": "#eef1f6", "muted": "#aab3c2", "rule": "#566070", "empty": "#262c37", "paper": "#0e1117",
        "blue": "#56b4e9", "pale_blue": "#1c4560", "orange": "#f0a030", "pale_orange": "#5e3f12",
        "green": "#35c79c", "pale_green": "#14493b",
    },
}  # fmt: skip


@dataclass(frozen=True)
class Picture:
    title: str
    caption: str
    svg: str


def ink(name: str, theme: str) -> str:
    return _INKS[theme][name]


def short(text: str, length: int) -> str:
    """Users' text, cut to fit a place in a picture."""
    cut = shorten(text, length, placeholder="…")
    return cut if cut != "…" else text[: length - 1] + "…"


class Sketch:
    """Colours are named by the keys of `_INKS`."""

    def __init__(self, theme: str) -> None:
        self._inks = {**_INKS[theme], "none": "none"}
        self._parts: list[str] = []

    def box(self, x: float, y: float, width: float, height: float, fill: str, edge: str = "none") -> None:
        self._parts.append(
            f'<rect x="{x:.1f}" y="{y:.1f}" width="{max(width, 0):.1f}" height="{max(height, 0):.1f}" '
            f'rx="{max(0, min(3, width / 5, height / 5)):.1f}" fill="{self._inks[fill]}" stroke="{self._inks[edge]}"/>'
        )

    def text(
        self,
        x: float,
        y: float,
        words: str,
        colour: str = "text",
        anchor: str = "start",
        *,
        size: int = 14,
        bold: bool = False,
        code: bool = False,
    ) -> None:
        """`y` is the middle of the line."""
        style = (
            ' font-weight="700"' * bold + ' font-family="Liberation Mono, Menlo, Consolas, monospace"' * code
        )
        printable = "".join(filter(str.isprintable, words))
        self._parts.append(
            f'<text x="{x:.1f}" y="{y + size * 0.35:.1f}" font-size="{size}" text-anchor="{anchor}" '
            f'fill="{self._inks[colour]}"{style}>{escape(printable)}</text>'
        )

    def line(
        self, points: list[tuple[float, float]], colour: str = "rule", width: float = 1, dashed: bool = False
    ) -> None:
        dashes = ' stroke-dasharray="5 4"' * dashed
        self._parts.append(
            f'<polyline points="{_path(points)}" fill="none" stroke="{self._inks[colour]}" '
            f'stroke-width="{width}" stroke-linejoin="round"{dashes}/>'
        )

    def shape(self, points: list[tuple[float, float]], fill: str) -> None:
        self._parts.append(f'<polygon points="{_path(points)}" fill="{self._inks[fill]}" opacity="0.6"/>')

    def dot(self, x: float, y: float, radius: float, fill: str, edge: str = "none") -> None:
        self._parts.append(
            f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius}" fill="{self._inks[fill]}" stroke="{self._inks[edge]}"/>'
        )

    def png(self, x: float, y: float, width: float, height: float, base64: str) -> None:
        self._parts.append(
            f'<image x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" preserveAspectRatio="none" '
            f'style="image-rendering:pixelated" href="data:image/png;base64,{base64}"/>'
        )

    def key(self, y: float, *entries: tuple[str, str, str]) -> None:
        """A legend on one line. Each entry is a fill, an edge and its meaning."""
        x: float = MARGIN
        for fill, edge, meaning in entries:
            self.box(x, y - 6, 12, 12, fill, edge)
            self.text(x + 18, y, meaning, "muted")
            x += 36 + 6.6 * len(meaning)

    def svg(self, height: float) -> str:
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height:.0f}" '
            f'font-family="Liberation Sans, Arial, Helvetica, sans-serif">{"".join(self._parts)}</svg>'
        )


def _path(points: list[tuple[float, float]]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
