"""Plain data as YAML that `read_yaml` reads back the same. A number keeps the spelling that it was read in."""

import json
import re
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

from neatviz.base.yaml_document import Spelt

_PLAIN = re.compile(r"[^\W\d]([\w./()+ -]*[\w.)+])?")
_RESERVED = re.compile(r"true|false|null|_.*", re.IGNORECASE)


def one_line(value: Any) -> str:
    """The value in YAML's flow style."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{one_line(key)}: {one_line(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(one_line, value)) + "]"
    if isinstance(value, str) and _PLAIN.fullmatch(value) and not _RESERVED.fullmatch(value):
        return value
    if isinstance(value, Spelt):
        return value.spelling
    return json.dumps(value, ensure_ascii=isinstance(value, str) and not value.isprintable())


def block_text(document: Mapping[str, Any], comments: Mapping[str, str] | None = None) -> str:
    """A line for each key, under any comment that is given for it. Blank lines part the top level's sections."""
    sections = [list(_block_lines({key: value}, "", comments or {})) for key, value in document.items()]
    lines: list[str] = []
    for before, section in pairwise([[], *sections]):
        lines += ["", *section] if before and len(before + section) > 2 else section
    return "".join(f"{line}\n" for line in lines)


def _block_lines(mapping: Mapping[str, Any], indent: str, comments: Mapping[str, str]) -> Iterator[str]:
    for key, value in mapping.items():
        if key in comments:
            yield f"{indent}# {comments[key]}"
        start = f"{indent}{one_line(key)}:"
        if _is_block(value):
            yield from (start, *_block_lines(value, f"{indent}  ", comments))
        elif isinstance(value, list | tuple) and value and all(map(_is_block, value)):
            yield start
            for first, *rest in (_block_lines(item, f"{indent}    ", comments) for item in value):
                yield from (f"{indent}  - {first.lstrip()}", *rest)
        else:
            yield f"{start} {one_line(value)}"


def _is_block(value: Any) -> bool:
    return isinstance(value, Mapping) and bool(value)
