neatviz: 1
name: Classify a photo
description: ResNet-18 names what is in your photo.
# The photo starts in ordinary memory, so one copy is unavoidable.
platform: modalix
stages:
  photo:  {op: input, shape: [480, 640, 3], dtype: uint8, format: rgb, label: Photo}
  fit:    {op: resize, inputs: photo, width: 224, height: 224, mode: crop, label: Resize}
  norm:   {op: normalize, inputs: fit, preset: imagenet, label: Normalise}
  # It plans without the weights. To run it, press Download weights or pass --download.
  net:    {op: model, inputs: norm, onnx: resnet18.onnx, dtype: int8, input_range: [-2.12, 2.64], label: Classifier}
  best:   {op: top_k, inputs: net, k: 5, label: Best classes}
  result: {op: output, inputs: best, label: Result}
