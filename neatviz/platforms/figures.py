"""One figure of a processor or a link, by its dotted key, as a cost's terms name it."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel

Owner = TypeVar("Owner")


def figure_of(owner: Any, key: str) -> float | None:
    """None where it has no such figure."""
    for name in key.split("."):
        owner = owner.get(name) if isinstance(owner, Mapping) else getattr(owner, name, None)
    return None if owner is None else float(owner)


def with_figure(owner: Owner, key: str, value: float) -> Owner:
    """Unchecked, and so quick enough for a fit."""
    whole: Any = owner
    name, _, rest = key.partition(".")
    is_model = isinstance(whole, BaseModel)
    inner = with_figure(getattr(whole, name) if is_model else whole[name], rest, value) if rest else value
    changed: Owner = whole.model_copy(update={name: inner}) if is_model else whole | {name: inner}
    return changed
