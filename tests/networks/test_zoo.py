import re
from functools import partial
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from types import SimpleNamespace

import cv2
import huggingface_hub
import numpy as np
import pytest
import skimage.data
from safetensors.numpy import save

from neatviz.base.errors import InputError
from neatviz.networks import zoo
from neatviz.networks.reading import read_network
from neatviz.networks.zoo import download, is_downloaded, zoo_model
from tests.networks.models import noise, run_onnxruntime, run_whole

NAME, OTHER = "resnet18.onnx", "detr_resnet50.onnx"


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NEATVIZ_CACHE", str(tmp_path))


def test_without_weights_the_model_is_measured_but_not_run():
    assert not is_downloaded(NAME)
    assert zoo_model(NAME) is zoo_model(NAME)
    network = read_network(zoo_model(NAME))
    # The usual count of 11,689,512 leaves out the 9,600 running means and variances.
    assert (network.parameters, round(network.macs / 1e9, 2)) == (11_689_512 + 9_600, 1.81)
    with pytest.raises(InputError, match="no weights"):
        run_whole(network, noise(network))


@pytest.fixture
def hub(monkeypatch):
    """A server on loopback in place of the hub, with a tiny model."""
    hub = SimpleNamespace(files={"config.json": b'{"id2label": {}}', "model.safetensors": save({})}, paths=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            hub.paths.append(self.path)
            data = hub.files.get(self.path.rpartition("/")[2])
            self.send_response(200 if data else 404)
            self.end_headers()
            self.wfile.write(data or b"")

    def pinned(file):
        data = hub.files[file.name]
        return file._replace(size_bytes=len(data), sha256=sha256(data).hexdigest())

    def tiny(recipe, model):
        files = pinned(recipe.weights), pinned(recipe.class_names)
        return zoo._Recipe(lambda *_: model, *files, sha256(model).hexdigest())

    for name, model in [(NAME, b"model"), (OTHER, b"other model")]:
        monkeypatch.setitem(zoo._RECIPES, name, tiny(zoo._RECIPES[name], model))
    monkeypatch.setattr(zoo, "_weightless", lambda name: b"weightless")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(huggingface_hub, "hf_hub_url", partial(huggingface_hub.hf_hub_url, endpoint=url))
        Thread(target=server.serve_forever, args=(0.01,)).start()
        yield hub
        server.shutdown()


@pytest.mark.parametrize(
    ("served", "words"), [(None, "could not be downloaded.*404"), (b"other weights" * 9, "its checksum")]
)
def test_a_failed_download_says_why_and_leaves_nothing(hub, tmp_path, served, words):
    hub.files["model.safetensors"] = served
    with pytest.raises(InputError, match=words):
        download(NAME)
    assert list(tmp_path.iterdir()) == []


def test_a_download_names_a_commit_and_has_nothing_on_disk_for_cancel_to_leave(hub, tmp_path):
    on_disk = []
    download(NAME, lambda fraction: on_disk.append((fraction == 1, list(tmp_path.iterdir()))))
    assert on_disk == [(False, []), (False, []), (True, [tmp_path / NAME])]
    assert [bool(re.search("/resolve/[0-9a-f]{40}/", path)) for path in hub.paths] == [True, True]


@pytest.mark.parametrize("damaged", [b"", b"mod", b"modem"])
def test_a_damaged_file_blocks_nothing_and_a_download_repairs_it(hub, tmp_path, damaged):
    (tmp_path / NAME).write_bytes(damaged)
    assert (is_downloaded(NAME), zoo_model(NAME)) == (False, b"weightless")
    download(NAME)
    assert (is_downloaded(NAME), zoo_model(NAME)) == (True, b"model")


def test_each_model_has_its_own_download_and_checksum(hub, tmp_path):
    download(OTHER)
    assert (zoo_model(NAME), zoo_model(OTHER)) == (b"weightless", b"other model")
    assert all("/facebook/detr-resnet-50/" in path for path in hub.paths)
    (tmp_path / OTHER).rename(tmp_path / NAME)
    assert not is_downloaded(NAME)


def test_a_cache_that_cannot_be_written_is_named(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("NEATVIZ_CACHE", str(tmp_path / "file"))
    with pytest.raises(InputError, match="NEATVIZ_CACHE"):
        download(NAME)


def test_an_unknown_name_is_refused():
    with pytest.raises(InputError, match="Did you mean"):
        zoo_model("resnet19.onnx")


def test_the_real_weights_see_a_cat():
    weightless, fractions = read_network(zoo_model(NAME)), []
    try:
        download(NAME, fractions.append)
    except InputError as error:
        pytest.skip(str(error))
    assert is_downloaded(NAME), "The built file's checksum has changed."
    assert fractions == sorted(fractions)
    assert (fractions[0], fractions[-1]) == (0, 1)
    assert zoo_model(NAME) is zoo_model(NAME)
    network = read_network(zoo_model(NAME))
    for measure in ("macs", "parameters", "inputs", "outputs"):
        assert getattr(network, measure) == getattr(weightless, measure)

    pixels = (cv2.resize(skimage.data.chelsea(), (224, 224)) / 255 - (0.485, 0.456, 0.406)) / (
        0.229,
        0.224,
        0.225,
    )
    image = pixels.transpose(2, 0, 1)[None].astype(np.float32)
    (logits,) = run_whole(network, [image])
    assert network.labels[logits.argmax()] in ("tabby", "tiger cat", "Egyptian cat")
    np.testing.assert_allclose(logits, run_onnxruntime(zoo_model(NAME), [image])[0], atol=1e-3)
