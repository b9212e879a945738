"""A Graph as text. Only what has changed is rewritten, so comments and spacing stay as the user typed them.

The text is patched and read again until it says what the graph does. A change to an anchor also reaches its
aliases, and the next round puts those right.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from neatviz.base import yaml_patches
from neatviz.base.origin import KeyPath
from neatviz.base.yaml_patches import Patch, aliases_written_out, patched
from neatviz.base.yaml_spans import Entry, Span, Spans, read_spans
from neatviz.base.yaml_writing import one_line
from neatviz.graph.document import match_key, parse_graph, to_document
from neatviz.graph.graph import Graph, Stage

Change = Callable[[Spans], Iterable[Patch]]
_MOST_ROUNDS = 12
_BY_STAGE = ("stages", "layout", "set_aside")
_BYTE_ORDER_MARK = "\ufeff"


def graph_text(graph: Graph) -> str:
    """The graph file for a graph: the text that it came from, brought up to date."""
    return _text(graph, None) if graph.origin.text.strip() else _fresh_text(graph)


def rewritten(graph: Graph, first: Change | None = None) -> Graph:
    """The graph with its own text up to date. `first` is a change that comparing the two could not tell."""
    if not graph.origin.text.strip() or (text := _text(graph, first)) == graph.origin.text:
        return graph
    return replace(graph, origin=parse_graph(text, graph.origin.file).origin)


def renaming(name: str, new_name: str) -> Change:
    def patches(spans: Spans) -> Iterator[Patch]:
        sections = (_entry_at(spans.root, section) for section in _BY_STAGE)
        for names in (section.value.by_key for section in sections if section):
            if name in names and new_name not in names and (key := names[name].key):
                yield key.start, key.end, one_line(new_name)

    return patches


def dropping_input(stage: str, index: int) -> Change:
    """A stage may read another twice, and then only the index says whose comment goes."""

    def patches(spans: Spans) -> Iterator[Patch]:
        inputs = _entry_at(spans.root, "stages", stage, "inputs")
        if inputs and len(items := inputs.value.entries) > 1:
            yield from yaml_patches.removal(spans, inputs.value, items[index : index + 1], inputs)

    return patches


def _entry_at(span: Span, *path: str) -> Entry | None:
    entries = span.by_key
    entry = entries.get(match_key(entries, path[0]))
    return _entry_at(entry.value, *path[1:]) if entry and path[1:] else entry


def _text(graph: Graph, first: Change | None) -> str:
    typed = graph.origin.text
    if first is None and parse_graph(typed) == graph:
        return typed
    text = re.sub("\r\n?", "\n", typed.removeprefix(_BYTE_ORDER_MARK)).removesuffix("\n") + "\n"
    text = _brought_up_to_date(text, graph, first)
    mark = _BYTE_ORDER_MARK if typed.startswith(_BYTE_ORDER_MARK) else ""
    return mark + (text.replace("\n", "\r\n") if "\r\n" in typed else text)


def _brought_up_to_date(text: str, graph: Graph, first: Change | None) -> str:
    # A new value may be invalid where an alias repeats it, so the second try does without aliases.
    for keeps_aliases in (True, False):
        with suppress(ValueError):
            attempt = text if keeps_aliases else _without_aliases(text)
            attempt = _changed(attempt, first) if first else attempt
            for _ in range(_MOST_ROUNDS):
                if (said := parse_graph(attempt)) == graph:
                    return attempt
                attempt = _changed(attempt, _difference(said, graph))
    # What is left is YAML as rare as a key that is itself an alias. Write it all out, and lose no comment.
    comments = re.findall(r"(?:^|\s)(#.*)", text, re.MULTILINE)
    return "".join(f"{comment}\n" for comment in comments) + _fresh_text(graph)


def _without_aliases(text: str) -> str:
    return patched(text, aliases_written_out(read_spans(text), [(0, len(text), "")]))


def _changed(text: str, change: Change) -> str:
    patches = list(change(spans := read_spans(text)))
    if orphans := list(aliases_written_out(spans, patches)):
        return _changed(patched(text, orphans), change)
    return patched(text, patches)


def _fresh_text(graph: Graph) -> str:
    return "".join(f"{_row(key, value, '')}\n" for key, value in to_document(graph).items())


def _row(key: str, value: Any, indent: str | None = None) -> str:
    written = _written(value, indent)
    return f"{one_line(key)}:{written if written[0].isspace() else ' ' + written}"


def _written(value: Any, indent: str | None) -> str:
    """At the top of a block, whose `indent` is then given, a mapping of collections gets a line for each."""
    nested = isinstance(value, Mapping) and any(isinstance(item, Mapping | list) for item in value.values())
    if nested and indent is not None:
        return "".join(f"\n{indent}  {_row(name, item)}" for name, item in value.items())
    return one_line(value)


def _top_indent(spans: Spans) -> str | None:
    return spans.indent(spans.root.entries[0].start) if spans.root.is_block else None


def _difference(said: Graph, graph: Graph) -> Change:
    old, new = to_document(said, defaults=True), to_document(graph, defaults=True)
    return lambda spans: _mapping_patches(spans, None, old, new, ())


def _value_patches(spans: Spans, entry: Entry, old: Any, new: Any, path: KeyPath) -> Iterator[Patch]:
    span = entry.value
    if span.kind == "list" and _is_inputs(path):  # a list of one stays a list
        old, new = ([each] if isinstance(each, str) else each or [] for each in (old, new))
    if span.kind == "mapping" and span.entries and isinstance(new, Mapping):
        yield from _mapping_patches(spans, entry, old if isinstance(old, Mapping) else {}, new, path)
    elif span.kind == "list" and isinstance(old, list) and isinstance(new, list):
        yield from _list_patches(spans, entry, old, new, path)
    else:
        written = _written(new, _top_indent(spans) if len(path) == 1 else None)
        yield yaml_patches.replacement(spans, entry, written)


def _is_inputs(path: KeyPath) -> bool:
    return path[0] == "stages" and path[2:] == ("inputs",)


def _mapping_patches(
    spans: Spans, owner: Entry | None, old: Mapping[str, Any], new: Mapping[str, Any], path: KeyPath
) -> Iterator[Patch]:
    mapping = owner.value if owner else spans.root
    own, inherited = mapping.by_key, mapping.inherited

    def spelt(keys: Mapping[str, Any], key: str) -> str | None:
        """Keys ignore case, but `Cam` and `cam` are two stages."""
        found = match_key(keys, key)
        return found if found in keys and (found == key or found not in old) else None

    dropped = [key for key in old if key not in new]
    if unwanted := [found for key in dropped if (found := spelt(inherited, key))]:
        yield from yaml_patches.merge_written_out(spans, mapping, unwanted)
        return
    gone, added = [], []
    for key in dropped:
        if found := spelt(own, key):
            default = _stage_default(key) if path[:-1] == ("stages",) else None
            if default and mapping.is_block and spans.comment(own[found].end):
                yield yaml_patches.replacement(spans, own[found], one_line(default))
            else:
                gone.append(own[found])
    for key, value in new.items():
        if key in old and old[key] == value:
            continue
        if found := spelt(own, key):
            yield from _value_patches(spans, own[found], old.get(key), value, (*path, key))
        else:
            overridden = spelt(inherited, key)
            written = value if overridden else _without_defaults(value, old.get(key))
            added.append(_row(overridden or key, written, None if path else _top_indent(spans)))
    # The other of the two waits for the next round.
    if gone and not (added and len(gone) == len(mapping.entries)):
        yield from yaml_patches.removal(spans, mapping, gone, owner)
    elif added:
        yield from yaml_patches.addition(spans, mapping, added)


def _without_defaults(value: Any, defaults: Any) -> Any:
    if not (isinstance(value, Mapping) and isinstance(defaults, Mapping)):
        return value
    return {key: item for key, item in value.items() if defaults.get(key) != item}


def _stage_default(key: str) -> int | None:
    """A document leaves out `every: 1`, but setting it is no reason to lose the line's comment."""
    default = Stage.model_fields[key].default if key in Stage.model_fields else None
    return default if isinstance(default, int) else None


