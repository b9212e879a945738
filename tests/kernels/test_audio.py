import io

import numpy as np
import pytest
import scipy.signal
import soundfile

from neatviz.kernels import audio

EVERY_SAMPLE = np.arange(-32768, 32768, dtype=np.int16)
EVERY_CODE = np.arange(256, dtype=np.uint8)


@pytest.mark.parametrize(
    "rates", [(48000, 16000), (44100, 16000), (8000, 44100), (8000, 8000), (16001, 8000), (8000, 16000)]
)
@pytest.mark.parametrize("samples", [1, 7, 3001])
def test_resample_matches_scipy(rates, samples):
    signal = np.random.default_rng(4).uniform(-1, 1, (samples, 2)).astype(np.float32)
    result = audio.resample(signal, *rates)
    assert result.dtype == np.float32
    assert len(result) == audio.resampled_length(samples, *rates)
    np.testing.assert_allclose(result, scipy.signal.resample_poly(signal, rates[1], rates[0]), atol=2e-3)


def test_a_tone_above_the_new_limit_is_removed():
    tone = np.sin(2 * np.pi * 6000 * np.arange(4800) / 48000).astype(np.float32)[:, None]
    assert np.abs(audio.resample(tone, 48000, 8000)[20:-20]).max() < 2e-3


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(("law", "name"), [("mu", "ulaw"), ("a", "alaw")])
def test_g711_encodes_every_sample_as_audioop_does(law, name):
    encode = getattr(pytest.importorskip("audioop"), f"lin2{name}")
    signal = (EVERY_SAMPLE / 32768).astype(np.float32)[:, None]
    assert audio.g711_encode(signal, law).tobytes() == encode(EVERY_SAMPLE.tobytes(), 2)


@pytest.mark.parametrize(("law", "subtype"), [("mu", "ULAW"), ("a", "ALAW")])
def test_g711_decodes_every_code_as_libsndfile_does(law, subtype):
    raw = io.BytesIO(EVERY_CODE.tobytes())
    expected, _ = soundfile.read(
        raw, dtype="float32", format="RAW", subtype=subtype, samplerate=8000, channels=1
    )
    assert np.array_equal(audio.g711_decode(EVERY_CODE, law), expected)
    assert np.array_equal(audio.g711_decode(audio.g711_encode(expected, law), law), expected)


@pytest.mark.filterwarnings("error")
def test_g711_clips_what_is_too_loud():
    assert audio.g711_encode(np.array([9, -np.inf, np.nan], np.float32), "mu").tolist() == [0x80, 0, 0xFF]


def test_log_mel_matches_scipys_spectrogram_under_interpolated_bands():
    signal = np.random.default_rng(5).uniform(-1, 1, (40_000, 2)).astype(np.float32)
    hertz, _, spectrum = scipy.signal.stft(
        signal.mean(axis=1), 16000, "hann", 400, 240, boundary=None, padded=False
    )
    edges = 700 * (10 ** (np.linspace(0, 2595 * np.log10(1 + 8000 / 700), 42) / 2595) - 1)
    bands = np.array([np.interp(hertz, edges[band : band + 3], [0, 1, 0]) for band in range(40)])
    result = audio.log_mel(signal, 16000, 400, 160, 40)
    assert len(result) == audio.log_mel_frames(40_000, 400, 160)
    np.testing.assert_allclose(result, np.log(bands @ np.abs(spectrum * 200) ** 2).T, atol=1e-3)


def test_a_short_silence_gives_one_finite_frame():
    result = audio.log_mel(np.zeros((10, 1), np.float32), 16000, 400, 160, 8)
    assert result.shape == (audio.log_mel_frames(10, 400, 160), 8) == (1, 8)
    assert np.isfinite(result).all()


def test_the_chirp_matches_scipys():
    expected = 0.5 * scipy.signal.chirp(np.arange(4000) / 8000, 80, 0.5, 3200, phi=-90)
    np.testing.assert_allclose(audio.generate_chirp(4000, 2, 8000), np.stack([expected] * 2, 1), atol=1e-6)
