"""Models that are too large to ship. Each plans without its weights, and only `download` fetches them."""

import hashlib
import json
import os
from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import platformdirs

from neatviz.base.errors import InputError, suggest
from neatviz.base.files import note_input, write_file


class _HubFile(NamedTuple):
    repository: str
    name: str
    revision: str
    size_bytes: int
    sha256: str


DOWNLOADABLE = ("resnet18.onnx",)

_WEIGHTS = _HubFile(
    "timm/resnet18.a1_in1k",
    "model.safetensors",
    "491b427b45c94c7fb0e78b5474cc919aff584bbf",
    46_807_446,
    "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
)
_CLASS_NAMES = _HubFile(
    "microsoft/resnet-50",
    "config.json",
    "34c2154c194f829b11125337b98c8f5f9965ff19",
    69_556,
    "a1be0f56d516d0b55f9844ce0fbfe5fb359195cba6c6c102d41ae6c202c84d5e",
)
# Of the ONNX file that is built from those two. It changes if `build_resnet18` does.
_MODEL_SHA256 = "13326e6a6335b501b0313c602d6898df008a62d9490c9d81ab3c17de8de1bfc5"
_FETCH_SHARE = 0.95  # of the progress bar; the rest is building the file


def is_downloaded(name: str) -> bool:
    """A damaged file counts as absent, so that it blocks nothing and the next download replaces it."""
    return name in DOWNLOADABLE and _cached(name) is not None


def zoo_model(name: str) -> bytes:
    """The real model if it has been downloaded, or else the same architecture without weights."""
    return _cached(name) or _weightless()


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
        model = _fetch_and_build(report)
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
    return data if hashlib.sha256(data).hexdigest() == _MODEL_SHA256 else None


@cache
def _weightless() -> bytes:
    from neatviz.networks.resnet import build_resnet18

    return build_resnet18(None)


def _fetch_and_build(report: Callable[[float], None]) -> bytes:
    from safetensors.numpy import load

    from neatviz.networks.resnet import build_resnet18

    synonyms = json.loads(_fetch(_CLASS_NAMES, lambda fraction: None))["id2label"]
    labels = [synonyms[str(index)].partition(",")[0] for index in range(len(synonyms))]
    weights = load(_fetch(_WEIGHTS, lambda fraction: report(fraction * _FETCH_SHARE)))
    return build_resnet18(lambda name, shape: weights[name].reshape(shape), labels)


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
