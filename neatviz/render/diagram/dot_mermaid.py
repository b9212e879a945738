"""The route diagram as DOT and as Mermaid, for tools that lay it out themselves."""

import re
import textwrap
import warnings

from neatviz.render.canvas.palette import THEMES, Colour, resource_colours, transfer_colour
from neatviz.render.canvas.text import one_line, printable
from neatviz.render.diagram.content import Card, arrows, cards, group_names, node_ids, route_title
from neatviz.render.options import Options
from neatviz.route.describe import headline, provenance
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
    foot = " · ".join(filter(None, [card.size, card.policy]))
    texts = [card.title, card.op, f"{card.place} · {card.time}", *card.remarks, *card.outputs, foot]
    return [line for text in (*texts, *card.notes) for line in printable(text).splitlines()]


def _grouped(route: RouteGraph, options: Options) -> dict[str, list[Card]]:
    groups: dict[str, list[Card]] = {name: [] for name in group_names(route, options.group)}
    for card in cards(route, options):
        groups.setdefault(card.group, []).append(card)
    return {name: members for name, members in groups.items() if members}


def _colours(route: RouteGraph, theme: str) -> dict[str, Colour]:
    colours = resource_colours(route.platform, theme)
    return {
        step.id: transfer_colour(theme) if step.is_transfer else colours[step.resource]
        for step in route.steps
    }


def dot_text(route: RouteGraph, options: Options) -> str:
    import graphviz

    def label(*lines: str) -> str:
        rows = (row for line in lines for row in _dot_rows(line))
        # Graphviz reads backslashes and entities even in a plain label, and <…> unless it is marked as text.
        marked: str = graphviz.nohtml(r"\n".join(graphviz.escape(row).replace("&", "&amp;") for row in rows))
        return marked

    theme, ids, colours = THEMES[options.theme], node_ids(route), _colours(route, options.theme)
    font = {"fontname": "Helvetica", "fontsize": "12", "fontcolor": theme.ink}
    caption = label(one_line(route_title(route)), one_line(headline(route)), one_line(provenance(route)))
    direction = "LR" if options.direction == "right" else "TB"
    dot = graphviz.Digraph(
        "route",
        graph_attr={"rankdir": direction, "bgcolor": theme.paper, "label": caption, "pad": "0.2", **font},
        node_attr={"shape": "box", "margin": "0.14,0.08", **font},
        edge_attr={"arrowsize": "0.8", **font},
    )
    dot.attr(newrank="true")  # or the flow doubles back to keep each cluster compact
    for number, (name, members) in enumerate(_grouped(route, options).items()):
        band = {
            "label": label(one_line(name)),
            "style": "rounded,filled",
            "color": theme.band,
            "labeljust": "l",
        }
        cluster = graphviz.Digraph(f"cluster_{number}", graph_attr=band)
        for card in members:
            (cluster if name else dot).node(
                ids[card.step.id],
                label(*_lines(card)),
                style="rounded,filled" + (",dashed" if card.step.is_transfer else ""),
                color=colours[card.step.id].line,
                fillcolor=colours[card.step.id].fill,
                penwidth="2.2" if card.critical else "1",
            )
        if name:
            dot.subgraph(cluster)
    for arrow in arrows(route, options):
        dot.edge(
            ids[route.steps[arrow.source].id],
            ids[route.steps[arrow.target].id],
            arrow.mark or None,
            color=theme.transfer if arrow.copied else theme.ink if arrow.critical else theme.soft_ink,
            style="dashed" if arrow.copied else None,
            penwidth="2.2" if arrow.critical else None,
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
    theme, ids, colours = THEMES[options.theme], node_ids(route), _colours(route, options.theme)
    lines, styles = [f"flowchart {'LR' if options.direction == 'right' else 'TD'}"], []
    for number, (name, members) in enumerate(_grouped(route, options).items()):
        nodes = [f"  {ids[card.step.id]}({_mermaid_label(*_lines(card))})" for card in members]
        if name:
            lines += [
                f"  subgraph group_{number}[{_mermaid_label(one_line(name))}]",
                *(f"  {node}" for node in nodes),
                "  end",
            ]
            styles.append(f"  style group_{number} fill:{theme.band},stroke:{theme.rule},color:{theme.ink}")
        else:
            lines += nodes
        for card in members:
            colour = colours[card.step.id]
            style = f"fill:{colour.fill},stroke:{colour.line},color:{theme.ink}"
            style += ",stroke-width:3px" * card.critical + ",stroke-dasharray:5 3" * card.step.is_transfer
            styles.append(f"  style {ids[card.step.id]} {style}")
    links = arrows(route, options)
    for arrow in links:
        link = "-.->" if arrow.copied else "==>" if arrow.critical else "-->"
        link += f'|"{arrow.mark}"|' if arrow.mark else ""
        lines.append(f"  {ids[route.steps[arrow.source].id]} {link} {ids[route.steps[arrow.target].id]}")
    remarks = (route_title(route), headline(route), provenance(route))
    # A comment that holds %%{ would be read as a directive.
    comments = [f"  %% {one_line(remark).replace('%{', '% {')}" for remark in remarks]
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
