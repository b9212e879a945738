neatviz: 1
name: Find objects in my photo
description: DETR, a real detector, draws a box round the people, animals and everyday things in your photo.
platform: modalix
stages:
  photo:  {op: image, width: 1280, height: 960}
  fit:    {op: resize, inputs: photo, width: 640, height: 480}
  norm:   {op: normalize, inputs: fit, preset: imagenet}
  # It plans without the weights. To run it, press Download weights or pass --download.
  net:    {op: model, inputs: norm, onnx: detr_resnet50.onnx, dtype: int8, input_range: [-2.12, 2.64], output_ranges: [[-28, 16], [0, 1]]}
  # DETR gives many of its wrong guesses a middling score, so the threshold is high.
  boxes:  {op: box_decode, inputs: net, score_threshold: 0.8}
  draw:   {op: overlay, inputs: [photo, boxes], thickness: 5, captions: true}
  result: {op: output, inputs: [draw, boxes]}
