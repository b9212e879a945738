neatviz: 1
name: Doorbell
description: Finds objects in camera frames, copying nothing.
platform: modalix
run: {streams: 4, fps: 30}
stages:
  cam:    {op: camera, width: 1920, height: 1080, format: nv12, label: Camera}
  # These three, and the quantising and tiling that the model needs, become one step on the EV74.
  rgb:    {op: color_convert, inputs: cam, format: rgb, label: RGB}
  fit:    {op: resize, inputs: rgb, width: 320, height: 320, mode: letterbox, label: Resize}
  norm:   {op: normalize, inputs: fit, preset: coco_yolo, label: Normalise}
  net:    {op: model, inputs: norm, onnx: tiny_detector.onnx, dtype: int8, input_range: [0, 1], label: Detector}
  boxes:  {op: box_decode, inputs: net, label: Boxes}
  result: {op: output, inputs: boxes, label: Result}
