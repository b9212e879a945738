"""How every mapping in a file is validated: frozen, blind to letter case, with errors that say the fix."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from neatviz.base.errors import InputError, suggest
from neatviz.base.limits import MAX_TIME_MS


def fold_case(word: Any) -> Any:
    return word.strip().lower() if isinstance(word, str) else word


def fold_keys(mapping: Mapping[Any, Any]) -> dict[str, Any]:
    folded: dict[str, Any] = {}
    for key, value in mapping.items():
        if (plain := str(key).strip().lower()) in folded:
            raise InputError(f"The key '{plain}' is given twice.", "Keep one of them.", key=plain)
        folded[plain] = value
    return folded


def without_nulls(mapping: Mapping[str, Any]) -> dict[str, Any]:
    """A key that is left empty counts as absent."""
    return {key: value for key, value in mapping.items() if value is not None}


def _as_list(value: Any) -> Any:
    return value if value is None or isinstance(value, list | tuple) else [value]


def _as_list_of_lists(value: Any) -> Any:
    """Lets [0, 1] stand for [[0, 1]]."""
    return [value] if isinstance(value, list) and value and not isinstance(value[0], list | dict) else value


def _refuse_truth_value(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("a number is needed")
    return value


AnyCase = BeforeValidator(fold_case)
OneOrMore = BeforeValidator(_as_list)
OneOrMoreLists = BeforeValidator(_as_list_of_lists)
Numeric = BeforeValidator(_refuse_truth_value)
FormatVersion = Annotated[int, Field(ge=1, le=1)]
Count = Annotated[int, Field(ge=1, le=2**31), Numeric]
Milliseconds = Annotated[float, Field(ge=0, le=MAX_TIME_MS), Numeric]
FrameRate = Annotated[float, Field(ge=0.001, le=1e6), Numeric]
Names = Annotated[tuple[str, ...], OneOrMore]
Shape = Annotated[tuple[Count, ...], Field(max_length=8), OneOrMore]


class Settings(BaseModel):
    # Deferred building keeps start-up short: a graph uses few of the ops.
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        defer_build=True,
        coerce_numbers_to_str=True,
        str_strip_whitespace=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        folded = fold_keys(given)
        for key in folded:
            if key not in cls.model_fields:
                fix = suggest(key, cls.model_fields) or "Remove it."
                raise InputError(f"There is no key '{key[:80]}' here.", fix, key=key)
        return folded

    @classmethod
    def read(cls, given: Any) -> Self:
        """Validate a mapping from a file. The error's `key` is the dotted path to the fault."""
        try:
            return cls.model_validate(given)
        except ValidationError as invalid:
            raise _explain(invalid) from None


def _explain(invalid: ValidationError) -> InputError:
    # Of a union's complaints, the one that got past the type check says the most.
    fault = min(invalid.errors(), key=lambda error: error["type"].endswith("_type"))
    path = [str(part) for part in fault["loc"] if "[" not in str(part) and "constrained-" not in str(part)]
    key = ".".join(path)
    cause = fault.get("ctx", {}).get("error")
    if isinstance(cause, InputError):
        inside = f"In '{key}': " if key else ""
        return InputError(inside + cause.problem, cause.fix, key=".".join(filter(None, [key, cause.key])))
    if fault["type"] == "missing":
        return InputError(f"'{key}' is missing.", "Add it.", key=key)
    needed = str(cause) if cause else fault["msg"].replace("Input should", "it should")
    if fault["type"] in ("model_type", "dict_type"):
        needed = "it should be a mapping, such as {key: value}"
    needed = re.sub(r"0\.0{6}\d+|\b10{12,}\b", lambda number: f"{float(number[0]):g}", needed)
    needed = needed.replace("Tuple should", "it should").replace(" after validation", "")
    if fault["type"] in ("int_parsing", "float_parsing"):
        needed = f"it should be a {'whole ' if fault['type'] == 'int_parsing' else ''}number, with no unit"
    subject = f"'{key}'" if key else "The value"
    found = repr(fault["input"])
    found = found if len(found) <= 60 else found[:57] + "…"
    return InputError(f"{subject} is {found}, but {needed.replace('tuple', 'list')}.", key=key)
