import cv2
import huggingface_hub
import numpy as np
import pytest
import skimage.data

from neatviz.graph.errors import InputError
from neatviz.networks.reading import read_network
from neatviz.networks.zoo import download, is_downloaded, zoo_model
from tests.networks.models import noise, run_onnxruntime, run_whole

NAME = "resnet18.onnx"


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


def test_a_failed_download_says_why_and_leaves_nothing(tmp_path, monkeypatch):
    def offline(*_, **__):
        raise ConnectionError("no route to host")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", offline)
    with pytest.raises(InputError, match="could not be downloaded: no route to host"):
        download(NAME)
    assert list(tmp_path.iterdir()) == []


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
