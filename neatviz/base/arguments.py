"""Checks on the arguments of the public functions, so that a slip says what to call and gives no traceback."""

from collections.abc import Callable, Mapping
from os import PathLike

from neatviz.base.errors import InputError

PATH = (str, PathLike)
FUNCTION = (Callable, type(None))
MAPPING = (Mapping, type(None))

# By class name, since most of these classes lie above this module.
_FIXES = {
    ("Graph", "RouteGraph"): "Give it route.graph.",
    ("Graph", "Timeline"): "Give it timeline.route.graph.",
    ("Graph", None): "Get one from neatviz.load(FILE) or neatviz.loads(text).",
    ("RouteGraph", "Graph"): "Plan the graph first, with neatviz.plan(graph).",
    ("RouteGraph", "Timeline"): "Give it timeline.route.",
    ("RouteGraph", None): "Get one from neatviz.plan(neatviz.load(FILE)).",
    ("PathLike", "Graph"): "A Graph is loaded already: give it to neatviz.plan.",
    ("PathLike", None): "Give a file's name. A graph's text goes to neatviz.loads.",
    ("str", None): "Give text. A file's name goes to neatviz.load.",
    ("Mapping", None): "Give a dict, as in {name: value}.",
}


def expect(function: str, **arguments: tuple[object, object]) -> None:
    """Each argument is given as its value, and the class or tuple of classes that it must be of."""
    for name, (value, allowed) in arguments.items():
        classes = allowed if isinstance(allowed, tuple) else (allowed,)
        if not isinstance(value, classes):
            wanted = [each.__name__ for each in classes if each is not type(None)]
            found = type(value).__name__
            fixes = (_FIXES.get((kind, given)) for kind in sorted(wanted) for given in (found, None))
            problem = (
                f"neatviz.{function} needs a {' or a '.join(wanted)} as '{name}', but was given {found}."
            )
            raise InputError(problem, next(filter(None, fixes), ""))
