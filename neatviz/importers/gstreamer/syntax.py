"""GStreamer's pipeline description: elements, their properties, and the links between them."""

import re
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import networkx as nx
from lark import Lark, Token, Tree, UnexpectedInput, UnexpectedToken

from neatviz.base.errors import InputError, suggest
from neatviz.base.limits import MAX_ELEMENTS, MAX_NESTING
from neatviz.importers.growing import quoted
from neatviz.importers.gstreamer.shell import Description

_GRAMMAR = r"""
start: chain+
chain: _node (link _node)*
link: PAD? LINK PAD?
_node: element | bin | REFERENCE | CAPS | URI
element: (FACTORY | VARIABLE) (PROPERTY | VARIABLE)*
bin: OPEN PROPERTY* chain+ ")"

LINK: "!" | /:(?=\s)/
OPEN.3: /(\w+\.\s*)?\(/
PROPERTY.6: /\w[\w-]*(::\w[\w-]*)*\s*=\s*("(\\.|[^"\\])*"(?=[\s!)]|$)|(?!!)(\\.|\S)+)/s
URI.5: /[a-z][a-z\d+.-]{0,20}:\/\/(\\.|\S)+/is
CAPS.4: /[a-z][\w-]*\/\w(\\.|[^!])*/is
REFERENCE.2: /\w[\w%-]*\.(\w[\w%-]*)?(?![\w.\/%-])/
PAD: /\.\w[\w%-]*/
FACTORY: /\w[\w+-]*(?![\w+=.\/-])/
VARIABLE: /\$(\w+|\{[^}\s]*\}|\([^)]*\))/ | /%\w+%/
%ignore /\s+/
"""
# GStreamer reads this as one value, and then cannot use it.
_SWALLOWED_LINK = re.compile(r"(?:\d+|true|false|[\w/.-]+\.\w{2,4})(?=!)", re.IGNORECASE)


class Property(NamedTuple):
    raw: str  # with its quotes and backslashes
    start: int  # in the description

    @property
    def text(self) -> str:
        is_quoted = len(self.raw) > 1 and self.raw[0] == self.raw[-1] == '"'
        return re.sub(r"\\(\W)", r"\1", self.raw[1:-1] if is_quoted else self.raw)


@dataclass(eq=False)
class Element:
    factory: str
    index: int  # in the description
    properties: dict[str, Property] = field(default_factory=dict)

    @property
    def name(self) -> str | None:
        return self.properties["name"].text if "name" in self.properties else None


class PadLink(NamedTuple):
    source: Element
    source_pad: str
    sink: Element
    sink_pad: str


@dataclass(frozen=True)
class Pipeline:
    elements: list[Element]
    links: list[PadLink]

    def edges(self) -> "nx.DiGraph[Element]":
        edges: nx.DiGraph[Element] = nx.DiGraph()
        edges.add_nodes_from(self.elements)
        edges.add_edges_from((link.source, link.sink) for link in self.links)
        return edges


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", lexer="basic")


def read_pipeline(description: Description) -> Pipeline:
    """It has no cycle, and every reference names an element."""
    if not description.text.strip():
        raise InputError("There is no pipeline.", "Write one such as: videotestsrc ! fakesink", line=1)
    try:
        tree = _parser().parse(description.text)
    except UnexpectedInput as error:
        raise _syntax_error(description, error) from None
    reader = _TreeReader(description)
    reader.chains(tree.children, 0)
    pipeline = reader.pipeline()
    if not nx.is_directed_acyclic_graph(edges := pipeline.edges()):
        looped = nx.find_cycle(edges)[0][0]
        problem = f"The links lead from {quoted(looped.name or looped.factory)} back to itself."
        raise description.error(looped.index, problem, "Remove one of them.")
    return pipeline


def _syntax_error(description: Description, error: UnexpectedInput) -> InputError:
    text, index = description.text, error.pos_in_stream or 0
    kind = error.token.type if isinstance(error, UnexpectedToken) else ""
    word = quoted("".join(text[index:].split()[:1]))
    if kind == "$END" and text.rstrip().endswith(("!", ":")):
        return description.error(index, "Nothing follows this link.", "Add an element, such as fakesink.")
    if kind == "$END" and (opened := text.rfind("(")) >= 0:
        return description.error(
            opened, "This bracket is never closed.", "Add a ')', with a space before it."
        )
    if kind == "LINK":
        return description.error(index, "This link has no element before it.", "Add one, or remove the '!'.")
    if kind == "PROPERTY":
        fix = "A property follows its element, with no '!' between them."
        return description.error(index, f"The property {word} belongs to no element.", fix)
    if word.endswith("='"):
        return description.error(index, f"The property {word} has no value.", "Give it one, or remove it.")
    fix = "Write elements as 'name key=value', with ' ! ' between them, and quote a value that has spaces."
    return description.error(index, f"{word} cannot stand here.", fix)


