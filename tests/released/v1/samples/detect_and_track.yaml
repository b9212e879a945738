neatviz: 1
name: Detect, track and classify
description: A detector on every second frame, a tracker with your own time, and a classifier on five crops.
platform: modalix
run: {streams: 3, fps: 30, max_latency_ms: 100, headroom: 0.2}
stages:
  cam:      {op: rtsp, width: 1280, height: 720}
  rgb:      {op: color_convert, inputs: cam, format: rgb}   # two stages read it, so it cannot fuse
  fit:      {op: resize, inputs: rgb, width: 640, height: 640, every: 2}
  norm:     {op: normalize, inputs: fit, every: 2}
  detect:   {op: model, inputs: norm, preset: yolov8s, every: 2}
  boxes:    {op: box_decode, inputs: detect, every: 2}
  track:    {op: task, inputs: boxes, time_ms: {A65: 1.5}, outputs: {out: 2400}, label: Tracker}
  crop:     {op: resize, inputs: rgb, width: 224, height: 224, mode: crop, repeat: 5}
  scale:    {op: normalize, inputs: crop, preset: imagenet, repeat: 5}
  classify: {op: model, inputs: [scale, track], preset: efficientnet_b0, repeat: 5}
  result:   {op: output, inputs: [track, classify]}
