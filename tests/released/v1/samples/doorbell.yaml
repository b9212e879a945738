neatviz: 1
name: Doorbell
description: A camera to boxes with no copy at all. Its tiny detector really finds the shapes in the scene.
platform: modalix
run: {streams: 4, fps: 30}
stages:
  cam:    {op: camera, width: 1920, height: 1080, format: nv12}
  # These three, and the quantising and tiling that the model needs, become one step on the EV74.
  rgb:    {op: color_convert, inputs: cam, format: rgb}
  fit:    {op: resize, inputs: rgb, width: 320, height: 320, mode: letterbox}
  norm:   {op: normalize, inputs: fit, preset: coco_yolo}
  net:    {op: model, inputs: norm, onnx: tiny_detector.onnx, dtype: int8, input_range: [0, 1]}
  boxes:  {op: box_decode, inputs: net}
  result: {op: output, inputs: boxes}
