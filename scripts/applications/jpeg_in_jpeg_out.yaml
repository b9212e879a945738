# The network is self-compiled, at about half the vendor's rate, so its time is the application's own measurement.
neatviz: 1
name: JPEG in, JPEG out
description: Pictures are decoded, searched, drawn on and encoded, one at a time.
platform: modalix-devkit
run: {streams: 1}
stages:
  files:  {op: video, width: 1280, height: 720, codec: mjpeg, decode_on: A65}
  fit:    {op: resize, inputs: files, width: 640, height: 640}
  norm:   {op: normalize, inputs: fit, preset: coco_yolo}
  net:    {op: model, inputs: norm, preset: yolo26x, time_ms: {MLA: 14.12}}
  boxes:  {op: box_decode, inputs: net}
  draw:   {op: overlay, inputs: [files, boxes]}
  jpeg:   {op: encode, inputs: draw, codec: mjpeg, pin: A65}
  result: {op: output, inputs: jpeg}
