"""The route diagram as DOT and as Mermaid, for tools that lay it out themselves."""

import itertools
import re
import textwrap
import warnings
from collections.abc import Sequence

from neatviz.render.canvas.palette import THEMES
from neatviz.render.canvas.text import one_line, printable
from neatviz.render.diagram.content import arrows, cards, lane_names, route_caption
from neatviz.render.diagram.parts import Card
from neatviz.render.options import Options
from neatviz.render.sheet import shown_caption
from neatviz.route.route_graph import RouteGraph

# Everything that Mermaid, or the Markdown and HTML inside its labels, might take for syntax.
_MERMAID_SYNTAX = re.compile(
    r"[!-'*:-@\[-^`{-~]|(?<![^\W_])_|_(?![^\W_])|(?<=direction)\s|^[-+]|(?<=\d)[.)](?= )"
)
# Mermaid's defaults, which a diagram's own text is not allowed to raise.
_MERMAID_MAX_CHARACTERS, _MERMAID_MAX_ARROWS = 50_000, 500
_DOT_LINE_CHARACTERS = 200  # Graphviz cannot lay out a node that is wider than 65,535 points
_DOT_STRING = re.compile(r'"((?:[^"\\]|\\.)*)"')
_DOT_PIECE = re.compile(r"(?:[^\\]|\\.){1,2000}")  # and reads no quoted string of over 16,384 bytes


def _lines(card: Card) -> list[str]:
    head, foot = (
        " · ".join(filter(None, pair)) for pair in ((card.place, card.time), (card.size, card.policy))
    )
    texts = [card.title, card.op, head, *card.remarks, *card.outputs, foot]
    return [line for text in (*texts, *card.notes) for line in printable(text).splitlines()]


def _nested(shown: Sequence[Card], lanes: Sequence[str]) -> dict[str, dict[str, list[Card]]]:
    """The cards by lane, and then by named box. Those in neither come under an empty name."""
    nested: dict[str, dict[str, list[Card]]] = {name: {} for name in lanes}
    for card in shown:
        nested.setdefault(card.lane, {}).setdefault(card.group, []).append(card)
    return {name: boxes for name, boxes in nested.items() if boxes}


def _caption_lines(route: RouteGraph, options: Options) -> list[str]:
    caption = shown_caption(route_caption(route), options)
    return [one_line(text) for text in (caption.title, caption.subtitle, *caption.footnotes) if text]


def dot_text(route: RouteGraph, options: Options) -> str:
    import graphviz

    def label(*lines: str) -> str:
        rows = (row for line in lines for row in _dot_rows(line))
        # Graphviz reads backslashes and entities even in a plain label, and <…> unless it is marked as text.
        marked: str = graphviz.nohtml(r"\n".join(graphviz.escape(row).replace("&", "&amp;") for row in rows))
        return marked

    theme, shown, numbers = THEMES[options.theme], cards(route, options), itertools.count()
    font = {"fontname": "Helvetica", "fontsize": "12", "fontcolor": theme.ink}
    caption = label(*_caption_lines(route, options))
    direction = "LR" if options.direction == "right" else "TB"
    dot = graphviz.Digraph(
        "route",
        graph_attr={"rankdir": direction, "bgcolor": theme.paper, "label": caption, "pad": "0.2", **font},
        node_attr={"shape": "box", "margin": "0.14,0.08", **font},
        edge_attr={"arrowsize": "0.8", **font},
    )
    dot.attr(newrank="true")  # or the flow doubles back to keep each cluster compact

    def cluster(name: str, **look: str) -> graphviz.Digraph:
        attributes = {"label": label(one_line(name)), "labeljust": "l", **look}
        return graphviz.Digraph(f"cluster_{next(numbers)}", graph_attr=attributes)

    for lane_name, boxes in _nested(shown, lane_names(route, options.group)).items():
        lane = cluster(lane_name, style="rounded,filled", color=theme.band) if lane_name else dot
        for box_name, members in boxes.items():
            box = cluster(box_name, style="rounded", color=theme.soft_ink) if box_name else lane
            for card in members:
                box.node(
                    card.id,
                    label(*_lines(card)),
                    style="rounded,filled" + (",dashed" if card.dashed else ""),
                    color=theme.ink if card.colour.pattern else card.colour.line,
                    fillcolor=card.colour.fill,
                    penwidth="2.2" if card.heavy else "1",
                )
            if box_name:
                lane.subgraph(box)
        if lane_name:
            dot.subgraph(lane)
    for arrow in arrows(route, options):
        dot.edge(
            shown[arrow.source].id,
            shown[arrow.target].id,
            arrow.mark or None,
            color=theme.transfer if arrow.dashed else theme.ink if arrow.heavy else theme.soft_ink,
            style="dashed" if arrow.dashed else None,
            penwidth="2.2" if arrow.heavy else None,
        )
    return _DOT_STRING.sub(lambda string: '"' + '" + "'.join(_DOT_PIECE.findall(string[1])) + '"', dot.source)


