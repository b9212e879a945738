neatviz: 1
name: Intercom
description: One microphone feeds a call and a keyword spotter.
platform: modalix
run: {fps: 1}
stages:
  mic:      {op: wav, sample_rate: 48000, seconds: 1, label: Microphone}
  narrow:   {op: resample, inputs: mic, sample_rate: 8000, label: To 8 kHz}
  encode:   {op: g711_encode, inputs: narrow, law: mu, label: Encode}
  call:     {op: output, inputs: encode, label: Call}
  wide:     {op: resample, inputs: mic, sample_rate: 16000, label: To 16 kHz}
  mel:      {op: log_mel, inputs: wide, label: Spectrogram}
  spot:     {op: model, inputs: mel, gmacs: 0.4, params_m: 2.5, output_shapes: [[1, 1, 12]], label: Spotter}
  keywords: {op: output, inputs: spot, label: Keywords}
