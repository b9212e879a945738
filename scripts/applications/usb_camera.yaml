# The webcam's packets are timed as a network camera's. Its bit rate is assumed.
neatviz: 1
name: USB camera detector
description: An MJPEG webcam, decoded on the Arm cores, one frame at a time.
platform: modalix-devkit
run: {fps: 30}
stages:
  cam:    {op: rtsp, width: 1920, height: 1080, codec: mjpeg, mbit_per_s: 60, jitter_ms: 0, decode_on: A65}
  newest: {op: queue, inputs: cam, policy: latest, in_flight: 1}
  rgb:    {op: color_convert, inputs: newest, format: rgb}
  fit:    {op: resize, inputs: rgb, width: 640, height: 640}
  norm:   {op: normalize, inputs: fit, preset: coco_yolo}
  net:    {op: model, inputs: norm, preset: yolo26m, dtype: bf16, mla_tess: true}
  boxes:  {op: box_decode, inputs: net}
  draw:   {op: overlay, inputs: [newest, boxes]}
  video:  {op: send, inputs: draw}
