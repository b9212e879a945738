# YOLOv6n has its nominal size, at an assumed 640×640. The board loads it once for each stream, and the plan once in
# all.
neatviz: 1
name: A container for each camera
description: Each stream is searched, drawn on and re-encoded.
platform: modalix-devkit
run: {streams: 28, fps: 5}
stages:
  cam:   {op: rtsp, width: 1280, height: 720}
  rgb:   {op: color_convert, inputs: cam, format: rgb}
  fit:   {op: resize, inputs: rgb, width: 640, height: 640}
  norm:  {op: normalize, inputs: fit, preset: coco_yolo}
  net:   {op: model, inputs: norm, gmacs: 5.7, params_m: 4.7, output_shapes: [[80, 80, 4], [40, 40, 4], [20, 20, 4], [80, 80, 80], [40, 40, 80], [20, 20, 80]]}
  boxes: {op: box_decode, inputs: net}
  bgr:   {op: color_convert, inputs: cam, format: bgr, pin: A65}
  draw:  {op: overlay, inputs: [bgr, boxes]}
  video: {op: send, inputs: draw, fps: 5}
