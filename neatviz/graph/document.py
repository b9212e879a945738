"""The graph file's structure: plain data to a Graph, and back."""

import copy
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field

from neatviz.base.errors import InputError
from neatviz.base.limits import MAX_NESTING, MAX_STAGES
from neatviz.base.origin import Doubt, KeyPath, Origin
from neatviz.base.validation import AnyCase, FormatVersion, Settings, fold_case, fold_keys, without_nulls
from neatviz.base.yaml_document import read_yaml
from neatviz.graph.graph import Graph, RunSettings, Stage, StrategyName, check_name

FORMAT_VERSION = 1
WARNING_NOTE = "Warning: "  # starts a note that every plan repeats, as an importer's on what it left out
COMMON_KEYS = frozenset(Stage.model_fields) - {"params"}
_OP_KEY = re.compile(r"""(?:^|[{,])[ \t]*["']?op["']? *:""", re.IGNORECASE | re.MULTILINE)


class Header(Settings):
    """A neatviz graph file."""

    neatviz: FormatVersion = Field(1, description="The format version.")
    name: str = ""
    description: str = Field("", description="A line about the graph, which the page shows.")
    platform: str | dict[str, Any] = Field("modalix", description="A built-in name, a path or a mapping.")
    strategy: Annotated[StrategyName, AnyCase] = "rules"
    fuse: bool = Field(
        True, title="Fuse neighbouring stages", description="Whether neighbouring stages may become one step."
    )
    search_budget: float = Field(
        4.0,
        gt=0,
        le=600,
        title="Search budget (solver s)",
        description="How long a search may work, in the solver's repeatable seconds.",
    )
    run: RunSettings = Field(default_factory=RunSettings)
    stages: dict[str, Any]
    layout: dict[str, tuple[float, float]] = Field(default_factory=dict, description="Canvas positions.")
    set_aside: dict[str, dict[str, Any]] = Field(
        default_factory=dict, description="Pins and times for processors that the platform lacks."
    )


def parse_graph(text: str, file: str | None = None, settings: Mapping[str, Any] | None = None) -> Graph:
    """Read a graph's structure, after applying any dotted-path settings. Ops and types are not checked."""
    origin = Origin(text, file)
    try:
        # Parsing takes a millisecond for each stage, so too many are refused before it.
        _check_stage_count(len(_OP_KEY.findall(re.sub(r"#.*", "", text))))
        doubts: list[Doubt] = []
        document, lines = read_yaml(text, _is_text, doubts)
        origin = Origin(text, file, lines, tuple(doubts))
        for path, value in (settings or {}).items():
            document = set_path(document, path, value)
        return replace(from_document(document), origin=origin)
    except InputError as error:
        raise origin.locate(error) from None


def _check_stage_count(count: int) -> None:
    if count > MAX_STAGES:
        problem = f"The graph has {count:,} stages; the limit is {MAX_STAGES:,}."
        raise InputError(problem, "Use 'run.streams' for copies of one branch.", key="stages")


def _fold_path(path: KeyPath) -> KeyPath:
    """Lower the keys that ignore case, which leaves out a stage's name."""
    top, *rest = path
    names = rest[:1] if top.lower() == "stages" else []
    return (top.lower(), *names, *(key.lower() for key in rest[len(names) :]))


def _is_text(path: KeyPath) -> bool:
    match _fold_path(path) if path else ():
        case ("name" | "description",) | ("stages", _, "inputs" | "label" | "note" | "group" | "pin", *_):
            return True
    return False


def from_document(document: Any) -> Graph:
    if not isinstance(document, Mapping):
        found = "is empty" if document is None else "is not a mapping"
        fix = "Start with 'stages:', then a line such as '  cam: {op: camera}'."
        raise InputError(f"The graph {found}.", fix, line=1)
    folded = fold_keys(document)
    if "neatviz_lesson" in folded:
        raise InputError("This is a lesson, not a graph.", "Open it under Lessons, or with 'neatviz lesson'.")
    given = without_nulls(folded)
    if "stages" in folded:
        given.setdefault("stages", {})
    if isinstance(version := given.get("neatviz"), int) and version > FORMAT_VERSION:
        problem = f"The file has format version {version}, and this neatviz reads version {FORMAT_VERSION}."
        raise InputError(problem, "Upgrade neatviz.", key="neatviz")
    header = Header.read(given)
    _check_stage_count(len(header.stages))
    stages = {name: read_stage(name, entry) for name, entry in header.stages.items()}
    return Graph(stages, **{key: value for key, value in header if key not in ("neatviz", "stages")})


