neatviz: 1
name: Home cameras
description: As in Frigate, the video is always recorded, but the detector sees a frame only when something moves.
platform: modalix-devkit
run: {streams: 12, fps: 5, max_latency_ms: 200}
stages:
  cam:    {op: rtsp, width: 1280, height: 720, fps: 5, mbit_per_s: 1}
  record: {op: send, inputs: cam}
  moving: {op: motion, inputs: cam, pass_fraction: 0.2}   # the share of frames in which something moves
  rgb:    {op: color_convert, inputs: moving, format: rgb}
  fit:    {op: resize, inputs: rgb, width: 640, height: 640}
  norm:   {op: normalize, inputs: fit, preset: coco_yolo}
  net:    {op: model, inputs: norm, preset: yolo26m, input_range: [0, 1]}
  boxes:  {op: box_decode, inputs: net, top_k: 20}
  track:  {op: track, inputs: boxes}
  events: {op: output, inputs: track}