def _list_patches(
    spans: Spans, owner: Entry, old: list[Any], new: list[Any], path: KeyPath
) -> Iterator[Patch]:
    """One of these in each round: change items, remove some, append some, or put them in order."""
    items = owner.value.entries
    # An input is known by its name, and a size or a link by its place.
    is_by_place = len(old) == len(new) and not _is_inputs(path)
    sources = {at: at for at in range(len(old)) if len(old) <= len(new) and old[at] == new[at]}
    surplus = [at for at in range(len(old)) if at not in sources]
    for at, value in enumerate([] if is_by_place else new):
        if at not in sources and (same := [was for was in surplus if old[was] == value]):
            sources[at] = same[0]
            surplus.remove(same[0])
    missing = [value for at, value in enumerate(new) if at not in sources]
    if surplus and missing:
        for was, value in zip(surplus, missing, strict=False):
            yield from _value_patches(spans, items[was], old[was], value, (*path, str(was)))
    elif surplus:
        yield from yaml_patches.removal(spans, owner.value, [items[was] for was in surplus], owner)
    elif missing:
        yield from yaml_patches.addition(spans, owner.value, list(map(one_line, missing)))
    else:
        yield from yaml_patches.reordering(spans, owner.value, [items[sources[at]] for at in range(len(new))])
