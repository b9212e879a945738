"""Where each value, alias and comment of a YAML text stands. A composed tree forgets the last two."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal

from ruamel.yaml import YAML, events

from neatviz.base.yaml_writing import one_line

_MERGE = "<<"
_PROPERTIES = r"(?:\s*[&!]\S+)*"  # an anchor and a tag


@dataclass(eq=False)
class Span:
    """A value's own text, with its anchor and without the comments that follow it."""

    kind: Literal["scalar", "alias", "mapping", "list"]
    start: int
    end: int
    is_block: bool = False
    text: str = ""  # a scalar's value
    is_plain: bool = False
    entries: list["Entry"] = field(default_factory=list)
    anchor: "Span | None" = None  # what an alias stands for

    @property
    def by_key(self) -> dict[str, "Entry"]:
        """A mapping's own entries."""
        return {each.key.text.strip(): each for each in self.entries if each.key and not each.is_merge}

    @property
    def inherited(self) -> dict[str, "Span"]:
        """What a mapping takes from `<<` and does not set itself."""
        values: dict[str, Span] = {}
        for given in (each.value.anchor or each.value for each in self.entries if each.is_merge):
            for each in [item.value for item in given.entries] if given.kind == "list" else [given]:
                for key, value in (each.anchor or each).values.items():
                    values.setdefault(key, value)
        own = self.by_key
        return {key: value for key, value in values.items() if key not in own}

    @property
    def values(self) -> dict[str, "Span"]:
        return self.inherited | {key: entry.value for key, entry in self.by_key.items()}

    def flow_text(self) -> str:
        """The same value on one line, with no alias in it."""
        if self.anchor:
            return self.anchor.flow_text()
        if self.kind == "mapping":
            pairs = (f"{one_line(key)}: {value.flow_text()}" for key, value in self.values.items())
            return "{" + ", ".join(pairs) + "}"
        if self.kind == "list":
            return "[" + ", ".join(entry.value.flow_text() for entry in self.entries) + "]"
        # Quotes would turn a number into text.
        as_typed = self.is_plain and re.fullmatch(r"[\w.+~-]*", self.text)
        return (self.text or "null") if as_typed else one_line(self.text)


@dataclass(eq=False)
class Entry:
    """A key with its value, or an item of a list with its dash."""

    start: int
    after_sign: int  # just past the colon or the dash
    key: Span | None
    value: Span

    @property
    def end(self) -> int:
        return self.value.end

    @property
    def is_merge(self) -> bool:
        return self.key is not None and self.key.is_plain and self.key.text == _MERGE


@dataclass(frozen=True)
class Spans:
    """A text whose every line ends in a line feed."""

    text: str
    code: str  # the text with spaces in place of its comments
    root: Span

    def line_start(self, index: int) -> int:
        return self.text.rfind("\n", 0, index) + 1

    def line_end(self, index: int) -> int:
        return self.text.index("\n", index)

    def indent(self, index: int) -> str:
        return " " * (index - self.line_start(index))

    def starts_line(self, index: int) -> bool:
        return not self.code[self.line_start(index) : index].strip()

    def code_end(self, index: int) -> int:
        """Where the line's comment begins, with the spaces before it."""
        start = self.line_start(index)
        return start + len(self.code[start : self.line_end(index)].rstrip())

    def comment(self, index: int) -> str:
        return self.text[self.code_end(index) : self.line_end(index)].rstrip()

    def comments(self, start: int, end: int) -> list[str]:
        """Those that lie between two places."""
        breaks = (start + found.start() for found in re.finditer("\n", self.text[start:end]))
        return [comment for index in breaks if (comment := self.comment(index))]

    def after_properties(self, index: int) -> int:
        found = re.compile(_PROPERTIES).match(self.code, index)
        return found.end() if found else index


def walk(span: Span) -> Iterator[Span]:
    yield span
    for entry in span.entries:
        yield from walk(entry.value)


@lru_cache(maxsize=4)
def read_spans(text: str) -> Spans:
    """The text must be valid YAML. Callers must not change what they get."""
    parsed = list(YAML(typ="safe", pure=True).parse(text))
    code = _without_comments(text, parsed)
    stream = iter(parsed[2:])  # past the starts of the stream and the document
    return Spans(text, code, _span(next(stream), stream, code, {}))


def _without_comments(text: str, parsed: list[Any]) -> str:
    def blanked(piece: str) -> str:
        return re.sub("#.*", lambda comment: " " * len(comment[0]), piece)

    pieces, position = [], 0
    for scalar in (event for event in parsed if isinstance(event, events.ScalarEvent) and event.value):
        start, end = scalar.start_mark.index, scalar.end_mark.index
        if scalar.style in ("|", ">"):
            start = text.index("\n", start)  # its first line may hold a comment
        pieces += [blanked(text[position:start]), text[start:end]]
        position = end
    return "".join(pieces) + blanked(text[position:])


def _span(event: Any, stream: Iterator[Any], code: str, anchors: dict[str, Span]) -> Span:
    start, end = event.start_mark.index, event.end_mark.index
    if isinstance(event, events.AliasEvent):
        return Span("alias", start, end, anchor=anchors[event.anchor])
    if isinstance(event, events.ScalarEvent):
        end = start + len(code[start:end].rstrip())
        span = Span("scalar", start, end, event.style in ("|", ">"), event.value, not event.style)
    else:
        is_mapping = isinstance(event, events.MappingStartEvent)
        span = Span("mapping" if is_mapping else "list", start, end, not event.flow_style)
    if event.anchor:
        anchors[event.anchor] = span
    if span.kind != "scalar":
        while not isinstance(event := next(stream), events.CollectionEndEvent):
            first = _span(event, stream, code, anchors)
            second = _span(next(stream), stream, code, anchors) if span.kind == "mapping" else None
            span.entries.append(_entry(span, first, second, code))
        span.end = span.entries[-1].end if span.is_block else event.end_mark.index
    return span


def _entry(parent: Span, first: Span, second: Span | None, code: str) -> Entry:
    if second:
        entry = Entry(first.start, code.index(":", first.end) + 1, first, second)
    elif parent.is_block:
        dash = code.rindex("-", 0, first.start)
        entry = Entry(dash, dash + 1, None, first)
    else:
        entry = Entry(first.start, first.start, None, first)
    if entry.value.start == entry.value.end:  # the parser puts a missing value wherever it noticed
        entry.value.start = entry.value.end = entry.after_sign
    return entry
