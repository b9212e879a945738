neatviz: 1
name: High-density detector, 24 cameras
description: One shared YOLO26n. The video is passed on undecoded, and the boxes are sent beside it.
platform: modalix-devkit
run: {streams: 24, fps: 20}
stages:
  cam:     {op: rtsp, width: 1280, height: 720}
  video:   {op: send, inputs: cam}
  newest:  {op: queue, inputs: cam, policy: latest, in_flight_total: 24}
  rgb:     {op: color_convert, inputs: newest, format: rgb}
  fit:     {op: resize, inputs: rgb, width: 640, height: 640}
  norm:    {op: normalize, inputs: fit, preset: coco_yolo}
  net:     {op: model, inputs: norm, preset: yolo26n, mla_tess: true}
  boxes:   {op: box_decode, inputs: net}
  results: {op: send, inputs: boxes}
