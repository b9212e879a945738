"""Pieces of Python source in which the user's text stays text."""

from collections.abc import Iterable

from neatviz.render.programs.writing import inert

INDENT = "    "


def literal(text: str) -> str:
    return '"' + inert(text.replace("\\", "\\\\").replace('"', '\\"')) + '"'


def literals(texts: Iterable[str]) -> str:
    return f"[{', '.join(map(literal, texts))}]"


def indented(lines: Iterable[str]) -> list[str]:
    return [line and INDENT + line for line in lines]


def function(name: str, arguments: Iterable[str], body: Iterable[str]) -> list[str]:
    return ["", "", f"def {name}({', '.join(arguments)}):", *indented(body)]
