neatviz: 1
name: Intercom
description: Sound on the audio unit. One branch makes a telephone call, and the other feeds a keyword spotter.
platform: modalix
run: {fps: 1}
stages:
  mic:      {op: wav, sample_rate: 48000, seconds: 1}
  narrow:   {op: resample, inputs: mic, sample_rate: 8000}
  encode:   {op: g711_encode, inputs: narrow, law: mu}
  call:     {op: output, inputs: encode}
  wide:     {op: resample, inputs: mic, sample_rate: 16000}
  mel:      {op: log_mel, inputs: wide}
  spot:     {op: model, inputs: mel, gmacs: 0.4, params_m: 2.5, output_shapes: [[1, 1, 12]]}
  keywords: {op: output, inputs: spot}
