"""A form's fields, read from a pydantic declaration, and their values as text and back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from neatviz.base.errors import InputError
from neatviz.base.plain_words import choice_words, field_title
from neatviz.base.validation import fold_case
from neatviz.base.yaml_document import read_yaml
from neatviz.base.yaml_writing import one_line

Kind = Literal["choice", "boolean", "integer", "number", "string", "yaml"]
_LARGEST_WHOLE = 2**53 - 1  # that a browser can count to


@dataclass(frozen=True)
class FormField:
    key: str
    kind: Kind
    description: str = ""
    default: Any = None
    required: bool = False
    choices: tuple[str, ...] = ()
    low: float | None = None
    high: float | None = None
    title: str = ""  # its plain name, with its unit
    choice_words: Mapping[str, str] = field(default_factory=dict)
    file_key: str | None = None  # how the file spells it, if not as `key`; empty where it is no key

    @property
    def help(self) -> str:
        key = self.key if self.file_key is None else self.file_key
        return f"{self.description} In the file: {key}".strip() if key else self.description

    def widget_for(self, given: Any) -> Kind:
        """The field's own kind where that can show the value, and else text. A file may hold anything."""
        # A number box cannot be emptied again, so a number that may be left out is typed as text.
        may_be_empty = self.default is None and not (self.required and given is not None)
        return (
            "yaml"
            if (self.kind in ("integer", "number") and may_be_empty) or not self._holds(given)
            else self.kind
        )

    def _holds(self, value: Any) -> bool:
        if value is None or self.kind == "yaml":
            return True
        if self.kind == "choice":
            return value in self.choices or fold_case(value) in self.choices
        if self.kind in ("boolean", "string"):
            return isinstance(value, bool if self.kind == "boolean" else str)
        if type(value) not in ((int,) if self.kind == "integer" else (int, float)):
            return False
        low = -_LARGEST_WHOLE if self.low is None else self.low
        high = _LARGEST_WHOLE if self.high is None else self.high
        return bool(low <= value <= high)


@cache
def form_fields(declared: type[BaseModel]) -> dict[str, FormField]:
    schema = declared.model_json_schema()
    required = schema.get("required", ())
    return {
        key: _field(key, declared.model_fields[key], entry, key in required)
        for key, entry in schema["properties"].items()
    }


def _field(key: str, declared: FieldInfo, entry: dict[str, Any], required: bool) -> FormField:
    forms = [form for form in entry.get("anyOf", [entry]) if form.get("type") != "null"]
    facts = {**forms[0], **entry} if len(forms) == 1 else entry
    choices = tuple(facts.get("enum") or facts.get("examples") or ())
    kind: Kind = facts["type"] if facts.get("type") in ("boolean", "integer", "number", "string") else "yaml"
    # Pydantic leaves a bound under its own name where a validator stands between it and the type.
    lows = [facts[name] for name in ("minimum", "exclusiveMinimum", "ge", "gt") if name in facts]
    highs = [facts[name] for name in ("maximum", "exclusiveMaximum", "le", "lt") if name in facts]
    return FormField(
        key,
        "choice" if choices and kind == "string" else kind,
        facts.get("description", ""),
        facts.get("default") if facts.get("default") not in ([], {}) else None,
        required,
        choices,
        max(lows, default=None),
        min(highs, default=None),
        field_title(key, declared),
        choice_words(declared),
    )


def value_text(value: Any) -> str:
    return "" if value is None else one_line(whole_if_possible(value))


def whole_if_possible(value: Any) -> Any:
    """30 for 30.0, as a person would write it."""
    return (
        int(value)
        if isinstance(value, float) and value.is_integer() and abs(value) < _LARGEST_WHOLE
        else value
    )


def read_value(key: str, text: str) -> Any:
    """A value typed as in the graph file. Nothing typed is None, and `1, 2` is a list."""
    text = text.strip()
    if "," in text and text[0] not in "[{\"'":
        text = f"{{{text}}}" if ":" in text else f"[{text}]"
    try:
        return read_yaml(text)[0]
    except InputError as error:
        problem = f"'{key}' cannot be {text[:60]}. {error.problem}"
        raise InputError(problem, "Write it as in the graph file, such as [1, 2] or {name: 3}.") from None
