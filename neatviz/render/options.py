"""How a result is exported, as one value."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from neatviz.base.errors import InputError, suggest
from neatviz.render.canvas.palette import THEMES

PICTURE_FORMATS = ("svg", "png", "pdf")
PROGRAM_FORMATS = ("py", "gst")
FORMATS = {  # of each view
    "route": (*PICTURE_FORMATS, "dot", "mmd", "csv", "html", "trace.json", *PROGRAM_FORMATS),
    "waterfall": (*PICTURE_FORMATS, "csv", "html", "trace.json"),
    "pipeline": (*PICTURE_FORMATS, "html", "trace.json"),
    "memory": (*PICTURE_FORMATS, "html"),
    "layers": (*PICTURE_FORMATS, "csv", "html"),
    "compare": (*PICTURE_FORMATS, "html"),
}
_CHOICES = {
    "view": tuple(FORMATS),
    "direction": ("right", "down"),
    "group": ("none", "processor", "memory"),
    "detail": ("overview", "types", "buffers"),
    "theme": tuple(THEMES),
    "size": ("slide", "column", "free"),
}
_OTHER_SPELLINGS = {"grayscale": "greyscale"}


@dataclass(frozen=True)
class Options:
    direction: str = "right"
    group: str = "none"
    detail: str = "types"
    theme: str = "light"
    size: str = "slide"  # what long chains wrap to fit
    critical_path: bool = True
    view: str = "route"
    embed: bool = True  # the graph's text goes inside
    width_px: int | None = None  # overrides `size`
    caption: bool = True  # a title, a footnote and a background

    def checked(self) -> "Options":
        """With each word spelt as the code expects it, or an InputError that gives the choices."""
        words = {key: choose(key, getattr(self, key), choices) for key, choices in _CHOICES.items()}
        return replace(self, **words)  # type: ignore[arg-type]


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
