"""Files that the work has only a stand-in for: putting the real ones back, and saying which are not whole."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from neatviz.base.files import bare_name, name_among
from neatviz.importers.outlines import Outline, model_paths
from neatviz.ui.state.own_files import (
    Awaited,
    data_paths_of,
    digest,
    own_files,
    with_files,
)
from neatviz.ui.state.workspace import Workspace

_MOST_NAMES = 3


def absent_files(work: Workspace) -> dict[str, str]:
    """By name, the SHA-256 of each file that only has a stand-in."""
    return {name: digest(file) for name, file in work.files.items() if not isinstance(file, bytes)}


def real_files(work: Workspace) -> dict[str, bytes]:
    """By SHA-256."""
    return {digest(file): file for file in own_files(work.graph).values() if isinstance(file, bytes)}


def with_real_files(work: Workspace, found: Mapping[str, bytes], lacking: Collection[str]) -> Workspace:
    """Stand-ins give way to the files that were `found`. Of one that is `lacking`, only an outline stays."""
    before = own_files(work.graph)
    after = {name: found.get(digest(file), file) for name, file in before.items()}
    after = {
        name: file
        for name, file in after.items()
        if not isinstance(file, Awaited) or file.sha256 not in lacking
    }
    return work if after == before else replace(work, graph=with_files(work.graph, after))


def listed(names: Collection[str]) -> str:
    shown = ", ".join(bare_name(name)[:80] for name in list(names)[:_MOST_NAMES])
    return shown + (f" and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else "")


def incomplete_models(work: Workspace) -> Iterator[str]:
    """A remark on each model that cannot be run for want of a file, and on data that have no model."""
    files = work.files
    for path in model_paths(work.graph):
        missing = [each for each in data_paths_of(work.graph, path) if not name_among(files, each)]
        if isinstance(files.get(name_among(files, path) or ""), Outline):
            yield (
                f"{listed([path])} is here as an outline: its layers, without their weights. The plan is the "
                "same. To run it, upload the file with Open."
            )
        elif missing:
            yield (
                f"{listed([path])} keeps its weights in {listed(missing)}. A plan does not need them. To run "
                "the model, upload them with Open."
            )
    if (waiting := [name for name in files if name not in work.named_files]) and not absent_files(work):
        yield f"No model here uses {listed(waiting)} yet. Upload the .onnx file that goes with it."


def inherited_data(before: Workspace, after: Workspace) -> Iterator[str]:
    """A remark on each data file that has just passed from one model to another, which only its name may suit."""
    then = _data_owners(before)
    for (name, sha256), (model, model_sha256) in _data_owners(after).items():
        if then.get((name, sha256), (model, model_sha256))[1] != model_sha256:
            yield (
                f"{listed([model])} now reads {listed([name])}, which the model before it read. "
                "If that is from another export, upload the new one before you run it."
            )
            return


def _data_owners(work: Workspace) -> dict[tuple[str, str], tuple[str, str]]:
    """For each data file's name and SHA-256, its model's."""
    files = own_files(work.graph)
    return {
        (name, digest(files[name])): (model, digest(files[model]))
        for path in model_paths(work.graph)
        for data_path in data_paths_of(work.graph, path)
        if (model := name_among(files, path)) and (name := name_among(files, data_path))
    }
