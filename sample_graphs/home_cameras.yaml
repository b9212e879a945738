neatviz: 1
name: Home cameras
description: Always records; detects only when something moves.
# As in Frigate.
platform: modalix-devkit
run: {streams: 12, fps: 5, max_latency_ms: 200}
stages:
  cam:    {op: rtsp, width: 1280, height: 720, fps: 5, mbit_per_s: 1, label: Camera}
  record: {op: send, inputs: cam, label: Record}
  moving: {op: motion, inputs: cam, pass_fraction: 0.2, label: Motion}   # the share of frames in which something moves
  rgb:    {op: color_convert, inputs: moving, format: rgb, label: RGB}
  fit:    {op: resize, inputs: rgb, width: 640, height: 640, label: Resize}
  norm:   {op: normalize, inputs: fit, preset: coco_yolo, label: Normalise}
  net:    {op: model, inputs: norm, preset: yolo26m, input_range: [0, 1], label: Detector}
  boxes:  {op: box_decode, inputs: net, top_k: 20, label: Boxes}
  track:  {op: track, inputs: boxes, label: Tracker}
  events: {op: output, inputs: track, label: Events}
