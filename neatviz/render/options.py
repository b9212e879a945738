"""How a result is exported, as one value."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from numbers import Real

from neatviz.base.errors import InputError, suggest
from neatviz.render.canvas.palette import THEMES
from neatviz.render.views import PICTURE_FORMATS, VIEWS

FORMATS = {name: (*PICTURE_FORMATS, *view.documents) for name, view in VIEWS.items()}
HIDEABLE = ("title", "subtitle", "times", "footer", "legend", "notes")
COLUMN_MM = 86
WIDTHS_MM = (20, 2000)  # the least and the most
_CHOICES = {
    "view": tuple(FORMATS),
    "direction": ("right", "down"),
    "group": ("none", "processor", "memory"),
    "detail": ("auto", "compact", "overview", "types", "buffers"),
    "theme": tuple(THEMES),
    "size": ("slide", "column", "free"),
}
_OTHER_SPELLINGS = {"grayscale": "greyscale"}


@dataclass(frozen=True)
class Options:
    direction: str = "right"
    group: str = "none"
    detail: str = "auto"  # types, or compact where those do not fit a width in print
    theme: str = "light"
    size: str = "slide"  # what long chains wrap to fit
    critical_path: bool = True
    view: str = "route"
    embed: bool = True  # the graph's text goes inside
    width_px: int | None = None  # overrides `size`
    caption: bool = True  # a title, a footnote and a background
    width_mm: float | None = None  # overrides `size`
    hide: Sequence[str] = ()  # of HIDEABLE

    @property
    def printed_mm(self) -> float | None:
        """The figure's width on paper, if it has one."""
        return (self.width_mm or (COLUMN_MM if self.size == "column" else None)) if self.caption else None

    def hides(self, part: str) -> bool:
        return part in self.hide

    def checked(self) -> "Options":
        """With each word spelt as the code expects it, or an InputError that gives the choices."""
        words = {key: choose(key, getattr(self, key), choices) for key, choices in _CHOICES.items()}
        return replace(self, width_mm=_width(self.width_mm), hide=_hidden(self.hide), **words)  # type: ignore[arg-type]


def _width(width_mm: object) -> float | None:
    if width_mm is None:
        return None
    least, most = WIDTHS_MM
    if (
        isinstance(width_mm, bool)
        or not isinstance(width_mm, Real)
        or width_mm < least
        or not width_mm <= most
    ):
        fix = f"Give a number of millimetres from {least} to {most:,}. A paper's column is about {COLUMN_MM}."
        raise InputError(f"A figure's width cannot be {repr(width_mm)[:100]}.", fix)
    return float(width_mm)


def _hidden(hide: object) -> tuple[str, ...]:
    """From a sequence of words, or from one text with commas."""
    texts = [hide] if isinstance(hide, str) else [] if hide is None else hide
    if not isinstance(texts, Iterable):
        raise InputError(f"'hide' cannot be {repr(hide)[:100]}.", f"Name any of: {', '.join(HIDEABLE)}.")
    words = (word for text in texts for word in str(text).split(",") if word.strip())
    chosen = {choose("part to hide called", word.strip(), HIDEABLE) for word in words}
    return tuple(part for part in HIDEABLE if part in chosen)


def choose(option: str, value: object, choices: Iterable[str]) -> str:
    word = str(value).strip().lower()
    word = _OTHER_SPELLINGS.get(word, word)
    if word not in choices:
        raise InputError(f"There is no {option} '{str(value)[:100]}'.", suggest(word, choices))
    return word


def format_of(file_name: str, formats: Iterable[str]) -> str:
    if (format := next((each for each in formats if file_name.lower().endswith(f".{each}")), None)) is None:
        endings = ", ".join(f".{each}" for each in formats)
        raise InputError(f"The name '{file_name}' gives no format.", f"End it in one of: {endings}.")
    return format
