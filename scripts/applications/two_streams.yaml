# The application copies each frame to the host and back, which the plan does not.
neatviz: 1
name: Two streams, re-encoded
description: One shared YOLO11n. The boxes are drawn on NV12 in Python.
platform: modalix-devkit
run: {streams: 2, fps: 59.94}
stages:
  cam:    {op: rtsp, width: 1280, height: 720}
  newest: {op: queue, inputs: cam, policy: latest, in_flight: 4}
  rgb:    {op: color_convert, inputs: newest, format: rgb}
  fit:    {op: resize, inputs: rgb, width: 640, height: 640}
  norm:   {op: normalize, inputs: fit, preset: coco_yolo}
  net:    {op: model, inputs: norm, preset: yolo11n}
  boxes:  {op: box_decode, inputs: net}
  draw:   {op: overlay, inputs: [newest, boxes]}
  video:  {op: send, inputs: draw, fps: 59.94}
