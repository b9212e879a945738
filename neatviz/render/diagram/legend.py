"""The legend of a route diagram: a key for each mark that it really shows."""

from collections.abc import Sequence
from functools import partial

from neatviz.render.canvas.captions import Key, colour_key, swatch
from neatviz.render.canvas.drawing import Paint, Shape, polyline
from neatviz.render.canvas.palette import THEMES, resource_colours, transfer_colour
from neatviz.render.canvas.text import text_width
from neatviz.render.diagram.cards import policy_symbol
from neatviz.render.diagram.content import POLICY_WORDS, shows_critical_path
from neatviz.render.diagram.draw import arrow_mark, arrow_paint
from neatviz.render.diagram.parts import Arrow, Card
from neatviz.render.options import Options
from neatviz.route.route_graph import POLICIES, RouteGraph


def route_keys(
    routes: Sequence[RouteGraph], cards: Sequence[Card], arrows: Sequence[Arrow], options: Options
) -> list[Key]:
    theme = THEMES[options.theme]
    processors = dict.fromkeys(
        (route.platform.label(name), colour)
        for route in routes
        for name, colour in resource_colours(route.platform, options.theme).items()
        if any(step.processor == name and not step.is_transfer for step in route.steps)
    )
    keys = [colour_key(name, colour) for name, colour in processors]

    def line(paint: Paint, x: float, y: float) -> list[Shape]:
        return [polyline([(x, y), (x + 16, y)], paint)]

    def symbol(policy: str, x: float, y: float) -> list[Shape]:
        return [policy_symbol(policy, x + 4, y, theme)]

    if any(card.dashed for card in cards):
        keys.append(swatch("transfer", Paint(transfer_colour(options.theme).fill, theme.transfer, 1, (3, 2))))
    policies = {card.policy for card in cards}
    keys += [Key(POLICY_WORDS[name], partial(symbol, name), 8) for name in POLICIES if name in policies]
    if all(shows_critical_path(route, options) for route in routes):
        keys.append(Key("critical path", partial(line, arrow_paint(False, True, theme)), 16))
    if options.caption and (mark := next((arrow.mark for arrow in arrows if arrow.mark), "")):
        width = text_width(mark) + 9
        keys.append(
            Key("buffers on one arrow", lambda x, y: arrow_mark(mark, x + width / 2, y, theme), width)
        )
    return keys
