"""Damaged pictures, sounds, arrays and clips, as the inputs of a run."""

import io
import json
from functools import cache

import numpy as np
import pytest
import soundfile
from PIL import Image

import neatviz
from neatviz.base.files import NamedFiles
from neatviz.executor.playback import Playback
from tests.executor.test_clips import PLAIN, clip, ramp
from tests.fuzz.damage import fuzz, with_odd_bytes
from tests.graphs import chain, plan


def mutated_media(rng):
    file, kind = io.BytesIO(), rng.choice(["PNG", "JPEG", "GIF", "TIFF", "BMP", "WEBP", "wav", "npy"])
    pixels = np.random.default_rng(0).integers(0, 256, (9, 7, 3), np.uint8)
    if kind == "wav":
        soundfile.write(file, pixels.ravel() / 256, 8000, format="WAV")
    elif kind == "npy":
        np.save(file, pixels)
    else:
        Image.fromarray(pixels).save(file, kind)
    data = bytearray(file.getvalue())
    for _ in range(rng.randint(1, 4)):
        data[rng.randrange(min(len(data), rng.choice([48, 200, 2000])))] = rng.choice(
            [0, 255, rng.randrange(256)]
        )
    source = ("in", "wav", {"seconds": 0.01}) if kind == "wav" else ("in", "image", {"width": 8, "height": 8})
    neatviz.execute(plan(chain(source)), {"in": bytes(data[: rng.choice([None, None, len(data) // 2])])})


@cache
def small_clip(format, codec):
    return clip([ramp(frame, 32, 32) for frame in range(3)], format, codec)


def mutated_clip(rng):
    whole = small_clip(*rng.choice([("mp4", "libx264"), ("matroska", "libx264"), ("avi", "mpeg4")]))
    files = NamedFiles({"clip.mp4": with_odd_bytes(rng, whole)})
    assert list(Playback(neatviz.plan(neatviz.loads(json.dumps({"stages": PLAIN}), files)), {}, 5).frames())


@pytest.mark.parametrize(("attempt", "usual"), [(mutated_media, 60), (mutated_clip, 30)])
def test_each_ends_in_a_result_or_a_message(attempt, usual):
    fuzz(attempt, usual)
