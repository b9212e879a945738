neatviz: 1
name: 48 cameras through YOLO26n
description: One shared model, and no video out.
platform: modalix-devkit
run: {streams: 48, fps: 5}
stages:
  cam:     {op: rtsp, width: 1280, height: 720}
  newest:  {op: queue, inputs: cam, policy: latest, in_flight: 2, in_flight_total: 8}
  rgb:     {op: color_convert, inputs: newest, format: rgb}
  fit:     {op: resize, inputs: rgb, width: 640, height: 640}
  norm:    {op: normalize, inputs: fit, preset: coco_yolo}
  net:     {op: model, inputs: norm, preset: yolo26n}
  boxes:   {op: box_decode, inputs: net}
  results: {op: send, inputs: boxes}
