"""Small changes to a YAML text, each of which leaves every other character where it was.

A comment at the end of a line belongs to what is on that line, and goes only with it. One on a line of its own
may head a whole section, so it goes only with an entry that it is inside.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from neatviz.base.yaml_spans import Entry, Span, Spans, walk
from neatviz.base.yaml_writing import one_line

Patch = tuple[int, int, str]  # replaces text[start:end]
_COMMA = re.compile(r"\s*(,) *")


def patched(text: str, patches: Iterable[Patch]) -> str:
    """Only deletions may overlap."""
    pieces, position = [], 0
    for start, end, replacement in sorted(patches, key=lambda patch: patch[:2]):
        pieces += [text[position:start], replacement]
        position = max(position, end)
    return "".join(pieces) + text[position:]


def replacement(spans: Spans, entry: Entry, written: str) -> Patch:
    """Another value, which is one line, or a block that starts with a line feed."""
    value, start, end = entry.value, entry.after_sign, entry.end
    is_one_line = "\n" not in spans.text[value.start : end] and not value.is_block
    if is_one_line and value.start < end and "\n" not in written:
        return value.start, end, written
    rest_of_line = spans.code[end : spans.line_end(end)].strip()
    comments = [spans.comment(start)] if spans.line_end(start) < end else []
    if not rest_of_line:
        if not value.is_block:  # what follows a closing bracket is about the whole value
            comments.append(spans.comment(end))
        end = spans.line_end(end)
    comment = "".join(comments)
    if "\n" in written:
        return start, end, comment + written
    resumed = f"\n{spans.indent(entry.start)} " if comment and rest_of_line else ""
    return start, end, f" {written}{comment}{resumed}"


def addition(spans: Spans, parent: Span, rows: Sequence[str]) -> Iterator[Patch]:
    """Entries after the last, and after its comment. A list's rows come without dashes."""
    if not parent.entries:
        inside = spans.code.rindex("[" if parent.kind == "list" else "{", 0, parent.end) + 1
        yield inside, inside, ", ".join(rows)
        return
    last = parent.entries[-1]
    indent, line_end = spans.indent(last.start), spans.line_end(last.end)
    if parent.is_block:
        dash = "- " if parent.kind == "list" else ""
        # On the next line, since another patch may delete this one.
        yield line_end + 1, line_end + 1, "".join(f"{indent}{dash}{row}\n" for row in rows)
    elif line_end < parent.end and (spans.comment(last.end) or spans.starts_line(last.start)):
        comma = _COMMA.match(spans.code, last.end)
        line_end = spans.line_end(comma.start(1)) if comma else line_end
        yield last.end, last.end, "" if comma else ","
        yield line_end, line_end, ",".join(f"\n{indent}{row}" for row in rows) + ("," if comma else "")
    elif spans.comment(last.end) and has_own_comment(spans, parent, last):  # it follows the closing bracket
        yield last.end, last.end, f",{spans.comment(last.end)}\n{indent}{', '.join(rows)}"
        yield spans.code_end(last.end), line_end, ""
    else:
        yield last.end, last.end, "".join(f", {row}" for row in rows)


def removal(spans: Spans, parent: Span, gone: Collection[Entry], owner: Entry | None) -> Iterator[Patch]:
    """`owner` is the entry whose value is `parent`."""
    kept = [entry for entry in parent.entries if entry not in gone]
    if not parent.is_block:
        yield from _flow_removal(spans, parent, gone, kept)
        return
    for entry in gone:
        if spans.starts_line(entry.start):
            yield spans.line_start(entry.start), spans.line_end(entry.end) + 1, ""
        else:  # it follows a dash
            yield entry.start, spans.line_end(entry.end), ""
    if owner and not kept:
        index = spans.after_properties(owner.after_sign)
        yield index, index, " []" if parent.kind == "list" else " {}"


def _flow_removal(spans: Spans, parent: Span, gone: Collection[Entry], kept: list[Entry]) -> Iterator[Patch]:
    for entry in gone:
        line_end = spans.line_end(entry.end)
        yield entry.start, entry.end, ""
        if comma := _COMMA.match(spans.code, entry.end):
            yield comma.start(1), min(comma.end(), spans.code_end(comma.start(1))), ""
        if spans.starts_line(entry.start) and spans.code[entry.end : line_end].strip() in ("", ","):
            yield spans.line_start(entry.start), line_end + 1, ""
        elif has_own_comment(spans, parent, entry):
            yield spans.code_end(entry.end), line_end, ""
    last = parent.entries[-1]
    had_last_comma = _COMMA.match(spans.code, last.end)
    if kept and last in gone and not had_last_comma and (comma := _COMMA.match(spans.code, kept[-1].end)):
        yield comma.start(1), min(comma.end(), spans.code_end(comma.start(1))), ""


def has_own_comment(spans: Spans, parent: Span, item: Entry) -> bool:
    """Whether a comment at the end of its line would be about this item of a list, and nothing else."""
    if parent.kind != "list" or (not parent.is_block and spans.line_end(parent.start) >= parent.end):
        return False
    start = spans.line_start(item.end)
    follows_another = any(start <= other.end <= item.start for other in parent.entries if other is not item)
    return not follows_another and spans.code[item.end : spans.line_end(item.end)].strip() in ("", ",", "]")


def reordering(spans: Spans, parent: Span, items: Sequence[Entry]) -> Iterator[Patch]:
    """A list of scalars in another order. Comments move with their items."""
    moves_comments = all(has_own_comment(spans, parent, item) for item in items)
    for place, item in zip(parent.entries, items, strict=True):
        if place is not item:
            yield place.value.start, place.end, item.value.flow_text()
            if moves_comments:
                yield spans.code_end(place.end), spans.line_end(place.end), spans.comment(item.end)


def merge_written_out(spans: Spans, mapping: Span, without: Collection[str] = ()) -> Iterator[Patch]:
    """What a mapping inherits, in place of its `<<`."""
    inherited = {key: value for key, value in mapping.inherited.items() if key not in without}
    rows = [f"{one_line(key)}: {value.flow_text()}" for key, value in inherited.items()]
    for merge in (entry for entry in mapping.entries if entry.is_merge):
        start, end, indent = merge.start, merge.end, f"\n{spans.indent(merge.start)}"
        comments = spans.comments(start, end)
        # Its comment is about no one of the new entries, so it goes above them.
        if spans.starts_line(start) and spans.code[end : spans.line_end(end)].strip() in ("", ","):
            comments.append(spans.comment(end))
            yield spans.code_end(end), spans.line_end(end), ""
        heading = "".join(comment.strip() + indent for comment in comments if comment)
        yield start, end, heading + ((indent if mapping.is_block else ", ").join(rows) or "<<: {}")
        rows = []


def aliases_written_out(spans: Spans, changes: Sequence[Patch]) -> Iterator[Patch]:
    """The value of each alias, and of each `<<`, whose anchor lies in the text that these patches replace."""

    def is_lost(span: Span) -> bool:
        anchor = span.anchor
        return anchor is not None and any(start <= anchor.start < end for start, end, _ in changes)

    def patches(span: Span) -> Iterator[Patch]:
        if is_lost(span):
            yield span.start, span.end, span.flow_text()
        if any(is_lost(each) for entry in span.entries if entry.is_merge for each in walk(entry.value)):
            yield from merge_written_out(spans, span)
        for entry in span.entries:
            yield from () if entry.is_merge else patches(entry.value)

    return patches(spans.root)
