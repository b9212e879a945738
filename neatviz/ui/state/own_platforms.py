"""The user's own platforms: the list that the switch offers, and what each was before numbers were typed."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from neatviz.base.validation import fold_case
from neatviz.graph.document import match_key
from neatviz.platforms.load import BUILT_IN
from neatviz.platforms.switching import switch_platform
from neatviz.ui.state.workspace import OwnPlatform, PlatformChoice, Workspace


def built_in_name(choice: PlatformChoice) -> str | None:
    return fold_case(choice) if isinstance(choice, str) and fold_case(choice) in BUILT_IN else None


def platform_label(choice: PlatformChoice) -> str:
    if not isinstance(choice, Mapping):
        return choice
    keys = {key.lower(): value for key, value in choice.items()}
    name = str(keys.get("name") or keys.get("extends") or "custom")[:60]
    return f"{name} (edited)" if built_in_name(name) else name


def labelled_platforms(work: Workspace) -> dict[str, PlatformChoice]:
    """The built-in platforms and then the user's own, the graph's among them, each under its own label."""
    labelled: dict[str, PlatformChoice] = {name: name for name in BUILT_IN}
    for own in _with_current(work):
        label, number = platform_label(own.choice), 2
        while label in labelled:
            label, number = f"{platform_label(own.choice)} {number}", number + 1
        labelled[label] = own.choice
    return labelled


def set_platform(work: Workspace, choice: PlatformChoice) -> Workspace:
    """Move the graph to another platform. The one that it leaves stays in the list."""
    return replace(work, graph=switch_platform(work.graph, choice), own_platforms=_with_current(work))


def add_platform(work: Workspace, choice: PlatformChoice) -> Workspace:
    """Move the graph to an uploaded platform, whose numbers count as its original ones."""
    work = set_platform(work, choice)
    others = [own for own in work.own_platforms if own.choice != choice]
    return replace(work, own_platforms=(*others, OwnPlatform(choice, choice)))


def revise_platform(work: Workspace, revised: PlatformChoice) -> Workspace:
    """Put a platform that differs only in its numbers in the place of the graph's."""
    current, entry = work.graph.platform, OwnPlatform(revised, original_platform(work))
    listed = [entry if own.choice == current else own for own in work.own_platforms if own.choice != revised]
    listed += [entry] * (entry not in listed)
    kept = tuple(own for own in listed if not built_in_name(own.choice))
    return replace(work, graph=replace(work.graph, platform=revised), own_platforms=kept)


def original_platform(work: Workspace) -> PlatformChoice:
    """The graph's platform without the numbers that were typed over it."""
    current = work.graph.platform
    listed = next((own.original for own in work.own_platforms if own.choice == current), None)
    if listed is None and isinstance(current, Mapping):
        # It came with the graph. Nothing but numbers on top of another platform is what typing leaves.
        changes = dict(current)
        base = changes.pop(match_key(changes, "extends"), None)
        listed = base if _only_numbers(changes) else None
    return listed or current


def _only_numbers(value: Any) -> bool:
    if isinstance(value, Mapping):
        return all(map(_only_numbers, value.values()))
    return type(value) in (int, float)


def _with_current(work: Workspace) -> tuple[OwnPlatform, ...]:
    current = work.graph.platform
    if built_in_name(current) or any(own.choice == current for own in work.own_platforms):
        return work.own_platforms
    return (*work.own_platforms, OwnPlatform(current))
