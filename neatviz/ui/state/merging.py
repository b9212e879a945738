"""Joins two edits of one text: what was typed in Source, and what the page changed meanwhile."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

_LINES = re.compile(r".*\n|.+")
_WORDS = re.compile(r"[\w.]+|[^\w.]")
_MOST_WORDS = 2000  # comparing them takes quadratic time


class _Change(NamedTuple):
    start: int
    end: int
    new: str
    is_typed: bool


def merge_texts(base: str, typed: str, current: str) -> str:
    """`base` with the changes of both. Where both changed the same word, the typed one wins."""
    if current in (base, typed):
        return typed
    # Lines added after a last line that has no break would otherwise count as a change to that line.
    merged = _merge(base + "\n", typed + "\n", current + "\n", _LINES)
    return merged.removesuffix("\n")


def _merge(base: str, typed: str, current: str, unit: re.Pattern[str]) -> str:
    pieces = unit.findall(base)
    changes = [
        *_changes(pieces, unit.findall(current), is_typed=False),
        *_changes(pieces, unit.findall(typed), is_typed=True),
    ]
    merged, done = [], 0
    for group in _overlapping(changes):
        start, end = group[0].start, max(change.end for change in group)
        ours, theirs = (
            _applied(pieces, [change for change in group if change.is_typed == side], start, end)
            for side in (True, False)
        )
        merged += [*pieces[done:start], _settled("".join(pieces[start:end]), ours, theirs, unit)]
        done = end
    return "".join([*merged, *pieces[done:]])


def _settled(base: str, typed: str, current: str, unit: re.Pattern[str]) -> str:
    if typed in (base, current):
        return current
    if current == base:
        return typed
    if not base:  # both added something at one place
        return current + typed
    if unit is _LINES and len(_WORDS.findall(base + typed + current)) <= _MOST_WORDS:
        return _merge(base, typed, current, _WORDS)
    return typed


def _changes(base: Sequence[str], edited: Sequence[str], *, is_typed: bool) -> Iterator[_Change]:
    for kind, start, end, first, last in SequenceMatcher(None, base, edited).get_opcodes():
        if kind == "replace" and end - start == last - first:  # one for one, so each can be merged alone
            for offset, new in enumerate(edited[first:last]):
                yield _Change(start + offset, start + offset + 1, new, is_typed)
        elif kind != "equal":
            yield _Change(start, end, "".join(edited[first:last]), is_typed)


def _overlapping(changes: Sequence[_Change]) -> list[list[_Change]]:
    groups: list[list[_Change]] = []
    reach = 0
    for change in sorted(changes):
        if groups and (change.start < reach or change[:2] == groups[-1][-1][:2]):
            groups[-1].append(change)
        else:
            groups.append([change])
        reach = max(reach, change.end)
    return groups


def _applied(pieces: Sequence[str], changes: Sequence[_Change], start: int, end: int) -> str:
    parts = []
    for change in changes:
        parts += [*pieces[start : change.start], change.new]
        start = change.end
    return "".join([*parts, *pieces[start:end]])
