"""One widget for each kind of field."""

from collections.abc import Callable
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from neatviz.base.validation import fold_case
from neatviz.ui.state.editor import Editor
from neatviz.ui.state.fields import FormField, read_value, value_text, whole_if_possible
from neatviz.ui.state.workspace import Workspace
from neatviz.ui.text import plain
from neatviz.ui.widgets import bound

Setter = Callable[[Workspace, str, Any], Workspace]
"""Sets a key, or with None removes it."""

_SHORT_CHARACTERS = 18  # what fits half of the inspector's width
_SHORT_TITLE_CHARACTERS = 22  # likewise, in smaller type and beside the help icon
_WIDE_PX = 280  # the style sheet gives a field of this width a row to itself


def field_grid() -> DeltaGenerator:
    """Holds `control`s, two to a row where they are short."""
    return st.container(horizontal=True, gap="xsmall", vertical_alignment="bottom")


def control(
    editor: Editor, form: str, field: FormField, given: Any, setter: Setter, *, unset: str = "not set"
) -> None:
    """Draw `field`, whose value in the file is `given`. `form` tells its widget from those of other forms."""
    kind, value = field.widget_for(given), field.default if given is None else given

    def store(entered: Any) -> None:
        def edit(work: Workspace) -> Workspace:
            new = read_value(field.key, entered) if kind == "yaml" else whole_if_possible(entered)
            return setter(work, field.key, None if new == "" else new)

        editor.attempt(edit)

    def common(shown: Any) -> dict[str, Any]:
        binding = bound(f"field-{form}-{field.key}", shown, store, field.choice_words)
        text, title = field.choice_words.get(str(shown), str(shown)), field.title or field.key
        if len(text) > _SHORT_CHARACTERS or len(title) > _SHORT_TITLE_CHARACTERS:
            binding["width"] = _WIDE_PX
        return {"label": plain(title), "help": plain(field.help) or None, **binding}

    if kind == "boolean":
        st.checkbox(value=bool(value), **common(bool(value)))
    elif kind == "choice":
        choices = [*[""] * (field.default is None), *field.choices]  # the empty text leaves the key out
        chosen = value if value in choices else fold_case(value) or ""
        index = choices.index(chosen)
        st.selectbox(
            options=choices,
            index=index,
            format_func=lambda choice: field.choice_words.get(choice, choice) or unset,
            **common(chosen),
        )
    elif kind in ("integer", "number"):
        number: Any = int if kind == "integer" else float
        low, high = (None if limit is None else number(limit) for limit in (field.low, field.high))
        step = number(0.05 if kind == "number" and high is not None and high <= 1 else 1)
        digits = "%d" if kind == "integer" else "%g"
        st.number_input(
            min_value=low,
            max_value=high,
            value=number(value),
            step=step,
            format=digits,
            **common(number(value)),
        )
    else:
        text = value_text(value) if kind == "yaml" else value or ""
        st.text_input(value=text, placeholder=unset, **common(text))
