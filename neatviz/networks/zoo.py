"""Models that are too large to ship. Each plans without its weights, and only `download` fetches them."""

import io
import json
import os
import tempfile
from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import platformdirs

from neatviz.graph.errors import InputError, suggest

DOWNLOADABLE = ("resnet18.onnx",)

_WEIGHTS = ("timm/resnet18.a1_in1k", "model.safetensors")
_CLASS_NAMES = ("microsoft/resnet-50", "config.json")
_FETCH_SHARE = 0.95  # of the progress bar; the rest is building the file


def is_downloaded(name: str) -> bool:
    return name in DOWNLOADABLE and os.access(_path(name), os.R_OK)


def zoo_model(name: str) -> bytes:
    """The real model if it has been downloaded, or else the same architecture without weights."""
    path = _path(name)
    return _cached_file(path, path.stat().st_mtime_ns) if is_downloaded(name) else _weightless()


def download(name: str, progress: Callable[[float], None] | None = None) -> None:
    """Fetch the weights into the cache, unless they are there. `progress` hears fractions from 0 to 1."""
    path = _path(name)
    report = progress or (lambda fraction: None)
    if not is_downloaded(name):
        report(0.0)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=path.parent) as folder:
                built = Path(folder, name)
                built.write_bytes(_fetch_and_build(folder, report))
                built.replace(path)  # atomic, so that no reader sees half a file
        except OSError as error:
            raise InputError(
                f"The weights cannot be saved in {path.parent}: {error.strerror}.",
                "Set NEATVIZ_CACHE to a folder that you can write to.",
            ) from error
    report(1.0)


def _path(name: str) -> Path:
    if name not in DOWNLOADABLE:
        raise InputError(f"There is no model named {name!r} to download.", suggest(name, DOWNLOADABLE))
    return Path(os.environ.get("NEATVIZ_CACHE") or platformdirs.user_cache_dir("neatviz"), name)


@lru_cache(maxsize=len(DOWNLOADABLE))
def _cached_file(path: Path, modified_ns: int) -> bytes:
    """The time is part of the key, so that a replaced file is read again."""
    return path.read_bytes()


@cache
def _weightless() -> bytes:
    from neatviz.networks.resnet import build_resnet18

    return build_resnet18(None)


def _fetch_and_build(folder: str, report: Callable[[float], None]) -> bytes:
    from huggingface_hub import hf_hub_download
    from safetensors.numpy import load_file

    from neatviz.networks.resnet import build_resnet18

    try:
        config = hf_hub_download(*_CLASS_NAMES, local_dir=folder, tqdm_class=_silent_bar(lambda _: None))
        bar = _silent_bar(lambda fraction: report(fraction * _FETCH_SHARE))
        weights = load_file(hf_hub_download(*_WEIGHTS, local_dir=folder, tqdm_class=bar))
        synonyms = json.loads(Path(config).read_bytes())["id2label"]
        labels = [synonyms[str(index)].partition(",")[0] for index in range(len(synonyms))]
        return build_resnet18(lambda name, shape: weights[name].reshape(shape), labels)
    except Exception as error:  # the hub, its HTTP client and safetensors share no base class
        cause = " ".join(str(error).split())[:200].rstrip(".") or type(error).__name__
        raise InputError(
            f"The weights of {_WEIGHTS[0]} could not be downloaded: {cause}.",
            "Check the connection to Hugging Face and try again. Planning works without them.",
        ) from error


def _silent_bar(report: Callable[[float], None]) -> Any:
    """A progress bar class for the hub that draws nothing and reports its fraction."""
    from tqdm import tqdm

    furthest = 0.0  # the hub may run two bars for one file

    class Bar(tqdm):  # type: ignore[type-arg]  # generic in its stubs only
        n: float

        def __init__(self, **options: Any) -> None:
            super().__init__(
                total=options.get("total"), initial=options.get("initial", 0), file=io.StringIO()
            )

        def update(self, n: float | None = 1) -> None:
            nonlocal furthest
            self.n += n or 0
            if self.total:
                furthest = max(furthest, min(self.n / self.total, 1.0))
                report(furthest)

    return Bar
