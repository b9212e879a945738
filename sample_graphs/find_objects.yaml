neatviz: 1
name: Find objects in my photo
description: DETR finds people, animals and everyday things.
platform: modalix
stages:
  photo:  {op: image, width: 1280, height: 960, label: Photo}
  fit:    {op: resize, inputs: photo, width: 640, height: 480, label: Resize}
  norm:   {op: normalize, inputs: fit, preset: imagenet, label: Normalise}
  # It plans without the weights. To run it, press Download weights or pass --download.
  net:    {op: model, inputs: norm, onnx: detr_resnet50.onnx, dtype: int8, input_range: [-2.12, 2.64], output_ranges: [[-28, 16], [0, 1]], label: Detector}
  # DETR gives many of its wrong guesses a middling score, so the threshold is high.
  boxes:  {op: box_decode, inputs: net, score_threshold: 0.8, label: Boxes}
  draw:   {op: overlay, inputs: [photo, boxes], thickness: 5, captions: true, label: Draw}
  result: {op: output, inputs: [draw, boxes], label: Result}