_End = Element | Token  # a token is a reference, which may come before what it names


class _TreeReader:
    def __init__(self, description: Description) -> None:
        self.description = description
        self.elements: list[Element] = []
        self.links: list[tuple[_End, str, _End, str]] = []
        self.named: dict[str, tuple[_End, _End]] = {}  # where links enter and leave; a bin has two

    def chains(self, chains: list[Any], depth: int) -> tuple[_End, _End]:
        ends = [self._chain(chain.children, depth) for chain in chains]
        return ends[0][0], ends[-1][1]

    def _chain(self, parts: list[Any], depth: int) -> tuple[_End, _End]:
        nodes = [self._node(part, depth) for part in parts[::2]]
        if len(parts) == 1 and isinstance(parts[0], Token) and parts[0].type in ("REFERENCE", "CAPS"):
            problem = f"{quoted(parts[0].strip())} is linked to nothing."
            raise self._error(parts[0], problem, "Put a '!' before or after it.")
        if getattr(parts[0], "type", "") == "CAPS":
            raise self._error(parts[0], "These caps have no link before them.", "Put a '!' before them.")
        for before, link, after in zip(nodes, parts[1::2], nodes[1:], strict=False):
            first, *_, last = (token[1:] if token.type == "PAD" else "" for token in link.children * 2)
            self.links.append((before[1], first, after[0], last))
        return nodes[0][0], nodes[-1][1]

    def _node(self, node: Tree[Token] | Token, depth: int) -> tuple[_End, _End]:
        if isinstance(node, Token) and node.type == "REFERENCE":
            return node, node
        head, *rest = (node,) if isinstance(node, Token) else node.children
        assert isinstance(head, Token)
        index = head.start_pos or 0
        properties = dict(self._property(each) for each in rest if isinstance(each, Token))
        if head.type == "OPEN":
            if depth >= MAX_NESTING:
                raise self._error(
                    head, f"Brackets are nested more than {MAX_NESTING} deep, which is the limit."
                )
            ends = self.chains([each for each in rest if isinstance(each, Tree)], depth + 1)
        else:
            if len(self.elements) >= MAX_ELEMENTS:
                raise self._error(
                    head, f"The line has more than {MAX_ELEMENTS:,} elements, which is the limit."
                )
            factory = str(head)
            if head.type in ("CAPS", "URI"):
                is_sink = bool(re.search(r"!\s*$", self.description.text[max(0, index - 80) : index]))
                factory = "capsfilter" if head.type == "CAPS" else "filesink" if is_sink else "urisourcebin"
                properties = {"caps" if head.type == "CAPS" else "uri": Property(head.rstrip(), index)}
            self.elements.append(element := Element(factory, index, properties))
            ends = element, element
        if name := properties.get("name"):
            if name.text in self.named:
                problem = f"Two elements are named {quoted(name.text)}."
                raise self.description.error(name.start, problem, "Rename one of them.")
            self.named[name.text] = ends
        return ends

    def _property(self, token: Token) -> tuple[str, Property]:
        if token.type == "VARIABLE":  # it stands for properties, which are then among the unused ones
            return str(token), Property("", token.start_pos or 0)
        key, _, value = token.partition("=")
        value = value.lstrip()
        index = (token.end_pos or 0) - len(value)
        if swallowed := _SWALLOWED_LINK.match(value):
            problem = f"This '!' would be read as part of the value of {quoted(key)}."
            raise self.description.error(index + swallowed.end(), problem, "Put spaces around it.")
        return key.strip().lower().replace("_", "-"), Property(value, index)

    def pipeline(self) -> Pipeline:
        counts: dict[str, int] = {}
        for element in self.elements:  # GStreamer numbers each kind, and a reference may use that name
            counts[element.factory] = counts.get(element.factory, -1) + 1
            if element.name is None:
                self.named.setdefault(f"{element.factory}{counts[element.factory]}", (element, element))
        links = [
            PadLink(*self._resolved(source, out, 1), *self._resolved(sink, into, 0))
            for source, out, sink, into in self.links
        ]
        return Pipeline(self.elements, links)

    def _resolved(self, end: _End, pad: str, side: int) -> tuple[Element, str]:
        if isinstance(end, Element):
            return end, pad
        name, _, own_pad = end.partition(".")
        if isinstance(element := self.named.get(name, (None, None))[side], Element):
            return element, own_pad or pad
        given = [each.name for each in self.elements if each.name]
        fix = suggest(name, given) or f"Add 'name={name[:60]}' to the element that it means."
        raise self._error(end, f"No element is named {quoted(name)}.", fix)

    def _error(self, token: Token, problem: str, fix: str = "") -> InputError:
        return self.description.error(token.start_pos or 0, problem, fix)