def _dot_rows(line: str) -> list[str]:
    if len(line) <= _DOT_LINE_CHARACTERS:
        return [line]
    return textwrap.wrap(line, _DOT_LINE_CHARACTERS, drop_whitespace=False)


def _mermaid_label(*lines: str) -> str:
    text = "<br>".join(_MERMAID_SYNTAX.sub(lambda match: f"#{ord(match[0])};", line) for line in lines)
    # Mermaid looks for these even after decoding: a line break, maths and an icon. A tag inside hides them.
    return '"' + re.sub(r"(#92;(?=n)|#36;(?=#36;)|#58;(?=fa-))", r"\1<wbr>", text) + '"'


def mermaid_text(route: RouteGraph, options: Options) -> str:
    theme, shown, numbers = THEMES[options.theme], cards(route, options), itertools.count()
    lines, styles = [f"flowchart {'LR' if options.direction == 'right' else 'TD'}"], []

    def subgraph(name: str, inside: list[str], fill: str, stroke: str) -> list[str]:
        if not name:
            return inside
        own = f"group_{next(numbers)}"
        styles.append(f"  style {own} fill:{fill},stroke:{stroke},color:{theme.ink}")
        return [
            f"  subgraph {own}[{_mermaid_label(one_line(name))}]",
            *(f"  {line}" for line in inside),
            "  end",
        ]

    for lane_name, boxes in _nested(shown, lane_names(route, options.group)).items():
        inside = []
        for box_name, members in boxes.items():
            nodes = [f"  {card.id}({_mermaid_label(*_lines(card))})" for card in members]
            inside += subgraph(box_name, nodes, theme.paper, theme.soft_ink)
        lines += subgraph(lane_name, inside, theme.band, theme.rule)
    for card in shown:
        stroke = theme.ink if card.colour.pattern else card.colour.line
        style = f"fill:{card.colour.fill},stroke:{stroke},color:{theme.ink}"
        style += ",stroke-width:3px" * card.heavy + ",stroke-dasharray:5 3" * card.dashed
        styles.append(f"  style {card.id} {style}")
    links = arrows(route, options)
    for arrow in links:
        link = "-.->" if arrow.dashed else "==>" if arrow.heavy else "-->"
        link += f'|"{arrow.mark}"|' if arrow.mark else ""
        lines.append(f"  {shown[arrow.source].id} {link} {shown[arrow.target].id}")
    # A comment that holds %%{ would be read as a directive.
    comments = [f"  %% {remark.replace('%{', '% {')}" for remark in _caption_lines(route, options)]
    text = "\n".join([*lines, *styles, *comments]) + "\n"
    _warn_of_mermaid_limits(len(text.encode("utf-16-le")) // 2, len(links))  # JavaScript's length
    return text


def _warn_of_mermaid_limits(characters: int, links: int) -> None:
    for count, limit, noun, setting in (
        (characters, _MERMAID_MAX_CHARACTERS, "characters", "maxTextSize"),
        (links, _MERMAID_MAX_ARROWS, "arrows", "maxEdges"),
    ):
        if count > limit:
            warnings.warn(
                f"The diagram has {count:,} {noun}, and Mermaid draws {limit:,} at most. "
                f"Raise {setting} where Mermaid is set up, or export SVG or DOT.",
                stacklevel=6,
            )
