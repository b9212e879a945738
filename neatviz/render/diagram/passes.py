"""The graph as each of the planner's passes left it, worked back from the finished route.

    stages ─▶ with conversions ─▶ fused ─▶ on processors ─▶ with copies ─▶ with memory segments

A card keeps its id from one pass to the next where it can, so that a viewer can show it move. What the pass
added or changed has a heavy outline.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from neatviz.base.units import counted
from neatviz.render.canvas.drawing import Drawing
from neatviz.render.canvas.palette import THEMES, Colour, mix
from neatviz.render.diagram import content
from neatviz.render.diagram.content import node_id
from neatviz.render.diagram.draw import diagram_drawing
from neatviz.render.diagram.parts import Arrow, Card
from neatviz.render.options import Options
from neatviz.route.operation import Operation
from neatviz.route.route_graph import RouteGraph, Step

Picture = tuple[Sequence[Card], Sequence[Arrow]]


def pass_drawing(route: RouteGraph, name: str, options: Options) -> Drawing:
    """After the pass with this name. One that changes nothing visible shows the finished route."""
    return diagram_drawing(*_PICTURES.get(name, _finished)(route, options), options)


def _unplaced(options: Options, is_new: bool = False) -> Colour:
    theme = THEMES[options.theme]
    return (
        Colour(theme.ink, theme.note) if is_new else Colour(theme.memory, mix(theme.memory, theme.paper, 0.1))
    )


def _linked(cards: Sequence[Card], pairs: Iterable[tuple[str, str]]) -> Picture:
    """Each pair is the ids of two cards, and several between the same two become one arrow."""
    position = {card.id: index for index, card in enumerate(cards)}
    counts = Counter((position[source], position[target]) for source, target in pairs)
    return cards, [Arrow(*ends, f"×{count}" * (count > 1)) for ends, count in counts.items()]


def _operations(route: RouteGraph) -> list[Operation]:
    return [each for step in route.steps for each in step.operations]


def _stages(route: RouteGraph, options: Options) -> Picture:
    stages, last = route.graph.stages, {each.owner: each for each in _operations(route)}
    types = {buffer.tensor: buffer.type for buffer in route.buffers}
    types |= {
        n: t
        for each in _operations(route)
        for n, t in zip(each.outputs.values(), each.output_types, strict=True)
    }
    outputs: dict[str, list[str]] = {name: [] for name in (*last, *stages)}
    for (name, _), tensor in route.tensors.items():
        outputs[name] += [str(types[tensor])] if tensor in types else []
    cards = [
        Card(
            node_id(name),
            stages[name].label or name,
            _unplaced(options),
            op=stages[name].op,
            outputs=_few(own),
        )
        for name, own in outputs.items()
    ]
    return _linked(
        cards,
        (
            (node_id(source), node_id(name))
            for name in outputs
            for source in dict.fromkeys(stages[name].sources)
        ),
    )


def _few(types: Sequence[str]) -> tuple[str, ...]:
    return tuple(types) if len(types) < 2 else (counted(len(types), "output"),)


def _conversions(route: RouteGraph, options: Options) -> Picture:
    operations = _operations(route)
    cards = [
        Card(
            node_id(each.id),
            each.op.keyword if each.inserted else each.stage.label or each.owner,
            _unplaced(options, bool(each.purpose)),
            remarks=("added",) if each.purpose else (),
            outputs=_few([str(own) for own in each.output_types]),
            tooltip="\n".join(filter(None, [each.id, each.purpose])),
            heavy=bool(each.purpose),
        )
        for each in operations
    ]
    makers = {tensor: each.id for each in operations for tensor in each.outputs.values()}
    return _linked(
        cards,
        ((node_id(makers[n]), node_id(each.id)) for each in operations for n in dict.fromkeys(each.inputs)),
    )


def _without_copies(route: RouteGraph, options: Options, restyle: Callable[[Step, Card], Card]) -> Picture:
    """Each reader is joined straight to the step that computed its input."""
    shown = zip(route.steps, content.cards(route, replace(options, detail="overview")), strict=True)
    working = [(step, replace(card, heavy=False)) for step, card in shown if not step.is_transfer]
    makers = {route.buffer[name].tensor: card.id for step, card in working for name in step.outputs}
    pairs = (
        (makers[route.buffer[name].tensor], card.id)
        for step, card in working
        for name in dict.fromkeys(step.inputs)
    )
    return _linked([restyle(step, card) for step, card in working], pairs)


def _fused(route: RouteGraph, options: Options) -> Picture:
    def restyle(step: Step, card: Card) -> Card:
        is_fused = len(step.operations) > 1
        remarks = (f"{counted(len(step.operations), 'operation')} in one",) * is_fused
        colour = _unplaced(options, is_fused)
        return replace(card, colour=colour, place="", time="", remarks=remarks, heavy=is_fused, stacked=False)

    return _without_copies(route, options, restyle)


def _placed(route: RouteGraph, options: Options) -> Picture:
    return _without_copies(route, options, lambda _, card: card)


def _with_copies(route: RouteGraph, options: Options) -> Picture:
    plain = replace(options, detail="overview", critical_path=False)
    return [replace(card, heavy=card.dashed) for card in content.cards(route, plain)], content.arrows(
        route, plain
    )


def _with_segments(route: RouteGraph, options: Options) -> Picture:
    return _finished(route, replace(options, detail="buffers", critical_path=False))


def _finished(route: RouteGraph, options: Options) -> Picture:
    return content.cards(route, options), content.arrows(route, options)


_PICTURES: dict[str, Callable[[RouteGraph, Options], Picture]] = {
    "Infer types": _stages,
    "Insert conversions": _conversions,
    "Fuse": _fused,
    "Place and order": _placed,
    "Insert transfers": _with_copies,
    "Assign segments": _with_segments,
}
