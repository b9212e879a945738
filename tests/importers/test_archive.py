"""Archives are read as a stream, and refused as Neat refuses them."""

import gzip
import io
import json
import tarfile
import tracemalloc

import pytest

import neatviz
from neatviz.base.errors import InputError
from neatviz.importers.mpk.reading import import_mpk
from tests.importers.contracts import CONTRACT_ENTRY, PROGRAM_ENTRY, VARIANTS, archive, entry, imported, tar

GOOD = (CONTRACT_ENTRY, PROGRAM_ENTRY)


def read(data):
    return import_mpk("small.tar.gz", io.BytesIO(data))


@pytest.mark.parametrize("format", [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_an_archive_gives_its_first_contract_by_path(tmp_path, format):
    folder = tmp_path / "model"
    folder.mkdir()
    files = {
        "z_mpk.json": json.dumps(VARIANTS["bf16"]),
        "é" * 40 + ".so": "code",
        "._a_mpk.json": "\0\5\26\7",
        "a_mpk.json": json.dumps(VARIANTS["int8"]),
        "0_preproc.json": "{}",
        "compile.py": "",
    }
    with tarfile.open(tmp_path / "m.tar.gz", "w:gz", format=format) as packing:
        packing.add(folder, ".")
        for name, text in files.items():
            (folder / name).write_text(text)
            packing.add(folder / name, f"./{name}")
    assert neatviz.load(tmp_path / "m.tar.gz") == imported(VARIANTS["int8"])


def test_a_large_program_is_never_held_in_memory():
    data = archive(entry("big.elf", bytes(40_000_000)), CONTRACT_ENTRY)
    expected = read(archive(*GOOD))
    tracemalloc.start()
    graph = read(data)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert graph == expected
    assert peak_bytes < 8_000_000


@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        (entry("a", type=tarfile.SYMTYPE, linkname="b"), "a link"),
        (entry("a", type=tarfile.LNKTYPE, linkname="b"), "a link"),
        (entry("a", type=tarfile.CHRTYPE), "a device"),
        (entry("a", type=tarfile.FIFOTYPE), "a FIFO"),
        (entry("/a"), "absolute"),
        (entry("C:a"), "drive"),
        (entry("a/../b"), r"'\.\.'"),
        (entry("a\udcff"), "UTF-8"),
        *((entry(f"a{letter}b"), "looks like") for letter in "\\\u2215\u2044\uff0f\uff0e\u2024\u2025"),
        (entry("./small_mpk.json", b"{}"), "twice"),
        (entry("other.json", b'{"a": 1, "a": 2}'), "other.json.*twice"),
        (entry("other.json", b"[" * 65 + b"]" * 65), "64 deep"),
        (entry("other.json", size=2**25), "32 MiB"),
        (entry("big.elf", size=2**33 + 1), "entry.*8 GiB"),
        (entry("big.elf", size=2**33 - 1), "Inflated.*8 GiB"),
        (entry("a", size=-1024), "damaged"),
        (entry("a" * 100_000), "header is too long"),
    ],
)
def test_refused_entries(extra, cause):
    with pytest.raises(InputError, match=cause):
        read(archive(*GOOD, extra))


def test_the_limit_on_entries():
    extras = [entry(f"{index}.txt") for index in range(2047)]
    assert read(archive(*GOOD, *extras[1:])).name == "small"
    with pytest.raises(InputError, match="2,048 entries"):
        read(archive(*GOOD, *extras))


def test_the_limit_on_compressed_size(monkeypatch):
    monkeypatch.setattr("neatviz.importers.mpk.archive.MAX_ARCHIVE_BYTES", 100)
    with pytest.raises(InputError, match=r"The archive is [\d,]+ bytes"):
        read(archive(*GOOD))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (archive(CONTRACT_ENTRY), "no compiled model"),
        (archive(PROGRAM_ENTRY), "no contract"),
        (b"", "damaged"),
        (tar(*GOOD), "not a .tar.gz"),
        (gzip.compress(b"text" * 500), "damaged"),
        (archive(*GOOD)[:-4], "cut short"),
        (archive(*GOOD)[:-8] + bytes(8), "CRC"),
        (gzip.compress(tar(*GOOD)[:-1500]), "ends inside"),
        (gzip.compress(tar(*GOOD)[:-1024] + b"x" * 2048), "last readable entry"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refused_archives(data, cause):
    with pytest.raises(InputError, match=cause):
        read(data)


@pytest.mark.parametrize("name", ["small.tgz", "small.TAR.GZ"])
def test_only_the_exact_suffix(name):
    with pytest.raises(InputError, match="Rename"):
        imported(archive(*GOOD), name)
