"""A Graph as text. Only what has changed is rewritten, so comments and spacing stay as the user typed them."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from ruamel.yaml.nodes import MappingNode, Node, ScalarNode

from neatviz.graph.document import match_key, parse_graph, to_document
from neatviz.graph.errors import InputError
from neatviz.graph.model import Graph
from neatviz.graph.yaml_text import compose, one_line

Patch = tuple[int, int, str]  # replaces text[start:end]


def graph_text(graph: Graph) -> str:
    """The graph file for a graph: the text that it came from, brought up to date."""
    text = graph.origin.text
    if not text.strip():
        return _fresh_text(graph)
    before = parse_graph(text)
    if before == graph:
        return text
    text = text.replace("\r\n", "\n").removesuffix("\n") + "\n"
    root = compose(text)
    assert isinstance(root, MappingNode)
    old, new = to_document(before, defaults=True), to_document(graph, defaults=True)
    patched = _apply(text, list(_mapping_patches(text, root, old, new, depth=0)))
    try:
        if parse_graph(patched) == graph:
            return patched
    except InputError:
        pass
    # A change to an anchor or an alias reaches further than its own text. Write it all out instead.
    comments = re.findall(r"(?:^|\s)(#.*)", text, re.MULTILINE)
    return "".join(f"{comment}\n" for comment in comments) + _fresh_text(graph)


def _fresh_text(graph: Graph) -> str:
    return "".join(_entry(key, value, "", depth=0) for key, value in to_document(graph).items())


def _entry(key: str, value: Any, indent: str, depth: int) -> str:
    """One entry of a block mapping. At the top, a mapping of collections gets a line for each."""
    nested = isinstance(value, Mapping) and any(isinstance(item, Mapping | list) for item in value.values())
    if nested and depth == 0:
        rows = "".join(_entry(name, item, indent + "  ", 1) for name, item in value.items())
        return f"{indent}{one_line(key)}:\n{rows}"
    return f"{indent}{one_line(key)}: {one_line(value)}\n"


def _apply(text: str, patches: list[Patch]) -> str:
    pieces, position = [], 0
    for start, end, replacement in sorted(patches, key=lambda patch: patch[:2]):
        pieces += [text[position:start], replacement]
        position = end
    return "".join(pieces) + text[position:]


def _end(text: str, node: Node) -> int:
    """Where a node's own text ends. A block's end mark runs on over the comments that follow it."""
    while not isinstance(node, ScalarNode) and not node.flow_style:  # type: ignore[attr-defined]
        node = node.value[-1][1] if isinstance(node, MappingNode) else node.value[-1]
    start = node.start_mark.index
    return int(start + len(text[start : node.end_mark.index].rstrip()))


def _line_end(text: str, index: int) -> int:
    return text.index("\n", min(index, len(text) - 1)) + 1


def _mapping_patches(
    text: str, node: MappingNode, old: Mapping[str, Any], new: Mapping[str, Any], depth: int
) -> Iterator[Patch]:
    entries = {str(key.value).strip(): (key, value) for key, value in node.value}
    renamed = {was: now for was, now in zip(old, new, strict=False) if was not in new and now not in old}
    renamed = renamed if depth == 1 else {}
    added = {}
    for key, value in new.items():
        was = next((was for was, now in renamed.items() if now == key), key)
        if was == key and key in old and old[key] == value:
            continue
        spelt = match_key(entries, was)
        if spelt not in entries or (spelt != was and spelt in old):
            added[key] = value
            continue
        key_node, value_node = entries[spelt]
        if was != key:
            yield key_node.start_mark.index, key_node.end_mark.index, one_line(key)
        if old.get(was) != value:
            yield from _value_patches(text, node, key_node, value_node, old.get(was), value, depth)
    for key in old.keys() - new.keys() - renamed.keys():
        if (spelt := match_key(entries, key)) in entries:
            yield _removal(text, node, *entries[spelt])
    if added:
        yield _addition(text, node, added, depth)


def _value_patches(
    text: str, parent: MappingNode, key: Node, node: Node, old: Any, new: Any, depth: int
) -> Iterator[Patch]:
    if isinstance(node, MappingNode) and node.value and isinstance(new, Mapping) and new:
        yield from _mapping_patches(text, node, old if isinstance(old, Mapping) else {}, new, depth + 1)
        return
    end = max(_end(text, node), text.index(":", key.end_mark.index) + 1)
    entry = _entry("key", new, " " * key.start_mark.column, 1 if parent.flow_style else depth)
    written = entry.strip().removeprefix("key")
    if node.start_mark.line == key.start_mark.line and node.value and "\n" not in written:
        yield node.start_mark.index, end, one_line(new)
    else:
        yield key.end_mark.index, end, written


def _removal(text: str, parent: MappingNode, key: Node, value: Node) -> Patch:
    if not parent.flow_style:
        return key.start_mark.index - key.start_mark.column, _line_end(text, _end(text, value)), ""
    index = parent.value.index((key, value))
    if index == 0 and len(parent.value) > 1:
        return key.start_mark.index, parent.value[1][0].start_mark.index, ""
    return _end(text, parent.value[index - 1][1]) if index else key.start_mark.index, _end(text, value), ""


def _addition(text: str, parent: MappingNode, added: Mapping[str, Any], depth: int) -> Patch:
    last_key, last_value = parent.value[-1]
    end = _end(text, last_value)
    if parent.flow_style:
        return end, end, ", " + one_line(added)[1:-1]
    end = _line_end(text, end)
    indent = " " * last_key.start_mark.column
    return end, end, "".join(_entry(key, value, indent, depth) for key, value in added.items())
