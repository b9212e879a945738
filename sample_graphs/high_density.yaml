neatviz: 1
name: 48 cameras
description: SiMa.ai's high-density example. The video is passed on undecoded, and the detector takes only the newest frames.
platform: modalix-devkit
run: {streams: 48, fps: 10, frames: 60}
stages:
  cam:     {op: rtsp, width: 1280, height: 720, jitter_ms: 100}
  video:   {op: send, inputs: cam}
  # Without min_fps, any number of dropped frames would count as fitting.
  newest:  {op: queue, inputs: cam, policy: latest, in_flight: 1, in_flight_total: 8, min_fps: 10}
  rgb:     {op: color_convert, inputs: newest, format: rgb}
  fit:     {op: resize, inputs: rgb, width: 640, height: 640}
  norm:    {op: normalize, inputs: fit, preset: coco_yolo}
  net:     {op: model, inputs: norm, preset: yolo26n, mla_tess: true, input_range: [0, 1]}
  boxes:   {op: box_decode, inputs: net, top_k: 50}
  results: {op: send, inputs: boxes}
