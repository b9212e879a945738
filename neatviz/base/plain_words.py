"""Plain words for the keys and choices in a file, as forms show them. They are declared with each field."""

from collections.abc import Iterator, Mapping
from typing import Any, get_args

from pydantic.fields import FieldInfo

_UNITS = {
    "ms": "ms",
    "fps": "fps",
    "bytes": "bytes",
    "kbps": "kbit/s",
    "mbit_per_s": "Mbit/s",
    "gb_per_s": "GB/s",
    "ghz": "GHz",
    "watts": "W",
}


class ChoiceWords:
    """In a field's `Annotated`: what to call each of its choices. One that is left out is shown as it is."""

    def __init__(self, **words: str) -> None:
        self.words = words


def field_title(key: str, field: FieldInfo | None = None) -> str:
    """The field's `title`, or else its key in words, and then the unit that the key ends in: "Set-up (ms)"."""
    suffix = next((suffix for suffix in _UNITS if f"_{key}".endswith(f"_{suffix}")), "")
    words = key.removesuffix(suffix).replace("_", " ").strip().capitalize()
    title = (field and field.title) or words
    return f"{title} ({_UNITS[suffix]})" if title and suffix else title or key


def choice_words(field: FieldInfo) -> Mapping[str, str]:
    found = (each for each in _within(field.annotation, *field.metadata) if isinstance(each, ChoiceWords))
    return next(found, ChoiceWords()).words


def _within(*annotations: Any) -> Iterator[Any]:
    """Pydantic lifts an `Annotated`'s metadata into the field, but not from inside `... | None`."""
    for annotation in annotations:
        yield annotation
        yield from _within(*get_args(annotation))
