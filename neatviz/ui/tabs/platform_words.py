"""What to call a platform's number, from the declarations along its dotted path."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from neatviz.base.plain_words import field_title
from neatviz.ops.catalogue import CATALOGUE
from neatviz.ops.work import WORK_KINDS
from neatviz.platforms.spec import Platform


@dataclass(frozen=True)
class NumberWords:
    title: str
    meaning: str


def number_words(owner: BaseModel, path: str, platform: Platform) -> NumberWords:
    """For `runs.picture` of a processor, "Speed (Gop/s): picture processing"."""
    title, meaning, cases = path, "", []
    held: Any = owner
    for key in path.split("."):
        if isinstance(held, BaseModel) and (field := type(held).model_fields.get(key.lower())):
            title, meaning = field_title(key.lower(), field), field.description or meaning
            held = getattr(held, key.lower())
            if field.title and isinstance(held, BaseModel):  # one of several sections with the same keys
                cases.append(field.title.lower())
        elif isinstance(held, tuple) and key.isdigit():
            cases += [f"{int(key) + 1} of {len(held)}"] * (len(held) > 1)
        else:
            cases.append(_case(key, platform))
            held = held.get(key) if isinstance(held, Mapping) else None
    # A mapping's description would be the same on each of its rows.
    return NumberWords(f"{title}: {', '.join(cases)}", "") if cases else NumberWords(title, meaning)


def _case(key: str, platform: Platform) -> str:
    """A mapping's key: a kind of work, an op, a processor or a codec."""
    return WORK_KINDS.get(key) or (
        CATALOGUE[key].title().lower() if key in CATALOGUE else platform.label(key)
    )
