# The picture's size is assumed.
neatviz: 1
name: SSD, one frame at a time
description: The application pushes a picture and waits for its boxes.
platform: modalix-devkit
run: {streams: 1}
stages:
  pushed: {op: input, shape: [720, 1280, 3], dtype: uint8, format: bgr}
  rgb:    {op: color_convert, inputs: pushed, format: rgb}
  fit:    {op: resize, inputs: rgb, width: 300, height: 300, mode: stretch}
  norm:   {op: normalize, inputs: fit, preset: coco_yolo}
  net:    {op: model, inputs: norm, preset: ssd_mobilenetv2, mla_tess: true}
  boxes:  {op: box_decode, inputs: net}
  result: {op: output, inputs: boxes}
