"""Resampling, the G.711 codec and log-mel features. A signal is float32 [samples, channels] in -1..1."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from neatviz.kernels.arrays import Array, strips

# The resampler's low-pass filter is a sinc under a Kaiser window, sized as in SciPy's `resample_poly`.
_ZERO_CROSSINGS = 10
_KAISER_BETA = 5.0

_PCM_SCALE = 32768
_MU_BIAS = 33  # makes mu-law's segments start at powers of two
_MU_INVERTED_BITS, _A_INVERTED_BITS = 0x7F, 0x55
_POSITIVE = 0x80

_SILENT_POWER = 1e-10


def resampled_length(samples: int, source_rate: int, target_rate: int) -> int:
    """How many samples `resample` gives."""
    return -(-samples * target_rate // source_rate)


def resample(signal: Array, source_rate: int, target_rate: int) -> Array:
    """The signal at another rate, without what lies above half the lower rate. Silence surrounds it."""
    if source_rate == target_rate or not len(signal):
        return signal.astype(np.float32)
    common = math.gcd(source_rate, target_rate)
    up, down = target_rate // common, source_rate // common
    length = resampled_length(len(signal), source_rate, target_rate)
    cutoff = min(1.0, up / down)
    reach = math.ceil(_ZERO_CROSSINGS / cutoff)
    padded = np.pad(signal.T.astype(np.float32), ((0, 0), (reach, reach)))
    windows = sliding_window_view(padded, 2 * reach + 1, axis=1)

    # Outputs `up` apart fall at the same place between two inputs, and so share their weights.
    result = np.empty((length, signal.shape[1]), np.float32)
    for group in strips(min(up, length), 2 * reach + 1):
        phases = np.arange(group.start, group.stop)
        starts, remainders = np.divmod(phases * down, up)
        bank = _low_pass((np.arange(-reach, reach + 1) - remainders[:, None] / up) * cutoff)
        for phase, start, weights in zip(phases, starts, bank, strict=True):
            result[phase::up] = np.einsum("cnt,t->nc", windows[:, start::down], weights)
    return result


def _low_pass(distance: Array) -> Array:
    """Rows of filter weights that sum to 1, for distances counted in zero crossings."""
    inside = np.maximum(1 - (distance / _ZERO_CROSSINGS) ** 2, 0)
    weights: Array = np.sinc(distance) * np.i0(_KAISER_BETA * np.sqrt(inside)) * (inside > 0)
    weights /= weights.sum(axis=1, keepdims=True)
    return weights.astype(np.float32)


def g711_encode(signal: Array, law: str) -> Array:
    """One ITU-T G.711 byte for each sample: a sign, a segment of 3 bits and a step of 4."""
    pcm = np.rint(np.nan_to_num(signal).clip(-1, 1) * _PCM_SCALE).clip(None, _PCM_SCALE - 1).astype(np.int32)
    if _is_mu(law):
        magnitude = np.minimum(np.abs(pcm >> 2) + _MU_BIAS, 0x1FFF)
        segment = _bit_length(magnitude) - 6
        code = (segment << 4 | (magnitude >> (segment + 1)) & 15) ^ _MU_INVERTED_BITS
    else:
        magnitude = np.where(pcm < 0, ~pcm, pcm) >> 3
        segment = np.maximum(_bit_length(magnitude) - 5, 0)
        code = (segment << 4 | (magnitude >> np.maximum(segment, 1)) & 15) ^ _A_INVERTED_BITS
    codes: Array = np.where(pcm < 0, code, code | _POSITIVE)
    return codes.astype(np.uint8)


def g711_decode(codes: Array, law: str) -> Array:
    """The signal that G.711 bytes stand for."""
    every_code = np.arange(256)
    bits = every_code ^ (_MU_INVERTED_BITS if _is_mu(law) else _A_INVERTED_BITS)
    segment, step = (bits >> 4) & 7, bits & 15
    if _is_mu(law):
        magnitude = (((2 * step + _MU_BIAS) << segment) - _MU_BIAS) * 4
    else:
        magnitude = np.where(segment, (2 * step + 33) << segment, (2 * step + 1) * 2) * 4
    levels = np.where(every_code & _POSITIVE, magnitude, -magnitude) / _PCM_SCALE
    signal: Array = levels.astype(np.float32)[codes]
    return signal


def _is_mu(law: str) -> bool:
    if law not in ("mu", "a"):
        raise ValueError(f"The law must be mu or a, not {law!r}.")
    return law == "mu"


def _bit_length(numbers: Array) -> Array:
    exponents: Array = np.frexp(numbers.astype(np.float32))[1]
    return exponents


def log_mel_frames(samples: int, window: int, hop: int) -> int:
    """How many whole windows fit. A signal shorter than one window is padded to make one."""
    return 1 + max(0, samples - window) // hop


def log_mel(signal: Array, sample_rate: int, window: int, hop: int, mels: int) -> Array:
    """The natural log of the power in each mel band, as float32 [frames, mels], channels averaged.

    Frames are under a periodic Hann window. Bands are triangles of height 1, evenly spaced on the HTK
    mel scale from 0 to half the sample rate.
    """
    mono = np.pad(signal.mean(axis=1, dtype=np.float32), (0, max(0, window - len(signal))))
    frames = sliding_window_view(mono, window)[::hop]
    hann = np.hanning(window + 1)[:-1]
    bands = _mel_bands(sample_rate, window, mels)
    result = np.empty((len(frames), mels), np.float32)
    for rows in strips(len(frames), max(window, mels)):
        power = np.abs(np.fft.rfft(frames[rows] * hann)) ** 2
        result[rows] = np.log(np.maximum(power @ bands, _SILENT_POWER))
    return result


def _mel_bands(sample_rate: int, window: int, mels: int) -> Array:
    """Weights of [frequency bins, mels]. The mel scale is proportional to log(1 + hertz / 700)."""
    edges = 700 * np.expm1(np.linspace(0, math.log1p(sample_rate / 2 / 700), mels + 2))
    hertz = np.fft.rfftfreq(window, 1 / sample_rate)[:, None]
    rising = (hertz - edges[:-2]) / (edges[1:-1] - edges[:-2])
    falling = (edges[2:] - hertz) / (edges[2:] - edges[1:-1])
    bands: Array = np.maximum(np.minimum(rising, falling), 0)
    return bands


def generate_chirp(samples: int, channels: int, sample_rate: int) -> Array:
    """A test tone at half of full scale that rises evenly from 1% to 40% of the sample rate."""
    seconds = np.arange(samples) / sample_rate
    low_hz, high_hz = 0.01 * sample_rate, 0.4 * sample_rate
    hz_per_second = (high_hz - low_hz) * sample_rate / max(samples, 1)
    tone = 0.5 * np.sin(2 * np.pi * seconds * (low_hz + hz_per_second * seconds / 2))
    return np.repeat(tone.astype(np.float32)[:, None], channels, axis=1)
