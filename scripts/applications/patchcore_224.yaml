# The scoring's time is reported; the heat map's, and the one frame in flight, are assumed.
neatviz: 1
name: PatchCore anomaly detector, 224×224
description: A network gives features; the application scores them and draws a heat map.
platform: modalix-devkit
run: {fps: 30}
stages:
  cam:      {op: rtsp, width: 224, height: 224}
  newest:   {op: queue, inputs: cam, policy: latest, in_flight: 1}
  rgb:      {op: color_convert, inputs: newest, format: rgb}
  fit:      {op: resize, inputs: rgb, width: 224, height: 224, mode: stretch}
  norm:     {op: normalize, inputs: fit, preset: imagenet}
  features: {op: model, inputs: norm, preset: patchcore_wide_resnet50, dtype: bf16}
  score:    {op: task, inputs: features, time_ms: {A65: 1.5}, outputs: {out: 3136}}
  heat_map: {op: task, inputs: [newest, score], time_ms: {A65: 2}, picture: {width: 224, height: 224}}
  video:    {op: send, inputs: heat_map}
  results:  {op: send, inputs: score}
