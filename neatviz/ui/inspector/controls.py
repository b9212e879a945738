"""One widget for each kind of field."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from neatviz.graph.settings import fold_case
from neatviz.ui.editor.fields import FormField, read_value, value_text
from neatviz.ui.editor.state import Editor
from neatviz.ui.editor.work import Work
from neatviz.ui.text import plain
from neatviz.ui.widgets import bound

Setter = Callable[[Work, str, Any], Work]
"""Sets a key, or with None removes it."""

_HALF_PX, _FULL_PX = 138, 283


def field_grid() -> Any:
    """Holds `control`s, two to a row where they are short."""
    return st.container(horizontal=True, gap="xsmall", vertical_alignment="bottom")


def control(
    editor: Editor, form: str, field: FormField, given: Any, setter: Setter, *, unset: str = "not set"
) -> None:
    """Draw `field`, whose value in the file is `given`. `form` tells its widget from those of other forms."""
    # A number that may be left out is typed as text, which can be emptied again.
    may_be_empty = (
        field.kind in ("integer", "number") and field.default is None and not (field.required and given)
    )
    kind = field.kind if field.holds(given) and not may_be_empty else "yaml"
    value = field.default if given is None else given

    def store(entered: Any) -> None:
        def edit(work: Work) -> Work:
            new = read_value(field.key, entered) if kind == "yaml" else entered
            new = int(new) if isinstance(new, float) and new.is_integer() and abs(new) < 1e15 else new
            return setter(work, field.key, None if new == "" else new)

        editor.attempt(edit)

    def common(shown: Any, width: Any = _HALF_PX) -> dict[str, Any]:
        options = {"label": plain(field.key), "help": plain(field.description) or None, "width": width}
        return options | bound(f"{form}-{field.key}-{kind}", shown, store)

    if kind == "boolean":
        st.checkbox(value=bool(value), **common(bool(value)))
    elif kind == "choice":
        # The empty text stands for no choice, where the field may be left out.
        choices = [*[""] * (field.default is None), *field.choices]
        chosen = value if value in choices else fold_case(value) or ""
        label = {"": unset}
        st.selectbox(
            options=choices,
            index=choices.index(chosen),
            format_func=lambda c: label.get(c, c),
            **common(chosen),
        )
    elif kind in ("integer", "number"):
        number: Any = int if kind == "integer" else float
        low, high = (None if limit is None else number(limit) for limit in (field.low, field.high))
        step = 1 if kind == "integer" else 0.05 if high is not None and high <= 1 else 1.0
        st.number_input(
            min_value=low, max_value=high, value=number(value), step=step,
            format="%d" if kind == "integer" else "%g", **common(number(value)),
        )  # fmt: skip
    elif kind == "string":
        st.text_input(
            value=value or "",
            placeholder=unset,
            **common(value or "", _HALF_PX if len(value or "") < 19 else _FULL_PX),
        )
    else:
        text = value_text(value)
        st.text_input(value=text, placeholder=unset, **common(text, _HALF_PX if len(text) < 19 else _FULL_PX))
