"""Models that are too large to ship. Each plans without its weights, and only `download` fetches them."""

import hashlib
import json
import os
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import platformdirs

from neatviz.base.errors import InputError, suggest
from neatviz.base.files import note_input, write_file

if TYPE_CHECKING:
    from neatviz.networks.building import WeightSource


class _HubFile(NamedTuple):
    repository: str
    name: str
    revision: str
    size_bytes: int
    sha256: str


class _Recipe(NamedTuple):
    build: "Callable[[WeightSource | None, Sequence[str]], bytes]"
    weights: _HubFile
    class_names: _HubFile
    model_sha256: str  # of the ONNX file that is built from those two, so it changes if `build` does


# The builders import onnx, which a graph without a model should not wait for.
def _resnet18(weights: "WeightSource | None", labels: Sequence[str]) -> bytes:
    from neatviz.networks.resnet import build_resnet18

    return build_resnet18(weights, labels)


def _detr(weights: "WeightSource | None", labels: Sequence[str]) -> bytes:
    from neatviz.networks.detr import build_detr

    return build_detr(weights, labels)


_RECIPES = {
    "resnet18.onnx": _Recipe(
        _resnet18,
        _HubFile(
            "timm/resnet18.a1_in1k",
            "model.safetensors",
            "491b427b45c94c7fb0e78b5474cc919aff584bbf",
            46_807_446,
            "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
        ),
        _HubFile(
            "microsoft/resnet-50",
            "config.json",
            "34c2154c194f829b11125337b98c8f5f9965ff19",
            69_556,
            "a1be0f56d516d0b55f9844ce0fbfe5fb359195cba6c6c102d41ae6c202c84d5e",
        ),
        "13326e6a6335b501b0313c602d6898df008a62d9490c9d81ab3c17de8de1bfc5",
    ),
    "detr_resnet50.onnx": _Recipe(
        _detr,
        _HubFile(
            "facebook/detr-resnet-50",
            "model.safetensors",
            "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
            166_587_896,
            "830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81",
        ),
        _HubFile(
            "facebook/detr-resnet-50",
            "config.json",
            "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
            4_592,
            "e7bcf3992363f27717a863f14b193140ad2e41d4338ee012730e58a92cae17e6",
        ),
        "eaa16552221d5d32c897bae1fdccacd0c14221a43a4087a264510142c13526d0",
    ),
}
DOWNLOADABLE = tuple(_RECIPES)
_FETCH_SHARE = 0.95  # of the progress bar; the rest is building the file


def is_downloaded(name: str) -> bool:
    """A damaged file counts as absent, so that it blocks nothing and the next download replaces it."""
    return name in DOWNLOADABLE and _cached(name) is not None


def download_bytes(name: str) -> int:
    return _RECIPES[name].weights.size_bytes


def zoo_model(name: str) -> bytes:
    """The real model if it has been downloaded, or else the same architecture without weights."""
    return _cached(name) or _weightless(name)


def download(name: str, progress: Callable[[float], None] | None = None) -> None:
    """Fetch the weights into the cache, unless they are there. `progress` hears fractions from 0 to 1."""
    path = _path(name)
    report = progress or (lambda fraction: None)
    if not is_downloaded(name):
        report(0.0)
        fix = "Set NEATVIZ_CACHE to a folder that you can write to."
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"The weights cannot be saved in {path.parent}: {error.strerror}.", fix
            ) from error
        # It stays in memory until it is whole, since Cancel kills the process and nothing could tidy up.
        model = _fetch_and_build(_RECIPES[name], report)
        try:
            write_file(path, model)
        except InputError as error:
            raise InputError(error.problem, fix) from error
    report(1.0)


def _path(name: str) -> Path:
    if name not in DOWNLOADABLE:
        raise InputError(f"There is no model named {name!r} to download.", suggest(name, DOWNLOADABLE))
    return Path(os.environ.get("NEATVIZ_CACHE") or platformdirs.user_cache_dir("neatviz"), name)


def _cached(name: str) -> bytes | None:
    path = _path(name)
    try:
        status = path.stat()
        model = _intact_model(path, status.st_ctime_ns, status.st_mtime_ns, status.st_size)
    except OSError:
        return None
    if model:
        note_input(path)
    return model


@lru_cache(maxsize=len(DOWNLOADABLE))
def _intact_model(path: Path, *version: int) -> bytes | None:
    """The file's times and size are part of the key, so that a replaced file is read again."""
    data = path.read_bytes() if path.is_file() else b""
    return data if hashlib.sha256(data).hexdigest() == _RECIPES[path.name].model_sha256 else None


@cache
def _weightless(name: str) -> bytes:
    return _RECIPES[name].build(None, ())


def _fetch_and_build(recipe: _Recipe, report: Callable[[float], None]) -> bytes:
    from safetensors.numpy import load

    synonyms = json.loads(_fetch(recipe.class_names, lambda fraction: None))["id2label"]
    labels = [synonyms[str(index)].partition(",")[0] for index in range(len(synonyms))]
    weights = load(_fetch(recipe.weights, lambda fraction: report(fraction * _FETCH_SHARE)))
    return recipe.build(lambda name, shape: weights.pop(name).reshape(shape), labels)  # popped, to free it


def _fetch(file: _HubFile, report: Callable[[float], None]) -> bytes:
    from huggingface_hub import constants, get_session, hf_hub_url

    url, data = hf_hub_url(file.repository, file.name, revision=file.revision), bytearray()
    timeout_s = constants.HF_HUB_DOWNLOAD_TIMEOUT
    fix = "Check the connection to Hugging Face and try again. Planning works without the weights."
    try:
        with get_session().stream("GET", url, follow_redirects=True, timeout=timeout_s) as response:
            for chunk in response.raise_for_status().iter_bytes(2**19):
                data += chunk
                if len(data) > file.size_bytes:
                    break
                report(len(data) / file.size_bytes)
    except Exception as error:  # the hub and its HTTP client share no base class
        cause = " ".join(str(error).split())[:200].rstrip(".") or type(error).__name__
        raise InputError(
            f"{file.name} of {file.repository} could not be downloaded: {cause}.", fix
        ) from error
    if hashlib.sha256(data).hexdigest() != file.sha256:
        raise InputError(f"The downloaded {file.name} of {file.repository} does not match its checksum.", fix)
    return bytes(data)