def read_stage(name: str, entry: Any) -> Stage:
    try:
        check_name(name)
        if not isinstance(entry, Mapping):
            raise InputError("A stage must be a mapping.", f"Write it as '{name}: {{op: ...}}'.")
        given = without_nulls(fold_keys(entry))
        common = {key: given.pop(key) for key in COMMON_KEYS & given.keys()}
        return Stage.read({**common, "params": _plain(given)})
    except InputError as error:
        error.stage = name
        raise


def _plain(value: Any) -> Any:
    """Lists for tuples, so that a stage equals itself after a trip through text."""
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value


def stage_document(stage: Stage) -> dict[str, Any]:
    common = stage.model_dump(exclude_defaults=True, exclude={"op", "inputs", "params", "launch"})
    if stage.launch is not None:
        common["launch"] = stage.launch.model_dump(exclude_unset=True)
    inputs = {"inputs": stage.inputs[0] if len(stage.inputs) == 1 else stage.inputs} if stage.inputs else {}
    document: dict[str, Any] = _plain({"op": stage.op, **inputs, **stage.params, **common})
    return document


def to_document(graph: Graph, *, defaults: bool = False) -> dict[str, Any]:
    """The graph as plain data. Settings at their defaults are left out unless asked for."""
    blank = Graph()
    document: dict[str, Any] = {"neatviz": FORMAT_VERSION}
    for key in ("name", "description", "platform", "strategy", "fuse", "search_budget"):
        if defaults or key == "platform" or getattr(graph, key) != getattr(blank, key):
            document[key] = _plain(getattr(graph, key))
    if run := graph.run.model_dump(exclude_defaults=not defaults, exclude_none=True):
        document["run"] = run
    document["stages"] = {name: stage_document(stage) for name, stage in graph.stages.items()}
    if graph.set_aside:
        document["set_aside"] = _plain(graph.set_aside)
    if graph.layout:
        document["layout"] = {
            name: [int(at) if at == int(at) else at for at in position]
            for name, position in graph.layout.items()
        }
    return document


def graph_warnings(graph: Graph) -> list[str]:
    """What may have been misread and has not been changed since, and the notes that are marked as warnings."""
    document = to_document(graph) if graph.origin.doubts else {}

    def value_at(path: KeyPath) -> Any:
        value: Any = document
        for key in path:
            value = value.get(match_key(value, key)) if isinstance(value, Mapping) else None
        return value

    return [doubt.text for doubt in graph.origin.doubts if value_at(doubt.path) == doubt.value] + [
        f"Stage '{name}': {stage.note.removeprefix(WARNING_NOTE)}"
        for name, stage in graph.stages.items()
        if stage.note and stage.note.startswith(WARNING_NOTE)
    ]


def set_path(document: Any, path: str, value: Any) -> Any:
    """A copy of the document with a value at a dotted path. Missing keys are created."""
    keys = [key.strip() for key in path.split(".")]
    if not all(keys) or len(keys) > MAX_NESTING:
        raise InputError(f"'{path}' is not a path.", "Write it as in stages.fit.width=320.")
    if not isinstance(document, Mapping):
        return document  # from_document says what is wrong with it
    document = dict(document)
    if fold_case(keys[0]) == "platform" and len(keys) > 1:
        key = match_key(document, "platform")
        if not isinstance(document.get(key), Mapping):
            document[key] = {"extends": document.get(key) or "modalix"}
    return _with_value(document, keys, value, path)


def match_key(mapping: Mapping[str, Any], key: str) -> str:
    """The mapping's own spelling of a key, or the key if it has none."""
    return key if key in mapping else next((own for own in mapping if own.lower() == key.lower()), key)


def _with_value(container: Any, keys: list[str], value: Any, path: str) -> Any:
    if not keys:
        return value
    container = {} if container is None else copy.copy(container)
    if isinstance(container, dict):
        key = match_key(container, keys[0])
        container[key] = _with_value(container.get(key), keys[1:], value, path)
    elif isinstance(container, list) and keys[0] in map(str, range(len(container))):
        container[int(keys[0])] = _with_value(container[int(keys[0])], keys[1:], value, path)
    else:
        raise InputError(f"'{path}' cannot be set: there is no '{keys[0]}' in {str(container)[:60]}.")
    return container
