"""Audio ops. A sound is float32 [samples, channels], from -1 to 1."""

import math
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field

from neatviz.base.plain_words import ChoiceWords
from neatviz.base.validation import AnyCase, Count
from neatviz.graph.tensor import TensorType
from neatviz.kernels import audio
from neatviz.kernels.arrays import Array
from neatviz.ops.base import Call, Op, Ports, Types, require
from neatviz.ops.work import Work


def _sample_rate(given: TensorType) -> int:
    fits = given.format == "audio" and given.dtype == "float32" and len(given.shape) == 2
    require(fits, "a float32 sound", given, "Connect a wav stage, or decode the sound first.")
    assert given.sample_rate
    return given.sample_rate


class AudioOp(Op):
    group = "Audio"
    kind = "audio"


class Resample(AudioOp):
    """Changes a sound's sample rate, filtering out what the new rate cannot hold."""

    keyword = "resample"
    operations_per_value = 64
    sample_rate: Annotated[
        Count, Field(ge=100, le=768_000, title="Sample rate (Hz)", description="In hertz.")
    ] = 16_000

    def infer(self, inputs: Types) -> Ports:
        given = inputs[0]
        rate = _sample_rate(given)
        samples = audio.resampled_length(given.shape[0], rate, self.sample_rate)
        return {"out": replace(given, shape=(samples, given.shape[1]), sample_rate=self.sample_rate)}

    def run(self, call: Call) -> list[Array]:
        return [audio.resample(call.array, _sample_rate(call.type), self.sample_rate)]


class G711Encode(AudioOp):
    """Compresses a sound to one byte a sample, as telephones do (ITU-T G.711)."""

    keyword = "g711_encode"
    plain_name = "G.711 encode"
    operations_per_value = 6
    law: Annotated[Literal["mu", "a"], AnyCase, ChoiceWords(mu="μ-law", a="A-law")] = Field(
        "mu", title="Companding"
    )

    def infer(self, inputs: Types) -> Ports:
        _sample_rate(inputs[0])
        return {"out": replace(inputs[0], dtype="uint8", format=f"g711_{self.law}")}

    def run(self, call: Call) -> list[Array]:
        return [audio.g711_encode(call.array, self.law)]


class G711Decode(AudioOp):
    """Expands G.711 bytes back into a sound."""

    keyword = "g711_decode"
    plain_name = "G.711 decode"
    operations_per_value = 2

    def infer(self, inputs: Types) -> Ports:
        given = inputs[0]
        fits = given.format in ("g711_mu", "g711_a") and given.dtype == "uint8" and not given.tiling
        require(fits, "G.711 bytes", given, "Connect a g711_encode stage.")
        return {"out": replace(given, dtype="float32", format="audio")}

    def run(self, call: Call) -> list[Array]:
        return [audio.g711_decode(call.array, (call.type.format or "").removeprefix("g711_"))]


class LogMel(AudioOp):
    """The log-mel spectrogram that speech models read, as [frames, mels]."""

    keyword = "log_mel"
    plain_name = "Log-mel spectrogram"
    kind = "compute"
    window: int = Field(400, ge=16, le=16_384, title="Window (samples)", description="Samples in each frame.")
    hop: Annotated[Count, Field(title="Hop (samples)", description="Samples between frames.")] = 160
    mels: Annotated[Count, Field(le=512, title="Mel bands", description="Frequency bands.")] = 64

    def infer(self, inputs: Types) -> Ports:
        given = inputs[0]
        _sample_rate(given)
        require(given.shape[0] >= self.window, f"{self.window} samples", given, "Use a shorter 'window'.")
        frames = audio.log_mel_frames(given.shape[0], self.window, self.hop)
        return {"out": TensorType((frames, self.mels), "float32", "spectrogram")}

    def work(self, inputs: Types, outputs: Types) -> Work:
        each_sample = 2.5 * math.log2(self.window) + self.mels
        return Work(
            self.kind, outputs[0].shape[0] * self.window * each_sample, operations_per_thread=each_sample
        )

    def run(self, call: Call) -> list[Array]:
        return [audio.log_mel(call.array, _sample_rate(call.type), self.window, self.hop, self.mels)]
