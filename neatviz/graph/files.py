"""Files in and out. A resolver is the one way in which a path in a graph becomes bytes."""

import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from neatviz.graph.errors import InputError
from neatviz.graph.limits import MAX_FILE_BYTES
from neatviz.graph.units import format_bytes

Resolver = Callable[[str], bytes]
"""Gives the bytes of a path as the graph spells it, or raises FileNotFoundError."""


@dataclass(frozen=True)
class FolderFiles:
    """Paths on disk, relative to a folder."""

    folder: Path

    def __call__(self, path: str) -> bytes:
        return read_file(self.folder / path)


@dataclass(frozen=True)
class NamedFiles:
    """Only the files given, such as uploads. A browser sends no folders, so a bare name also matches."""

    contents: Mapping[str, bytes] = field(default_factory=dict)

    def __call__(self, path: str) -> bytes:
        for name in (path, path.replace("\\", "/").rpartition("/")[2]):
            if name in self.contents:
                return self.contents[name]
        raise FileNotFoundError(path)


def read_file(path: Path, limit_bytes: int = MAX_FILE_BYTES) -> bytes:
    if not path.is_file():  # also keeps out devices and pipes, which could block for ever
        raise FileNotFoundError(path)
    status = path.stat()
    check_size(path.name, status.st_size, limit_bytes)
    return _read_version(path.absolute(), status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=4)
def _read_version(path: Path, modified_ns: int, size_bytes: int) -> bytes:
    return path.read_bytes()


def check_size(name: str, size_bytes: int, limit_bytes: int) -> None:
    if size_bytes > limit_bytes:
        raise InputError(f"{name} is {format_bytes(size_bytes)}; the limit is {format_bytes(limit_bytes)}.")


def open_file(files: Resolver, path: str, key: str) -> bytes:
    """The bytes of the file that a graph names under `key`."""
    try:
        return files(path)
    except InputError:
        raise
    except (FileNotFoundError, KeyError):
        fix = "Put it beside the graph file, or upload it in the page."
        raise InputError(f"The file '{path}' was not found.", fix, key=key) from None
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"The file '{path[:200]}' cannot be read: {reason}.", key=key) from None


def decode_text(data: bytes) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError("The file is not UTF-8 text.", "Save it as UTF-8.", line=line) from None


def write_file(path: Path, data: bytes) -> None:
    """Write the whole file, or leave any old one untouched."""
    try:
        if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
            path.write_bytes(data)
            return
        target = path.resolve()
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".neatviz-") as folder:
            Path(folder, "new").write_bytes(data)
            Path(folder, "new").replace(target)
    except OSError as error:
        raise InputError(f"'{path}' cannot be written: {error.strerror}.", "Check the path.") from None
