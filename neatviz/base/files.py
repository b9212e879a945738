"""Files in and out. A resolver is the one way in which a path in a graph becomes bytes."""

import errno
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from neatviz.base.errors import InputError
from neatviz.base.limits import MAX_FILE_BYTES
from neatviz.base.units import format_bytes

Resolver = Callable[[str], bytes]
"""Gives the bytes of a path as the graph spells it, or raises FileNotFoundError."""

_inputs: ContextVar[set[Path] | None] = ContextVar("inputs", default=None)


class _NamedByFile(str):
    """A path that comes from the file `naming`, and not from the user. Any resolver can take it as plain text."""

    naming: str


@dataclass(frozen=True)
class FolderFiles:
    """Paths on disk, relative to a folder."""

    folder: Path

    def __call__(self, path: str) -> bytes:
        if isinstance(path, _NamedByFile):
            naming, own = self.folder / path.naming, Path(os.path.realpath(self.folder / path))
            # A model hub's cache links both files into one other folder.
            folders = (Path(os.path.realpath(naming.parent)), Path(os.path.realpath(naming)).parent)
            if not any(map(own.is_relative_to, folders)):
                problem = f"'{path}' is a link that leaves the folder of '{path.naming}'."
                raise InputError(problem, "Put a copy of the file there instead.")
        return read_file(self.folder / path)


@dataclass(frozen=True)
class NamedFiles:
    """Only the files given, such as uploads. A browser sends no folders, so a bare name also matches."""

    contents: Mapping[str, bytes] = field(default_factory=dict)

    def __call__(self, path: str) -> bytes:
        if (name := name_among(self.contents, path)) is None:
            raise FileNotFoundError(path)
        return self.contents[name]


def bare_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def name_among(files: Mapping[str, object], path: str) -> str | None:
    return next((name for name in (path, bare_name(path)) if name in files), None)


def read_file(path: Path) -> bytes:
    if not path.is_file():  # also keeps out devices and pipes, which could block for ever
        raise FileNotFoundError(path)
    note_input(path)
    status = path.stat()
    check_size(path.name, status.st_size, MAX_FILE_BYTES)
    return _read_version(path.absolute(), status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=4)
def _read_version(path: Path, modified_ns: int, size_bytes: int) -> bytes:
    """The time and the size are there for the cache, so that a file that has changed is read again."""
    return path.read_bytes()


def check_size(name: str, size_bytes: int, limit_bytes: int) -> None:
    if size_bytes > limit_bytes:
        raise InputError(f"{name} is {format_bytes(size_bytes)}; the limit is {format_bytes(limit_bytes)}.")


def open_file(files: Resolver, path: str, key: str, fix: str = "") -> bytes:
    """The bytes of the file that a graph names under `key`."""
    try:
        data: object = files(path)
    except InputError:
        raise
    except (FileNotFoundError, KeyError):
        fix = fix or "Put it beside the graph file, or upload it in the page."
        raise InputError(f"The file '{path}' was not found.", fix, key=key) from None
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"The file '{path[:200]}' cannot be read: {reason}.", key=key) from None
    if not isinstance(data, bytes | bytearray | memoryview):
        problem = f"The resolver gave {type(data).__name__} for '{path[:200]}'."
        raise InputError(problem, "It must give bytes, or raise FileNotFoundError.", key=key)
    return bytes(data)


def find_file(files: Resolver, path: str, key: str) -> Path | bytes:
    """As `open_file`, but a file on disk stays there, to be read piece by piece."""
    own = getattr(files, "own", files)  # of a resolver that adds the bundled files to another
    if isinstance(own, FolderFiles):
        with suppress(OSError, ValueError):  # `open_file` says what is wrong
            if (place := own.folder / path).is_file() and os.access(place, os.R_OK):
                return place
    return open_file(files, path, key)


def open_beside(files: Resolver, path: str, naming: str) -> bytes:
    """A file that the file `naming` names. It may not lie outside that one's folder."""
    named = _NamedByFile(path)
    named.naming = naming
    return open_file(
        files, named, "", f"'{naming}' needs it. Put it beside that file, or upload the two together."
    )


def decode_text(data: bytes) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError("The file is not UTF-8 text.", "Save it as UTF-8.", line=line) from None


@contextmanager
def inputs_protected() -> Iterator[None]:
    """Inside, `write_file` refuses to replace any file that has been read, under any of its names."""
    token = _inputs.set(set())
    try:
        yield
    finally:
        _inputs.reset(token)


def note_input(path: Path) -> None:
    """Protect a file that `read_file` does not read."""
    if (inputs := _inputs.get()) is not None and os.path.isfile(path):  # noqa: PTH113 (never raises)
        inputs.add(path)


def write_file(path: Path, data: bytes) -> None:
    with replacing(path) as new:
        new.write_bytes(data)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch file that becomes `path`, with the old one's permissions, unless anything fails first."""
    try:
        target = Path(os.path.realpath(path))
        is_special = path.exists() and not path.is_file()  # a pipe or a device must not be replaced
        if path.is_dir():
            raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR))
        if not is_special and target.exists():
            _check_replaceable(path)
        scratch = tempfile.TemporaryDirectory(dir=None if is_special else target.parent, prefix=".neatviz-")
    except InputError:
        raise
    except (OSError, ValueError) as error:
        raise _unwritable(path, error) from None
    try:
        with scratch as folder:
            yield (new := Path(folder, "new"))
            if is_special:
                with new.open("rb") as written, path.open("wb") as special:
                    shutil.copyfileobj(written, special)
                return
            if target.exists():
                _copy_permissions(target, new)
            new.replace(target)
    except OSError as error:
        raise _unwritable(path, error) from None


def _unwritable(path: Path, error: Exception) -> InputError:
    is_full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    fix = "Free some space, or write it elsewhere." if is_full else "Check the path."
    return InputError(f"'{path}' cannot be written: {getattr(error, 'strerror', None) or error}.", fix)


def _check_replaceable(path: Path) -> None:
    for source in _inputs.get() or ():
        if source.exists() and path.samefile(source):
            problem = (
                f"Writing '{path}' would replace '{source.name}', which is one of this command's inputs."
            )
            raise InputError(problem, "Give -o another name.")
    if not os.access(path, os.W_OK):  # renaming over it would succeed
        raise InputError(f"'{path}' is read-only.", "Choose another name, or make it writable.")


def _copy_permissions(old: Path, new: Path) -> None:
    if sys.platform != "win32":
        status = old.stat()
        for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
            with suppress(OSError):  # only root may give a file away
                os.chown(new, owner, group)
    with suppress(OSError):  # some file systems, such as FAT, have no permissions
        shutil.copystat(old, new)  # unlike copymode, it carries access lists too
    os.utime(new)
