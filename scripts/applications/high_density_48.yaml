neatviz: 1
name: High-density detector, 48 cameras
description: One shared YOLO26n. The video is passed on undecoded, and the boxes are sent beside it.
platform: modalix-devkit
run: {streams: 48, fps: 10}
stages:
  cam:     {op: rtsp, width: 1280, height: 720, jitter_ms: 100}
  video:   {op: send, inputs: cam}
  newest:  {op: queue, inputs: cam, policy: latest, in_flight: 1, in_flight_total: 8}
  rgb:     {op: color_convert, inputs: newest, format: rgb}
  fit:     {op: resize, inputs: rgb, width: 640, height: 640}
  norm:    {op: normalize, inputs: fit, preset: coco_yolo}
  net:     {op: model, inputs: norm, preset: yolo26n, mla_tess: true}
  boxes:   {op: box_decode, inputs: net, top_k: 50}
  results: {op: send, inputs: boxes}
