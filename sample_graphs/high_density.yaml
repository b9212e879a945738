neatviz: 1
name: 48 cameras
description: Forwards all video; detects on the newest frames.
# SiMa.ai's high-density example.
platform: modalix-devkit
run: {streams: 48, fps: 10, frames: 60}
stages:
  cam:     {op: rtsp, width: 1280, height: 720, jitter_ms: 100, label: Camera}
  video:   {op: send, inputs: cam, label: Send video}
  # Without min_fps, any number of dropped frames would count as fitting.
  newest:  {op: queue, inputs: cam, policy: latest, in_flight: 1, in_flight_total: 8, min_fps: 10, label: Newest frame}
  rgb:     {op: color_convert, inputs: newest, format: rgb, label: RGB}
  fit:     {op: resize, inputs: rgb, width: 640, height: 640, label: Resize}
  norm:    {op: normalize, inputs: fit, preset: coco_yolo, label: Normalise}
  net:     {op: model, inputs: norm, preset: yolo26n, mla_tess: true, input_range: [0, 1], label: Detector}
  boxes:   {op: box_decode, inputs: net, top_k: 50, label: Boxes}
  results: {op: send, inputs: boxes, label: Send results}
