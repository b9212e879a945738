"""Finds the contract in an MPK archive, in one pass and without writing anything to disk.

The limits and refusals are those of the loader in SiMa.ai's Neat (sima-neat/core).
"""

import gzip
import io
import re
import tarfile
import unicodedata
import zlib
from pathlib import PurePosixPath
from typing import Any, BinaryIO, cast

from neatviz.base.errors import InputError
from neatviz.base.limits import MAX_TEXT_BYTES, MAX_VALUES
from neatviz.importers.mpk.statistics import ENDING
from neatviz.importers.mpk.strict_json import check_json_size, read_json

MAX_ARCHIVE_BYTES = 8 * 2**30  # compressed, inflated, and for one entry
MAX_ENTRIES = 2048

_CHUNK_BYTES = 2**20
# In a JSON file that is only checked. Parsed, each takes far more room than its text.
_MAX_OTHER_VALUES = 2_000_000
_MAX_HEADER_BYTES = 2**16  # tarfile reads an extended header whole, whatever size it claims
_MAX_PADDING_CHUNKS = 16
_MOST_STATISTICS = 64
_LOOK_ALIKES = "\\\u2044\u2215\u2216\u2571\u2572\u29f5\u29f8\u29f9\u3002\uff61"  # those that NFKC leaves
_PACK_AGAIN = "Use the archive as the compiler wrote it, or import its *_mpk.json alone."


class _Inflated:
    """The tar file inside the gzip stream. It only moves forwards, and gives out no more than is allowed."""

    def __init__(self, stream: BinaryIO) -> None:
        self.file = gzip.GzipFile(fileobj=stream, mode="rb")
        self.allowed_bytes = _MAX_HEADER_BYTES

    def tell(self) -> int:
        return self.file.tell()

    def seek(self, position: int) -> None:
        if position < self.tell():
            raise tarfile.ReadError("its entries overlap")
        while position > self.tell():
            if not self.file.read(min(position - self.tell(), _CHUNK_BYTES)):
                raise tarfile.ReadError("it ends inside an entry")

    def read(self, size_bytes: int) -> bytes:
        if not 0 <= size_bytes <= self.allowed_bytes:
            raise tarfile.ReadError("an entry's header is too long")
        self.allowed_bytes -= size_bytes
        return self.file.read(size_bytes)

    def finish(self) -> None:
        """Read to the end, where gzip checks its sum. tarfile takes a damaged header for the end."""
        for _ in range(_MAX_PADDING_CHUNKS):
            if not (chunk := self.file.read(_CHUNK_BYTES)):
                return
            if any(chunk):
                break
        raise tarfile.ReadError("data follow its last readable entry")


def archived_contract(stream: BinaryIO) -> tuple[Any, dict[str, bytes]]:
    """The parsed JSON of the archive's contract, the first by path of several; and its files of statistics."""
    if stream.seekable():
        _check_size("The archive", stream.seek(0, io.SEEK_END))
        stream.seek(0)
    try:
        files, contracts, statistics = _scan(_Inflated(stream))
    except InputError:
        raise
    # tarfile lets the last four escape from malformed extended headers.
    except (
        tarfile.TarError,
        OSError,
        EOFError,
        zlib.error,
        ValueError,
        IndexError,
        OverflowError,
        RecursionError,
    ) as error:
        raise InputError(
            f"The archive is damaged, cut short or not a .tar.gz: {error}.", _PACK_AGAIN
        ) from None
    if not contracts:
        raise InputError("The archive holds no contract, named mpk.json or *_mpk.json.", _PACK_AGAIN)
    if not any(path.endswith((".elf", ".so")) for path in files):
        raise InputError("The archive holds no compiled model, named *.elf or *.so.", _PACK_AGAIN)
    return _parse(min(contracts), contracts[min(contracts)], MAX_VALUES), statistics


def _scan(inflated: _Inflated) -> tuple[list[str], dict[str, bytes], dict[str, bytes]]:
    """The paths of the files, the text of each contract, and that of each file of statistics."""
    entries: dict[str, tarfile.TarInfo] = {}
    contracts, statistics = {}, dict[str, bytes]()
    json_bytes = 0
    with tarfile.open(fileobj=cast(BinaryIO, inflated), mode="r:", encoding="utf-8") as archive:
        for entry in archive:
            path = _checked_path(entry)
            if path in entries:
                raise InputError(f"The archive holds {path[:200]!r} twice.", _PACK_AGAIN)
            entries[path] = entry
            if len(entries) > MAX_ENTRIES:
                raise InputError(
                    f"The archive has more than {MAX_ENTRIES:,} entries, which is the limit.", _PACK_AGAIN
                )
            _check_size(f"The entry {path[:200]!r}", entry.size)
            _check_size("Inflated, the archive", entry.offset_data + entry.size)
            name = PurePosixPath(path).name
            # macOS adds a binary '._NAME' beside each file that it archives.
            is_own = entry.isfile() and not name.startswith("._")
            if is_own and name.lower().endswith(ENDING) and len(statistics) < _MOST_STATISTICS:
                # One byte past the limit is enough for the reader to refuse it.
                inflated.allowed_bytes = min(entry.size, MAX_TEXT_BYTES + 1)
                statistics[path] = inflated.read(inflated.allowed_bytes)
            elif is_own and name.endswith(".json"):
                json_bytes += entry.size
                check_json_size(json_bytes)
                inflated.allowed_bytes = entry.size
                data = inflated.read(entry.size)
                _parse(path, data, _MAX_OTHER_VALUES)
                if name == "mpk.json" or name.endswith("_mpk.json"):
                    contracts[path] = data
            inflated.allowed_bytes = _MAX_HEADER_BYTES
    inflated.finish()
    return [path for path, entry in entries.items() if entry.isfile()], contracts, statistics


def _parse(path: str, data: bytes, max_values: int) -> Any:
    try:
        return read_json(data, max_values)
    except InputError as error:
        place = f"{path[:200]!r}, line {error.line}" if error.line else repr(path[:200])
        raise InputError(f"In {place}: {error.problem}", error.fix) from None


def _check_size(what: str, size_bytes: int) -> None:
    if size_bytes > MAX_ARCHIVE_BYTES:
        problem = f"{what} is {size_bytes:,} bytes; the limit is {MAX_ARCHIVE_BYTES >> 30} GiB."
        raise InputError(problem, _PACK_AGAIN)


def _checked_path(entry: tarfile.TarInfo) -> str:
    if fault := _fault(entry):
        raise InputError(f"The archive's entry {entry.name[:200]!r} {fault}, which is refused.", _PACK_AGAIN)
    return str(PurePosixPath(entry.name))


def _fault(entry: tarfile.TarInfo) -> str | None:
    path = entry.name
    if entry.issym() or entry.islnk():
        return "is a link"
    if entry.issparse() or not (entry.isfile() or entry.isdir()):
        return "is a device, a FIFO or another special file"
    if re.search("[\ud800-\udfff\x00-\x1f]", path):  # tarfile turns bytes that are not UTF-8 into surrogates
        return "has a name that is not printable UTF-8"
    if re.match("/|[A-Za-z]:", path):
        return "has an absolute path or a drive"
    if ".." in path.split("/"):
        return "has '..' in its path"
    if any(_passes_for_slash_or_dot(letter) for letter in set(path) - set("./")):
        return "has a character that looks like a slash or a dot"
    return None


def _passes_for_slash_or_dot(letter: str) -> bool:
    return set(unicodedata.normalize("NFKC", letter)) <= set("./" + _LOOK_ALIKES)
