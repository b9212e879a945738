# The network's time is 1 / the rate that the board measures for that package alone (sima-neat/apps). The picture's
# size is assumed.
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
  net:    {op: model, inputs: norm, mla_tess: true, time_ms: {MLA: 0.59}, output_shapes: [[19, 19, 12], [10, 10, 24], [5, 5, 24], [3, 3, 24], [2, 2, 24], [1, 1, 24], [19, 19, 273], [10, 10, 546], [5, 5, 546], [3, 3, 546], [2, 2, 546], [1, 1, 546]]}
  boxes:  {op: box_decode, inputs: net}
  result: {op: output, inputs: boxes}
