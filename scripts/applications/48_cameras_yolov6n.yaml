# YOLOv6n has its nominal size, at an assumed 640×640.
neatviz: 1
name: 48 cameras through YOLOv6n
description: One shared model, and no video out.
platform: modalix-devkit
run: {streams: 48, fps: 5}
stages:
  cam:     {op: rtsp, width: 1280, height: 720}
  newest:  {op: queue, inputs: cam, policy: latest, in_flight: 2, in_flight_total: 8}
  rgb:     {op: color_convert, inputs: newest, format: rgb}
  fit:     {op: resize, inputs: rgb, width: 640, height: 640}
  norm:    {op: normalize, inputs: fit, preset: coco_yolo}
  net:     {op: model, inputs: norm, gmacs: 5.7, params_m: 4.7, output_shapes: [[80, 80, 4], [40, 40, 4], [20, 20, 4], [80, 80, 80], [40, 40, 80], [20, 20, 80]]}
  boxes:   {op: box_decode, inputs: net}
  results: {op: send, inputs: boxes}
