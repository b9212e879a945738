# The platform has no PCIe link, so the packets in and the boxes out are timed as if they used the network.
neatviz: 1
name: High-density detector on a PCIe card
description: The host receives and forwards the video; the card decodes and detects.
platform: modalix-devkit
run: {streams: 48, fps: 10}
stages:
  cam:     {op: rtsp, width: 1280, height: 720, jitter_ms: 0}
  rgb:     {op: color_convert, inputs: cam, format: rgb}
  fit:     {op: resize, inputs: rgb, width: 640, height: 640}
  norm:    {op: normalize, inputs: fit, preset: coco_yolo}
  net:     {op: model, inputs: norm, preset: yolo26n, mla_tess: true}
  boxes:   {op: box_decode, inputs: net}
  results: {op: send, inputs: boxes}
