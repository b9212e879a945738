"""The command line destroys no input, ends properly when its output fails, and prints text as text."""

import errno
import json
import ntpath
import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image
from streamlit import net_util
from streamlit.web.server.server_util import is_url_from_allowed_origins

import neatviz
from neatviz.cli import commands
from neatviz.importers import rebasing
from neatviz.loading import samples
from neatviz.ui.launching import launch
from tests.importers.contracts import archive, entry, variant

GRAPH = """\
platform: board.yaml  # ours
stages:
  pic: {op: image, path: photo.png}
  result: {op: output, inputs: pic}
"""
HOSTILE = """\
name: "\\e[31mred\\x9b\\r\\u202e"
stages:
  "a\\e]0;": {op: input, shape: [2], label: "\\e[2J", time_ms: {A65: 1, MLA: 2}}
  "b\\a": {op: output, inputs: "a\\e]0;"}
"""


def run(line):
    commands(line.split(), standalone_mode=False)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sub").mkdir()
    Path("g.yaml").write_text(GRAPH)
    Path("board.yaml").write_text("extends: cpu\nname: mine\n")
    Path("net.onnx").write_bytes(samples()["doorbell"].with_name("split_net.onnx").read_bytes())
    for name in ("photo.png", "other.png"):
        Image.new("RGB", (8, 6)).save(name)


@pytest.mark.parametrize(
    "line",
    [
        "run g.yaml -o g.yaml",
        "run g.yaml -o sub/../board.yaml",
        "run g.yaml --platform cpu -o board.yaml",
        "run gpu_offload --platform board.yaml -o board.yaml",
        "run net.onnx -o net.onnx",
        "run g.yaml --input pic=other.png -o other.png",
        "run g.yaml -o soft.npz",
        "run g.yaml -o hard.npz",
        "run m.tar.gz -o m.tar.gz",
        "export g.yaml -o photo.png",
        "export g.yaml --view compare --baseline old.svg -o old.svg",
        "compare g.yaml old.svg -o old.svg",
        "import old.svg -o board.yaml",
        "import g.yaml -o g.yaml",
    ],
)
def test_no_output_replaces_an_input(line):
    run("export g.yaml -o old.svg")
    Path("soft.npz").symlink_to("g.yaml")
    Path("hard.npz").hardlink_to("photo.png")
    contract = entry("mpk.json", json.dumps(variant("packed")).encode())
    Path("m.tar.gz").write_bytes(archive(contract, entry("m.elf")))
    before = {path: path.read_bytes() for path in Path().glob("*.*")}
    with pytest.raises(neatviz.InputError, match="one of this command's inputs"):
        run(line)
    assert {path: path.read_bytes() for path in Path().glob("*.*")} == before


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
@pytest.mark.parametrize("mode", [0o600, 0o775])
def test_an_output_keeps_its_permissions_and_its_link(mode):
    old = Path("sub/route.csv")
    old.write_text("old")
    old.chmod(mode)
    os.utime(old, (0, 0))
    Path("link.csv").symlink_to(old)
    run("export g.yaml -o link.csv")
    assert (stat.S_IMODE(old.stat().st_mode), Path("link.csv").is_symlink()) == (mode, True)
    assert "pic" in old.read_text() and old.stat().st_mtime > 0


def test_a_full_disk_leaves_the_old_file(monkeypatch):
    def full(path, data):
        path.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")

    Path("sub/route.csv").write_text("old")
    monkeypatch.setattr(Path, "write_bytes", full)
    with pytest.raises(neatviz.InputError, match=r"No space left on device\. Free some space"):
        run("export g.yaml -o sub/route.csv")
    assert [path.read_text() for path in Path("sub").iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("platform", "expected"),
    [
        ("board.yaml", "../board.yaml"),
        ("{Extends: board.yaml}", {"Extends": "../board.yaml"}),
        ("cpu", "cpu"),
    ],
)
def test_import_rebases_every_path_but_a_bundled_one(platform, expected):
    models = "  a: {op: input, shape: [1, 3, 224, 224]}\n  b: {op: model, inputs: a, onnx: resnet18.onnx}\n"
    Path("g.yaml").write_text(GRAPH.replace("board.yaml", platform) + models)
    run("export g.yaml -o fig.svg")
    run("import fig.svg -o sub/g.yaml")
    graph = neatviz.load("sub/g.yaml")
    paths = graph.stages["pic"].params["path"], graph.stages["b"].params["onnx"]
    assert (graph.platform, *paths) == (expected, "../photo.png", "resnet18.onnx")
    assert "# ours" in graph.origin.text


def test_import_takes_in_a_platform_file_that_extends_another():
    Path("board.yaml").write_text("extends: base.yaml\nname: mine\n")
    Path("base.yaml").write_text("processors: {Only: {}}\n")
    run("import g.yaml -o sub/g.json")
    platform = neatviz.plan(neatviz.load("sub/g.json")).platform
    assert (platform.name, list(platform.processors)) == ("mine", ["Only"])


def test_import_to_another_drive_writes_absolute_paths(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(rebasing.os.path, "relpath", lambda *_: ntpath.relpath("C:/a", "D:/b"))
        run("import g.yaml -o sub/g.yaml")
    assert neatviz.load("sub/g.yaml").stages["pic"].params["path"] == Path("photo.png").resolve().as_posix()


@pytest.mark.parametrize("value", ["inf", "nan", "1e999"])
def test_a_sweep_refuses_what_is_not_a_finite_number(value):
    with pytest.raises(neatviz.InputError, match="finite number"):
        run(f"sweep doorbell run.streams {value}")


def test_set_has_no_comments():
    commands(["import", "g.yaml", "-o", "new.yaml", "--set", "name=Camera #2"], standalone_mode=False)
    assert neatviz.load("new.yaml").name == "Camera #2"


@pytest.mark.parametrize("line", ["plan h.yaml --explain", "run h.yaml", "compare g.yaml h.yaml"])
def test_control_characters_are_spelt_out(line, capsys):
    Path("h.yaml").write_text(HOSTILE)
    run(line)
    printed = "".join(capsys.readouterr())
    assert r"\x1b" in printed
    assert printed.replace("\n", "").isprintable()


def test_the_page_asks_no_outside_service_about_an_origin(monkeypatch):
    def outside():
        pytest.fail("Streamlit looked up its outside address.")

    monkeypatch.setattr(net_util, "get_external_ip", outside)
    monkeypatch.setattr(net_util, "get_internal_ip", lambda: "127.0.0.1")
    monkeypatch.setattr("streamlit.web.cli.main", lambda *_, **__: None)
    launch(None, 0, "127.0.0.1")
    assert not is_url_from_allowed_origins("https://class.example")


def process(line, **streams):
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE} | streams
    done = subprocess.run([sys.executable, "-m", "neatviz", *line.split()], text=True, **streams)
    return done.returncode, done.stderr


@pytest.mark.parametrize("line", ["plan \x1b[2J", "samples \x1b[2J"])
def test_control_characters_are_spelt_out_in_errors(line):
    status, printed = process(line)
    assert (status, "\x1b[2J" in printed, r"\x1b[2J" in printed) == (2, False, True)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("line", ["samples", "--help"])
def test_output_that_fails_ends_the_command_properly(line):
    with Path("/dev/full").open("w") as full:
        status, printed = process(line, stdout=full)
    assert (status, printed.count("\n"), "No space left on device" in printed) == (2, 1, True)
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as closed:
        assert process(line, stdout=closed) == (141, "")
