"""From a graph's `platform` value (a built-in name, a path or a mapping) to a Platform."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from neatviz.base.errors import InputError, suggest
from neatviz.base.files import NamedFiles, Resolver, decode_text, open_file
from neatviz.base.origin import Origin
from neatviz.base.validation import fold_case, fold_keys, without_nulls
from neatviz.base.yaml_document import read_yaml
from neatviz.base.yaml_writing import block_text
from neatviz.graph.document import match_key
from neatviz.graph.graph import Graph
from neatviz.platforms.completing import completed
from neatviz.platforms.provenance import numbers_in
from neatviz.platforms.spec import Platform

_CHIPS = Path(__file__).with_name("chips")
_FIRST = ("modalix", "modalix-devkit", "cpu", "tesla-c870", "tesla-t4", "h100", "jetson-orin", "mali-t880")
BUILT_IN = (*_FIRST, *sorted({path.stem for path in _CHIPS.glob("*.yaml")} - set(_FIRST)))
_MAX_EXTENDS = 8
_NO_FILES = NamedFiles()


def graph_platform(graph: Graph) -> Platform:
    try:
        return load_platform(graph.platform, graph.files)
    except InputError as error:
        raise graph.origin.locate(error, "platform") from None


def load_platform(choice: str | Mapping[str, Any], files: Resolver = _NO_FILES) -> Platform:
    if isinstance(choice, str) and fold_case(choice) in BUILT_IN:
        return _built_in(fold_case(choice))
    document, origin = _document(choice, files, depth=0)
    try:
        return completed(Platform.read(document))
    except InputError as error:
        raise (origin.locate(error) if origin else error) from None


def platform_document(choice: str | Mapping[str, Any], files: Resolver = _NO_FILES) -> dict[str, Any]:
    """The whole platform as plain data, with whatever it extends filled in."""
    return _document(choice, files, depth=0)[0]


def revised_platform(
    choice: str | Mapping[str, Any], files: Resolver, changes: Mapping[str, Any]
) -> dict[str, Any]:
    """The platform with changes, as a file that needs no other: it extends a built-in one, or else is whole."""
    whole = platform_document({"extends": choice, **changes}, files)
    base: Any = choice
    while not (isinstance(base, str) and fold_case(base) in BUILT_IN):
        base = fold_keys(_read(base, files)[0] if isinstance(base, str) else base).get("extends")
        if base is None:
            return whole
    return {"extends": fold_case(base), **_changes_between(platform_document(base), whole)}


def _changes_between(base: Any, changed: Any) -> Any:
    """What `_merged` would need to make one of the other."""
    if isinstance(base, list) and isinstance(changed, list) and len(base) == len(changed):
        if not all(isinstance(item, Mapping) for item in base):
            return changed
        base, changed = ({str(index): item for index, item in enumerate(each)} for each in (base, changed))
    if not (isinstance(base, Mapping) and isinstance(changed, Mapping)):
        return changed
    differing = {key: _changes_between(base.get(key), v) for key, v in changed.items() if base.get(key) != v}
    return differing | {key: None for key in base if key not in changed}


def platform_text(document: Mapping[str, Any], comments: Mapping[str, str] | None = None) -> str:
    """A platform file. `comments` go above the keys that they are given for."""
    return block_text(document, comments)


def built_in_text(name: str) -> str:
    return (_CHIPS / f"{name}.yaml").read_text(encoding="utf-8")


@cache
def _built_in(name: str) -> Platform:
    return completed(Platform.read(platform_document(name)))


@cache
def _built_in_document(name: str) -> Any:
    return read_yaml(built_in_text(name))[0]


def _document(choice: Any, files: Resolver, depth: int) -> tuple[dict[str, Any], Origin | None]:
    if depth > _MAX_EXTENDS:
        raise InputError("The platform extends itself.", "Extend a built-in platform.", key="extends")
    origin = None
    if isinstance(choice, str):
        choice, origin = _read(choice, files)
    if not isinstance(choice, Mapping):
        problem = InputError("A platform must be a name, a path, or a mapping with 'processors'.")
        raise origin.locate(problem) if origin else problem
    document = without_nulls(fold_keys(choice))
    if (extends := document.pop("extends", None)) is None:
        return document, origin
    try:
        base = _document(extends, files, depth + 1)[0]
    except InputError as error:
        raise (origin.locate(error) if origin and not error.file else error) from None
    merged: dict[str, Any] = _merged(base, document)
    before = dict(numbers_in(base, quoted=True))
    changed = [path for path, value in numbers_in(merged, quoted=True) if before.get(path) != value]
    own, inherited = document.get("sources", {}), base.get("sources", {})
    if isinstance(own, Mapping) and isinstance(inherited, Mapping):
        yours = {**own, **{path: "given: your own number." for path in changed if path not in own}}
        merged["sources"] = yours | {key: value for key, value in inherited.items() if key not in yours}
    return merged, origin


def _read(name: str, files: Resolver) -> tuple[Any, Origin | None]:
    if fold_case(name) in BUILT_IN:
        return _built_in_document(fold_case(name)), None
    if not Path(name).suffix and "/" not in name:
        raise InputError(f"There is no platform '{name}'.", suggest(name, BUILT_IN), key="extends")
    data = open_file(files, name, key="")
    try:
        document, lines = read_yaml(decode_text(data))
    except InputError as error:
        error.file = name
        raise
    # The file may hold the mapping bare, or under 'platform:' as a graph file does.
    if isinstance(document, Mapping) and (key := match_key(document, "platform")) in document:
        document, lines = document[key], {path[1:]: line for path, line in lines.items() if path[0] == key}
    return document, Origin(file=name, lines=lines)


def _merged(base: Any, changes: Any) -> Any:
    """Mappings merge key by key, and null removes a key. A mapping changes a list's items by index or name."""
    if isinstance(base, list) and isinstance(changes, Mapping):
        names = [item.get("name") if isinstance(item, Mapping) else None for item in base]
        items = dict(enumerate(base))
        for key, change in changes.items():
            known = {**{str(index): index for index in items}, **{n: i for i, n in enumerate(names) if n}}
            if (spelt := match_key(known, key)) not in known:
                raise InputError(f"There is no item '{key}' to change.", suggest(key, known))
            items[known[spelt]] = _merged(items[known[spelt]], change)
        return [item for item in items.values() if item is not None]
    if not (isinstance(base, Mapping) and isinstance(changes, Mapping)):
        return changes
    merged = dict(base)
    for key, change in changes.items():
        key = match_key(merged, key)
        merged[key] = _merged(merged.get(key), change)
    return without_nulls(merged)
