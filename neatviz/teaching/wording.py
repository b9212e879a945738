"""The small language of a lesson's placeholders and claims. It is parsed here, and nothing is evaluated as code.

    term         12.5   'GPU'   control   variant.quantity   variant.stage.quantity
    amount       term, or two terms joined by  +  -  *  /
    comparison   two amounts joined by  <  <=  =  !=  >=  >
    placeholder  {amount}   {comparison ? words | other words}   {control where comparison}
    claim        comparison, or  comparison when comparison

Signs have a space on each side, since a name may hold any of them.
"""

import math
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from neatviz.base.errors import InputError
from neatviz.teaching.quantities import Quantity, UnavailableError

Name = tuple[str, ...]
Lookup = Callable[[Name], Quantity]

_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_RELATIONS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt, "<=": operator.le, "=": operator.eq, "!=": operator.ne, ">=": operator.ge, ">": operator.gt,
}  # fmt: skip
_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
_NUMBER = re.compile(r"-?\d+(\.\d+)?(e-?\d{1,2})?", re.ASCII)


@dataclass(frozen=True)
class Amount:
    terms: tuple[Quantity | Name, ...]
    sign: str = ""

    @property
    def names(self) -> list[Name]:
        return [term for term in self.terms if isinstance(term, tuple)]

    def value(self, lookup: Lookup) -> Quantity:
        first, *rest = (lookup(term) if isinstance(term, tuple) else term for term in self.terms)
        if not rest:
            return first
        second = rest[0]
        if isinstance(first.value, str) or isinstance(second.value, str):
            raise InputError(f"'{self.sign}' needs numbers, but is given {first} and {second}.")
        if self.sign == "/" and not second.value:
            raise UnavailableError
        unit = "" if self.sign == "/" and second.unit else first.unit or second.unit
        return Quantity(_ARITHMETIC[self.sign](first.value, second.value), unit)


@dataclass(frozen=True)
class Relation:
    left: Amount
    relation: str
    right: Amount

    @property
    def names(self) -> list[Name]:
        return self.left.names + self.right.names

    def holds(self, lookup: Lookup) -> bool:
        left, right = self.left.value(lookup).value, self.right.value(lookup).value
        if isinstance(left, str) or isinstance(right, str):
            if self.relation not in ("=", "!="):
                raise InputError(f"'{self.relation}' needs numbers, but is given {left} and {right}.")
        elif math.isclose(left, right):
            left = right
        return _RELATIONS[self.relation](left, right)


@dataclass(frozen=True)
class Either:
    condition: Relation
    if_so: str
    if_not: str

    @property
    def names(self) -> list[Name]:
        return self.condition.names


@dataclass(frozen=True)
class FirstValue:
    """The first of a control's values at which the condition holds."""

    control: str
    condition: Relation

    @property
    def names(self) -> list[Name]:
        return [(self.control,), *self.condition.names]


@dataclass(frozen=True)
class Claim:
    text: str
    statement: Relation
    condition: Relation | None

    @property
    def names(self) -> list[Name]:
        return self.statement.names + (self.condition.names if self.condition else [])


Part = str | Amount | Either | FirstValue
Paragraph = tuple[Part, ...]


def parse_text(text: str) -> tuple[Paragraph, ...]:
    """Each line is a paragraph. An error's key is the number of placeholders before the fault."""
    paragraphs, count = [], 0
    for line in filter(None, map(str.strip, text.splitlines())):
        parts = []
        for index, piece in enumerate(_PLACEHOLDER.split(line)):
            try:
                parts.append(_placeholder(piece) if index % 2 else _words(piece))
            except InputError as error:
                error.key = str(count)
                raise
            count += index % 2
        paragraphs.append(tuple(parts))
    return tuple(paragraphs)


def parse_claim(text: str) -> Claim:
    statement, when, condition = text.partition(" when ")
    return Claim(text, parse_comparison(statement), parse_comparison(condition) if when else None)


def parse_amount(text: str) -> Amount:
    return _amount(_tokens(text))


def _words(text: str) -> str:
    if "{" in text or "}" in text:
        fix = "Close each placeholder in its own paragraph, and put none inside another."
        raise InputError(f"A brace has no partner in '{text.strip()[:60]}'.", fix)
    return text


def _placeholder(text: str) -> Part:
    condition, asks, choices = text.partition(" ? ")
    if asks:
        if_so, _, if_not = choices.partition("|")
        return Either(parse_comparison(condition), if_so.strip(), if_not.strip())
    control, where, condition = text.partition(" where ")
    return FirstValue(control.strip(), parse_comparison(condition)) if where else parse_amount(text)


def _tokens(text: str) -> list[str]:
    return re.findall(r"'[^']*'|\S+", text)


def parse_comparison(text: str) -> Relation:
    tokens = _tokens(text)
    places = [index for index, token in enumerate(tokens) if token in _RELATIONS]
    if len(places) != 1:
        fix = "Write it as in gpu.latency < cpu.latency, with spaces round the sign."
        raise InputError(f"'{text.strip()[:80]}' is not one comparison.", fix)
    return Relation(_amount(tokens[: places[0]]), tokens[places[0]], _amount(tokens[places[0] + 1 :]))


def _amount(tokens: list[str]) -> Amount:
    match tokens:
        case [term]:
            return Amount((_term(term),))
        case [first, sign, second] if sign in _ARITHMETIC:
            return Amount((_term(first), _term(second)), sign)
    fix = "Write one quantity, or two joined by +, -, * or /, as in cpu.latency / gpu.latency."
    raise InputError(f"'{' '.join(tokens)[:80]}' is not an amount.", fix)


def _term(token: str) -> Quantity | Name:
    if _NUMBER.fullmatch(token):
        return Quantity(float(token))
    return Quantity(token[1:-1]) if re.fullmatch(r"'.*'", token) else tuple(token.split("."))
