"""Lets a result show itself in a notebook without knowing the code that draws it."""

from collections.abc import Callable
from typing import Any, ClassVar


class NotebookDisplay:
    draw: ClassVar[Callable[[Any], str]]  # gives an SVG; the package sets it when it is imported

    def _repr_svg_(self) -> str:
        return NotebookDisplay.draw(self)
